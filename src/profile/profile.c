#include "profile/profile.h"

#include "event/reader.h"
#include "trie/groups.h"
#include "trie/trie.h"

struct listed_thread {
    struct tc_thread_id id;
    size_t index;
};

static int compare_listed(const void *first, const void *second) {
    const struct listed_thread *a = first;
    const struct listed_thread *b = second;
    const int order = tc_thread_id_compare(a->id, b->id);
    return order != 0 ? order : tc_compare(a->index, b->index);
}

static enum tc_status add_stacks(struct tc_profile *self, const struct tc_thread *thread,
                                 struct tc_error *err) {
    TC_TRY(TC_PUSH(&self->stacks, ((struct tc_stacks){.thread = thread}), err));
    return tc_trie_create(self->backend->payload, &self->stacks.items[self->stacks.count - 1].trie,
                          err);
}

/* Threads of different logs with the same pid and tid share their stacks. */
static enum tc_status add_stacks_by_thread(struct tc_profile *self, struct tc_error *err) {
    const struct tc_track *threads = self->trace->threads.items;
    const size_t count = self->taken.count;
    struct listed_thread *sorted = calloc(count, sizeof *sorted);
    if (sorted == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct listed_thread){
            {self->taken.items[i]->about.pid, self->taken.items[i]->about.tid},
            (size_t)(self->taken.items[i] - threads)};
    qsort(sorted, count, sizeof *sorted, compare_listed);
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        if (i == 0 || tc_thread_id_compare(sorted[i - 1].id, sorted[i].id) != 0)
            status = add_stacks(self, &threads[sorted[i].index].about, err);
        self->threads[sorted[i].index].stacks = self->stacks.count - 1;
    }
    free(sorted);
    return status;
}

static enum tc_status normalize(struct tc_profile *self, struct tc_error *err) {
    uint32_t *renumbered;
    TC_TRY(tc_functions_sort(&self->functions, &renumbered, err));
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < self->stacks.count && status == TC_OK; i++)
        status = tc_trie_normalize(self->stacks.items[i].trie, renumbered, err);
    free(renumbered);
    if (status == TC_OK && (self->backend->traits & TC_WANTS_LOCATIONS) != 0)
        status = tc_functions_locate(&self->functions, err);
    return status;
}

static bool keeps_threads(const struct tc_profile *self) {
    const unsigned traits = self->backend->traits;
    return self->taken.count > 0 && !self->options.merge_threads &&
           ((traits & TC_KEEPS_THREADS) != 0 ||
            ((traits & TC_OFFERS_THREADS) != 0 && self->options.per_thread));
}

/* A compiler's own totals include the scopes that were too short for its file. */
static bool uses_stated_totals(const struct tc_profile *self) {
    const struct tc_options *options = &self->options;
    return !self->trace->lacks_totals && self->taken.count > 0 && !options->detail &&
           options->filter.threads.count == 0 && !tc_filter_changes_calls(&options->filter);
}

static struct tc_qualified_id stated_id(const struct tc_profile *self, size_t index) {
    return (struct tc_qualified_id){TC_SPACE_STORE,
                                    self->trace->store.totals.items[index].function};
}

static enum tc_status add_stated_functions(struct tc_profile *self, struct tc_error *err) {
    struct tc_spelled_id spelled = {0};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < self->trace->store.totals.count && status == TC_OK; i++) {
        uint32_t function;
        if (tc_functions_find(&self->functions, stated_id(self, i), &function))
            continue;
        status = tc_functions_spell(&self->functions, stated_id(self, i), &spelled, err);
        if (status == TC_OK)
            status = tc_functions_add(&self->functions, &spelled, err);
    }
    tc_spelled_id_deinit(&spelled);
    return status;
}

static enum tc_status take_threads(struct tc_profile *self, struct tc_error *err) {
    const struct tc_trace *trace = self->trace;
    const struct tc_filter *filter = &self->options.filter;
    for (size_t i = 0; i < trace->threads.count; i++)
        if (tc_filter_takes_thread(filter, &trace->threads.items[i].about))
            TC_TRY(TC_PUSH(&self->taken, &trace->threads.items[i], err));
    if (filter->threads.count > 0 && self->taken.count == 0 && trace->threads.count > 0)
        return TC_FAIL(err, TC_MALFORMED, "no thread is '%s'; 'trieconv info' lists them",
                       filter->threads.items[0]);
    return TC_OK;
}

static enum tc_status check_logs_unchanged(const struct tc_trace *trace, struct tc_error *err) {
    for (size_t i = 0; i < trace->logs.count; i++)
        if (tc_input_check_unchanged(&trace->logs.items[i].input, err) != TC_OK)
            return tc_error_prefix(err, "%s", trace->logs.items[i].name);
    return TC_OK;
}

static enum tc_status build(struct tc_profile *self, struct tc_error *err) {
    const struct tc_trace *trace = self->trace;
    const unsigned traits = self->backend->traits;
    if (trace->sums != NULL &&
        (tc_profile_has_timeline(self) || tc_filter_has_window(&self->options.filter) ||
         (traits & TC_WRITES_RECORDS) != 0))
        return TC_FAIL(err, TC_MALFORMED,
                       "%s: this input (%s) holds sums per stack, not single calls, so it has no "
                       "timeline; use stack, account, graph or --format totals",
                       trace->sums->name, trace->sums->reader->name);
    self->functions = (struct tc_functions){
        .trace = trace,
        .filter = &self->filter,
        .style = self->options.names,
        .keeps_ids =
            (traits & TC_KEEPS_IDS) != 0 && trace->logs.count == 1 && !trace->store.has_details,
        .with_details = self->options.detail,
        .escape = self->backend->escape != NULL ? self->backend->escape : tc_escape_text};
    if (self->options.detail &&
        ((traits & TC_WRITES_RECORDS) == 0 || tc_profile_filters_records(self)))
        TC_TRY(tc_details_create(&self->functions.details, err));
    if ((traits & TC_WRITES_TIMELINE) != 0)
        self->options.granularity_ns = tc_max(self->options.granularity_ns, trace->granularity_ns);
    self->threads = calloc(trace->threads.count + 1, sizeof *self->threads);
    self->repairs = calloc(trace->logs.count + 1, sizeof *self->repairs);
    if (self->threads == NULL || self->repairs == NULL)
        return TC_FAIL_NOMEM(err);
    TC_TRY(tc_call_filter_init(&self->filter, &self->options.filter, err));
    TC_TRY(take_threads(self, err));
    TC_TRY(keeps_threads(self) ? add_stacks_by_thread(self, err) : add_stacks(self, NULL, err));
    TC_TRY(tc_profile_survey(self, err));
    if (uses_stated_totals(self))
        TC_TRY(add_stated_functions(self, err));
    TC_TRY(normalize(self, err));
    TC_TRY(check_logs_unchanged(trace, err));
    if (self->options.max_bytes != 0)
        TC_TRY(tc_profile_fit_budget(self, err));
    return tc_profile_review(self, err);
}

enum tc_status tc_profile_create(const struct tc_trace *trace, const struct tc_backend *backend,
                                 const struct tc_options *options, struct tc_profile **profile,
                                 struct tc_error *err) {
    if (backend == NULL)
        return TC_FAIL(err, TC_INVALID, "no such output format");
    struct tc_profile *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->trace = trace;
    self->backend = backend;
    if (options != NULL)
        self->options = *options;
    const enum tc_status status = build(self, err);
    if (status == TC_OK)
        *profile = self;
    else
        tc_profile_destroy(self);
    return status;
}

struct request {
    const struct tc_backend *backend;
    const struct tc_options *options;
    struct tc_profile **profile;
};
static enum tc_status first_query(void *context, const struct tc_trace *trace,
                                  struct tc_error *err) {
    const struct request *request = context;
    return tc_profile_create(trace, request->backend, request->options, request->profile, err);
}

enum tc_status tc_profile_open_with(const struct tc_trace_options *sources,
                                    const struct tc_reader *const *readers,
                                    const struct tc_backend *backend,
                                    const struct tc_options *options, struct tc_profile **profile,
                                    struct tc_error *err) {
    const bool takes_all = options == NULL || options->filter.threads.count == 0;
    struct request request = {backend, options, profile};
    struct tc_trace *trace;
    TC_TRY(
        tc_trace_create(sources, readers, takes_all ? first_query : NULL, &request, &trace, err));
    const enum tc_status status = takes_all ? TC_OK : first_query(&request, trace, err);
    if (status == TC_OK)
        (*profile)->own_trace = trace;
    else
        tc_trace_close(trace);
    return status;
}

void tc_profile_destroy(struct tc_profile *profile) {
    if (profile == NULL)
        return;
    for (size_t i = 0; i < profile->stacks.count; i++)
        tc_trie_destroy(profile->stacks.items[i].trie);
    for (size_t i = 0; profile->threads != NULL && i < profile->trace->threads.count; i++) {
        tc_lookahead_deinit(&profile->threads[i].lookahead);
        tc_spill_deinit(&profile->threads[i].missing_exits);
    }
    free(profile->stacks.items);
    free(profile->parts.list.items);
    free(profile->taken.items);
    tc_call_filter_deinit(&profile->filter);
    free(profile->threads);
    free(profile->repairs);
    free(profile->notices.items);
    tc_functions_deinit(&profile->functions);
    tc_arena_deinit(&profile->strings);
    tc_trace_close(profile->own_trace);
    free(profile);
}

static int compare_functions(const void *a, const void *b) {
    return tc_compare(((const struct tc_total *)a)->function,
                      ((const struct tc_total *)b)->function);
}

/* Several stated names can have one label. Returns how many totals are left. */
static size_t sum_by_function(struct tc_total *totals, size_t count) {
    qsort(totals, count, sizeof *totals, compare_functions);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || totals[kept - 1].function != totals[i].function) {
            totals[kept++] = totals[i];
            continue;
        }
        struct tc_total *sum = &totals[kept - 1];
        sum->outermost_calls += totals[i].outermost_calls;
        sum->total_ns = tc_min(sum->total_ns + totals[i].total_ns, TC_MAX_TIME_NS);
    }
    return kept;
}

enum tc_status tc_profile_totals(const struct tc_profile *profile, struct tc_total **totals,
                                 size_t *count, struct tc_error *err) {
    if (!uses_stated_totals(profile))
        return tc_trie_totals(profile->stacks.items[0].trie, totals, count, err);
    *count = profile->trace->store.totals.count;
    *totals = calloc(*count, sizeof **totals);
    if (*totals == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < *count; i++) {
        (*totals)[i] = profile->trace->store.totals.items[i];
        tc_functions_find(&profile->functions, stated_id(profile, i), &(*totals)[i].function);
    }
    *count = sum_by_function(*totals, *count);
    qsort(*totals, *count, sizeof **totals, tc_compare_totals);
    return TC_OK;
}

struct tc_clock tc_profile_clock(const struct tc_profile *profile, const struct tc_log *log) {
    return (profile->backend->traits & TC_WANTS_TICKS) != 0
               ? tc_clock_choose(&(struct tc_timer){0}, 0, log->clock.origin_ticks)
               : log->clock;
}

struct tc_details *tc_profile_details(const struct tc_profile *profile, const struct tc_log *log) {
    return log->is_recording ? profile->functions.details : NULL;
}

struct tc_time_window tc_profile_window(const struct tc_profile *profile,
                                        const struct tc_log *log) {
    return tc_filter_window(&profile->options.filter, &log->clock,
                            (profile->backend->traits & TC_WANTS_TICKS) != 0);
}

enum tc_status tc_profile_write(const struct tc_profile *profile, struct tc_output *out,
                                struct tc_error *err) {
    const enum tc_status status = tc_profile_filters_records(profile)
                                      ? tc_profile_write_filtered_records(profile, out, err)
                                      : profile->backend->write(profile, out, err);
    tc_output_flush(out); /* it may hold labels on loan */
    TC_TRY(status);
    TC_TRY(tc_output_check(out, err));
    return check_logs_unchanged(profile->trace, err);
}

const struct tc_trace *tc_profile_trace(const struct tc_profile *profile) {
    return profile->trace;
}

const struct tc_options *tc_profile_options(const struct tc_profile *profile) {
    return &profile->options;
}

size_t tc_profile_thread_count(const struct tc_profile *profile) {
    return profile->taken.count;
}

const struct tc_thread *tc_profile_thread(const struct tc_profile *profile, size_t index) {
    return &profile->taken.items[index]->about;
}

size_t tc_profile_stacks_count(const struct tc_profile *profile) {
    return profile->stacks.count;
}

const struct tc_stacks *tc_profile_stacks(const struct tc_profile *profile, size_t index) {
    return &profile->stacks.items[index];
}

size_t tc_profile_function_count(const struct tc_profile *profile) {
    return profile->functions.list.count;
}

const struct tc_function *tc_profile_function(const struct tc_profile *profile, size_t index) {
    return &profile->functions.list.items[index];
}

uint64_t tc_profile_repairs(const struct tc_profile *profile, enum tc_repair kind) {
    uint64_t count = 0;
    for (size_t i = 0; i < profile->trace->logs.count; i++)
        count += profile->repairs[i].counts[kind];
    return count;
}

const char *tc_profile_notice(const struct tc_profile *profile, size_t index) {
    return index < profile->notices.count ? profile->notices.items[index] : NULL;
}

#include "profile/profile.h"

#include "profile/aggregate.h"
#include "profile/totals.h"
#include "trie/trie.h"

#include <xxhash.h>

static enum tc_status take_tracks(struct tc_profile *self, struct tc_error *err) {
    const struct tc_trace *trace = self->query.trace;
    const struct tc_filter *filter = &self->options.filter;
    for (size_t i = 0; i < trace->tracks.count; i++)
        if (tc_filter_takes_thread(filter, &trace->tracks.items[i].about))
            TC_TRY(tc_query_add_track(&self->query, &trace->tracks.items[i], err));
    if (filter->threads.count > 0 && self->query.tracks.count == 0 && trace->tracks.count > 0)
        return TC_FAIL(err, TC_MALFORMED, "no thread is '%s'; 'trieconv info' lists them",
                       filter->threads.items[0]);
    self->tracks = calloc(self->query.tracks.count + 1, sizeof *self->tracks);
    self->repairs = calloc(trace->logs.count + 1, sizeof *self->repairs);
    return self->tracks == NULL || self->repairs == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
}

static enum tc_status add_stacks(struct tc_profile *self, const struct tc_thread *thread,
                                 struct tc_error *err) {
    TC_TRY(TC_PUSH(&self->stacks, ((struct tc_stacks){.thread = thread}), err));
    return tc_trie_create(self->backend->payload, &self->stacks.items[self->stacks.count - 1].trie,
                          err);
}

struct listed_track {
    struct tc_thread_id id;
    size_t index;
};

static int compare_listed(const void *first, const void *second) {
    const struct listed_track *a = first;
    const struct listed_track *b = second;
    const int order = tc_thread_id_compare(a->id, b->id);
    return order != 0 ? order : tc_compare(a->index, b->index);
}

/* Threads of different logs with the same pid and tid share their stacks. */
static enum tc_status add_stacks_by_thread(struct tc_profile *self, struct tc_error *err) {
    const size_t count = self->query.tracks.count;
    struct listed_track *sorted = calloc(count, sizeof *sorted);
    if (sorted == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < count; i++) {
        const struct tc_thread *thread = tc_profile_thread(self, i);
        sorted[i] = (struct listed_track){{thread->pid, thread->tid}, i};
    }
    qsort(sorted, count, sizeof *sorted, compare_listed);
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        if (i == 0 || tc_thread_id_compare(sorted[i - 1].id, sorted[i].id) != 0)
            status = add_stacks(self, tc_profile_thread(self, sorted[i].index), err);
        self->tracks[sorted[i].index].stacks = self->stacks.count - 1;
    }
    free(sorted);
    return status;
}

static void sum_up_tracks(struct tc_profile *self) {
    for (size_t i = 0; i < self->query.trace->logs.count; i++)
        self->repairs[i] = self->query.trace->logs.items[i].repairs;
    for (size_t i = 0; i < self->query.tracks.count; i++) {
        const struct tc_resolved_track *resolved = self->query.tracks.items[i];
        struct tc_thread_summary *summary = &self->tracks[i].summary;
        *summary = (struct tc_thread_summary){resolved->event_count, resolved->start_ns,
                                              resolved->end_ns, summary->calls};
        tc_repairs_add(&self->repairs[resolved->track->about.log], &resolved->repairs);
    }
}

/* Afterwards nothing depends on which worker met what first. */
static enum tc_status normalize(struct tc_profile *self, struct tc_error *err) {
    uint32_t *renumbered;
    TC_TRY(tc_functions_sort(&self->functions, &renumbered, err));
    uint64_t numbering = 0;
    for (size_t i = 0; i < self->functions.list.count; i++) {
        const char *name = self->functions.list.items[i].name;
        numbering = XXH3_64bits_withSeed(name, strlen(name), numbering);
    }
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < self->stacks.count && status == TC_OK; i++) {
        self->stacks.items[i].trie->numbering = numbering;
        status = tc_trie_normalize(self->stacks.items[i].trie, renumbered, err);
    }
    free(renumbered);
    return status;
}

enum tc_status tc_profile_init(struct tc_profile *profile, const struct tc_trace *trace,
                               struct tc_error *err) {
    const struct tc_options *options = &profile->options;
    profile->query = (struct tc_query){trace,
                                       options->filter.from_ns,
                                       options->filter.to_ns,
                                       .infers = !options->no_inference,
                                       .follows_jumps = options->tail_calls == TC_TAIL_CALLS_NESTED,
                                       .in_ticks = tc_profile_has_trait(profile, TC_WANTS_TICKS)};
    profile->functions = (struct tc_functions){
        .trace = trace,
        .filter = &profile->filter,
        .style = options->names,
        .keeps_ids = tc_profile_has_trait(profile, TC_KEEPS_IDS) && trace->logs.count == 1 &&
                     !trace->store.has_details,
        .with_details = options->detail,
        .escape = profile->backend->escape != NULL ? profile->backend->escape : tc_escape_text};
    if (options->detail &&
        (!tc_profile_has_trait(profile, TC_WRITES_RECORDS) || tc_profile_filters_records(profile)))
        TC_TRY(tc_details_create(&profile->functions.details, err));
    TC_TRY(tc_call_filter_init(&profile->filter, &options->filter, err));
    TC_TRY(take_tracks(profile, err));
    TC_TRY(profile->query.tracks.count > 0 && tc_profile_keeps_threads(profile)
               ? add_stacks_by_thread(profile, err)
               : add_stacks(profile, NULL, err));
    TC_TRY(tc_profile_aggregate(profile, err));
    sum_up_tracks(profile);
    TC_TRY(tc_profile_add_stated_functions(profile, err));
    TC_TRY(normalize(profile, err));
    if (tc_profile_has_trait(profile, TC_WANTS_LOCATIONS))
        TC_TRY(tc_functions_locate(&profile->functions, err));
    tc_functions_close_lines(&profile->functions);
    return TC_OK;
}

void tc_profile_deinit(struct tc_profile *profile) {
    for (size_t i = 0; i < profile->stacks.count; i++)
        tc_trie_destroy(profile->stacks.items[i].trie);
    free(profile->stacks.items);
    tc_query_deinit(&profile->query);
    free(profile->tracks);
    tc_call_filter_deinit(&profile->filter);
    tc_functions_deinit(&profile->functions);
    free(profile->repairs);
}

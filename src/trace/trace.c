#include "trace/trace.h"

#include "base/pool.h"
#include "event/reader.h"
#include "trace/log_list.h"

static void take_stock(struct tc_trace *trace) {
    for (size_t i = 0; i < trace->logs.count; i++) {
        const struct tc_log *log = &trace->logs.items[i];
        if (trace->sums == NULL && tc_log_holds_sums(log))
            trace->sums = log;
        trace->granularity_ns = tc_max(trace->granularity_ns, log->granularity_ns);
        trace->mixes_ids |= trace->logs.count > 1 && log->naming != TC_NAMED_BY_MAPS;
        trace->lacks_counts |= log->reader->lacks_counts;
        trace->lacks_totals |= !log->has_totals && log->threads.count > 0;
    }
}

static bool starts_at_zero(const struct tc_log *log) {
    return log->threads.count == 0 || (log->reader->stands_alone && log->clock.origin_unix_ns == 0);
}

/* By real time where all logs have it; otherwise by raw timestamps. */
static enum tc_status align_clocks(struct tc_trace *trace, struct tc_error *err) {
    const struct tc_log *earliest = NULL;
    const struct tc_log *earliest_in_real_time = NULL;
    const struct tc_log *unknown = NULL;
    bool any_known = false;
    bool all_real_time = true;
    for (size_t i = 0; i < trace->logs.count; i++) {
        const struct tc_log *log = &trace->logs.items[i];
        any_known |= log->threads.count > 0 && log->clock.source != TC_CLOCK_UNKNOWN;
        if (starts_at_zero(log))
            continue;
        if (earliest == NULL || log->clock.origin_ticks < earliest->clock.origin_ticks)
            earliest = log;
        unknown = log->clock.source == TC_CLOCK_UNKNOWN ? log : unknown;

        all_real_time &= log->clock.origin_unix_ns != 0;
        if (earliest_in_real_time == NULL ||
            log->clock.origin_unix_ns < earliest_in_real_time->clock.origin_unix_ns)
            earliest_in_real_time = log;
    }
    if (earliest == NULL)
        return TC_OK;
    if (unknown != NULL && any_known)
        return TC_FAIL(err, TC_MALFORMED,
                       "%s: the clock's frequency is unknown, so its ticks cannot be added to the "
                       "other logs' times; give it with --frequency",
                       unknown->name);
    trace->in_ticks = unknown != NULL;
    if (trace->sums != NULL)
        return TC_OK; /* sums have no place in time */
    earliest = all_real_time ? earliest_in_real_time : earliest;
    trace->origin_unix_ns = all_real_time ? earliest->clock.origin_unix_ns : 0;
    for (size_t i = 0; i < trace->logs.count; i++) {
        struct tc_log *log = &trace->logs.items[i];
        if (!starts_at_zero(log) && !tc_clock_align(&log->clock, &earliest->clock, all_real_time))
            return TC_FAIL(err, TC_LIMIT, "%s: starts more than 292 years after %s", log->name,
                           earliest->name);
    }
    return TC_OK;
}

static enum tc_status add_map(struct tc_trace *trace, const struct tc_map_file *file,
                              bool keep_sleds, struct tc_error *err) {
    if (file->path == NULL)
        return TC_FAIL(err, TC_INVALID, "--debug-file goes with -m and the stripped program");
    return tc_symbols_add(&trace->symbols, file, keep_sleds, err);
}

static bool has_only_recordings(const struct tc_trace *trace) {
    for (size_t i = 0; i < trace->logs.count; i++)
        if (!tc_log_is_recording(&trace->logs.items[i]))
            return false;
    return trace->logs.count > 0;
}

/* A recording needs only symbols of a file, so whether it must be a map depends on the logs. */
static enum tc_status load(struct tc_trace *trace, const struct tc_trace_options *options,
                           struct tc_error *err) {
    struct tc_error no_map = {.code = TC_OK};
    for (size_t i = 0; i < options->map_count; i++) {
        const struct tc_map_file *file = &options->maps[i];
        if (add_map(trace, file, options->log_count == 0, err) == TC_OK)
            continue;
        if (err->code != TC_MALFORMED && file->path != NULL)
            return err->code;
        no_map = no_map.code == TC_OK ? *err : no_map;
    }
    const enum tc_status status = tc_trace_open_logs(trace, options->logs, options->log_count, err);
    if (no_map.code != TC_OK && (status != TC_OK || !has_only_recordings(trace)))
        return (*err = no_map).code;
    TC_TRY(status);
    for (const struct tc_map_file *file = options->maps; file < options->maps + options->map_count;
         file++)
        TC_TRY(tc_trace_name_stripped(
            trace, file->debug_path != NULL ? file->debug_path : file->path, err));
    return TC_OK;
}

static enum tc_status create(struct tc_work work, struct tc_trace **trace, struct tc_error *err) {
    *trace = calloc(1, sizeof **trace);
    if (*trace == NULL)
        return TC_FAIL_NOMEM(err);
    (*trace)->work = work;
    tc_store_init(&(*trace)->store);
    return TC_OK;
}

/* Hands the trace over if its logs were loaded, as `status` says, and fit together. */
static enum tc_status finish(struct tc_trace *self, enum tc_status status, struct tc_trace **trace,
                             struct tc_error *err) {
    if (status == TC_OK) {
        take_stock(self);
        status = align_clocks(self, err);
    }
    if (status == TC_OK)
        status = tc_trace_list_threads(self, err);
    if (status == TC_OK)
        *trace = self;
    else
        tc_trace_close(self);
    return status;
}

static enum tc_status open_trace(const struct tc_trace_options *options, bool may_skim,
                                 struct tc_trace **trace, struct tc_error *err) {
    const struct tc_work work = {options->jobs != 0 ? options->jobs : tc_pool_cores(),
                                 options->progress, options->progress_context, may_skim};
    struct tc_trace *self;
    TC_TRY(create(work, &self, err));
    self->given_hz = options->frequency_hz;
    return finish(self, load(self, options, err), trace, err);
}

enum tc_status tc_trace_open(const struct tc_trace_options *options, struct tc_trace **trace,
                             struct tc_error *err) {
    return open_trace(options, false, trace, err);
}

enum tc_status tc_trace_skim(const struct tc_trace_options *options, struct tc_trace **trace,
                             struct tc_error *err) {
    return open_trace(options, true, trace, err);
}

bool tc_trace_is_skimmed(const struct tc_trace *trace) {
    bool is_skimmed = false;
    for (size_t i = 0; i < trace->logs.count; i++)
        is_skimmed |= trace->logs.items[i].is_skimmed;
    return is_skimmed;
}

enum tc_status tc_trace_index_fully(struct tc_trace *trace, struct tc_error *err) {
    for (struct tc_log *log = trace->logs.items; log < trace->logs.items + trace->logs.count; log++)
        if (tc_log_index_fully(log, &trace->work, trace->given_hz, err) != TC_OK)
            return tc_error_prefix(err, "%s", log->name);
    trace->threads.count = trace->bytes = trace->work_bytes = 0;
    TC_TRY(align_clocks(trace, err));
    return tc_trace_list_threads(trace, err);
}

enum tc_status tc_trace_derive(const struct tc_trace *parent, tc_fill_log_fn *fill,
                               const void *context, struct tc_trace **trace, struct tc_error *err) {
    struct tc_trace *self;
    TC_TRY(create(parent->work, &self, err));
    enum tc_status status = TC_RESERVE(&self->logs, 1, err);
    if (status == TC_OK)
        status = tc_log_derive(&self->logs.items[self->logs.count++], "the filtered calls",
                               &self->store, fill, context, err);
    return finish(self, status, trace, err);
}

void tc_trace_close(struct tc_trace *trace) {
    if (trace == NULL)
        return;
    for (size_t i = 0; i < trace->logs.count; i++)
        tc_log_close(&trace->logs.items[i]);
    free(trace->logs.items);
    free(trace->threads.items);
    tc_store_deinit(&trace->store);
    tc_symbols_deinit(&trace->symbols);
    tc_arena_deinit(&trace->strings);
    free(trace);
}

size_t tc_trace_thread_count(const struct tc_trace *trace) {
    return trace->threads.count;
}

const struct tc_thread *tc_trace_thread(const struct tc_trace *trace, size_t index) {
    return &trace->threads.items[index].about;
}

bool tc_trace_in_ticks(const struct tc_trace *trace) {
    return trace->in_ticks;
}

uint64_t tc_trace_origin_unix_ns(const struct tc_trace *trace) {
    return trace->origin_unix_ns;
}

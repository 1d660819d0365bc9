#include "trace/trace.h"

#include "trace/names.h"

#include "base/pool.h"
#include "event/reader.h"

static void take_stock(struct tc_trace *trace) {
    for (size_t i = 0; i < trace->logs.count; i++) {
        struct tc_log *log = &trace->logs.items[i];
        log->id_space = tc_id_space_of(trace, log);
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
        if (!trace->logs.items[i].is_recording)
            return false;
    return trace->logs.count > 0;
}

/* A recording needs only symbols of a file, so whether it must be a map depends on the logs. */
static enum tc_status load(struct tc_trace *trace, const struct tc_trace_options *options,
                           const struct tc_opening *opening, struct tc_error *err) {
    struct tc_error no_map = {.code = TC_OK};
    for (size_t i = 0; i < options->map_count; i++) {
        const struct tc_map_file *file = &options->maps[i];
        TC_TRY(TC_CHECK_ROOM(file, "tc_map_file", err));
        if (add_map(trace, file, options->log_count + options->source_count == 0, err) == TC_OK)
            continue;
        if (err->code != TC_MALFORMED && file->path != NULL)
            return err->code;
        no_map = no_map.code == TC_OK ? *err : no_map;
    }
    const enum tc_status status = tc_trace_open_logs(trace, options, opening, err);
    if (no_map.code != TC_OK && (status != TC_OK || !has_only_recordings(trace)))
        return (*err = no_map).code;
    TC_TRY(status);
    for (const struct tc_map_file *file = options->maps; file < options->maps + options->map_count;
         file++)
        TC_TRY(tc_trace_name_stripped(
            trace, file->debug_path != NULL ? file->debug_path : file->path, err));
    return tc_mapped_jumps_init(&trace->jumps, &trace->symbols, err);
}

static enum tc_status list_tracks(struct tc_trace *trace, struct tc_error *err) {
    trace->tracks.count = trace->bytes = trace->work_bytes = 0;
    TC_TRY(align_clocks(trace, err));
    return tc_trace_list_tracks(trace, err);
}

static enum tc_status run_first_query(struct tc_trace *trace, const struct tc_opening *opening,
                                      const struct tc_first_query *query, struct tc_error *err) {
    struct tc_log *logs = trace->logs.items;
    const enum tc_status status = query->run(query->context, trace, err);
    if (status != TC_WRONG_GUESS) {
        for (size_t i = 0; i < trace->logs.count; i++)
            logs[i].is_sampled = false; /* every record has been checked */
        return status;
    }
    for (size_t i = 0; i < trace->logs.count; i++)
        if (tc_log_index_fully(&logs[i], opening, err) != TC_OK)
            return tc_error_prefix(err, "%s", logs[i].name);
    TC_TRY(list_tracks(trace, err));
    return query->run(query->context, trace, err);
}

enum tc_status tc_trace_create(const struct tc_trace_options *options,
                               const struct tc_reader *const *readers,
                               const struct tc_first_query *query, struct tc_trace **trace,
                               struct tc_error *err) {
    TC_TRY(TC_CHECK_ROOM(options, "tc_trace_options", err));
    struct tc_trace *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->work = (struct tc_work){options->jobs != 0 ? options->jobs : tc_pool_cores(),
                                  options->progress, options->progress_context};
    self->given_hz = options->frequency_hz;
    tc_store_init(&self->store);
    const struct tc_opening opening = {readers, &self->store, self->work, self->given_hz,
                                       .may_sample = query != NULL && query->reads_all};
    enum tc_status status = load(self, options, &opening, err);
    if (status == TC_OK) {
        take_stock(self);
        status = list_tracks(self, err);
    }
    if (status == TC_OK && query != NULL)
        status = run_first_query(self, &opening, query, err);
    if (status == TC_OK)
        *trace = self;
    else
        tc_trace_close(self);
    return status;
}

enum tc_status tc_trace_check_unchanged(const struct tc_trace *trace, struct tc_error *err) {
    for (size_t i = 0; i < trace->logs.count; i++)
        if (tc_input_check_unchanged(&trace->logs.items[i].input, err) != TC_OK)
            return tc_error_prefix(err, "%s", trace->logs.items[i].name);
    return TC_OK;
}

struct tc_jump_marker *tc_trace_marker(const struct tc_trace *trace, const struct tc_log *log) {
    const bool has_ids_of_maps = !log->is_recording && log->naming != TC_NAMED_BY_STORE;
    return has_ids_of_maps && !log->has_jump_marks ? trace->jumps.marker : NULL;
}

bool tc_trace_knows_jumps(const struct tc_trace *trace, const struct tc_log *log) {
    return log->has_jump_marks || tc_trace_marker(trace, log) != NULL;
}

void tc_trace_close(struct tc_trace *trace) {
    if (trace == NULL)
        return;
    for (size_t i = 0; i < trace->logs.count; i++)
        tc_log_close(&trace->logs.items[i]);
    for (size_t i = 0; i < trace->tracks.count; i++)
        tc_resolved_track_destroy(trace->tracks.items[i].resolved);
    free(trace->logs.items);
    free(trace->tracks.items);
    tc_store_deinit(&trace->store);
    tc_mapped_jumps_deinit(&trace->jumps);
    tc_symbols_deinit(&trace->symbols);
    tc_arena_deinit(&trace->strings);
    free(trace);
}

size_t tc_trace_thread_count(const struct tc_trace *trace) {
    return trace->tracks.count;
}

const struct tc_thread *tc_trace_thread(const struct tc_trace *trace, size_t index) {
    return &trace->tracks.items[index].about;
}

bool tc_trace_in_ticks(const struct tc_trace *trace) {
    return trace->in_ticks;
}

uint64_t tc_trace_origin_unix_ns(const struct tc_trace *trace) {
    return trace->origin_unix_ns;
}

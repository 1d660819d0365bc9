/* Indexes a basic-mode log. Workers scan blocks of the file at once, then take turns to hand their
 * runs to the threads in file order. */
#include "base/pool.h"
#include "formats/xray/basic_runs.h"

enum {
    BLOCK_BYTES = 2 << 20,
    MAX_WORKERS = 8,
    /* Up to here it is cheaper to read past other threads' records than to read again. */
    JOIN_BYTES = 4096,
    /* The index may have this many segments, and one more for each half buffer of the log. */
    FREE_SEGMENTS = 1 << 19,
    LEAST_SAMPLED_BYTES = 1 << 20,
    LEAST_TICKS_PER_RECORD = 8,
    /* Skewed clocks can bring restarts without end, so more are kept only if these show a fork. */
    TRIAL_RESTARTS = 1 << 17,
};

struct scan {
    uint64_t end;    /* of the whole records */
    uint32_t stride; /* 0 unless it samples */
    bool has_fine_clock, has_many_forks;
};

struct index {
    struct tc_log *log;
    struct scan scan;
    size_t block_count;
    struct tc_progress progress;
    struct tc_turn turn;
    /* The rest belongs to the worker whose turn it is. */
    struct tc_run previous;
    uint64_t damage_bytes; /* of the damage that `previous` ends */
    uint64_t lost_bytes;   /* of all damage so far that could hold a whole buffer */
    size_t segment_count;
    uint64_t log_start;
    bool is_coarse; /* the clock, although a sample was fine */
    TC_VECTOR(struct tc_restart) restarts;
};

static void take_damage(struct index *index, const struct tc_run *run) {
    tc_repairs_note(&index->log->repairs, TC_REPAIR_DAMAGE, run->offset);
    index->log->repairs.counts[TC_REPAIR_DAMAGE] += run->size / TC_BASIC_RECORD_BYTES - 1;
    index->damage_bytes += run->size;
}

/* On a fine clock, a record at the time of its thread's latest, or of the one just before it, can
 * only be a copy of that. */
static enum tc_status check_clock(struct index *index, const struct tc_log_thread *thread,
                                  const struct tc_run *run, struct tc_error *err) {
    const struct tc_log *log = index->log;
    const bool ties_previous = index->previous.kind == TC_RUN_OF_RECORDS &&
                               index->previous.thread == run->thread &&
                               index->previous.last_ticks == run->first_ticks;
    if (log->least_step == 0 || run->starts_with_argument ||
        (!ties_previous && run->first_ticks != thread->latest_ticks_seen))
        return TC_OK;
    const uint64_t tied =
        ties_previous ? run->offset - TC_BASIC_RECORD_BYTES : thread->latest_offset;
    uint8_t records[2][TC_BASIC_RECORD_BYTES];
    TC_TRY(tc_input_read(&log->input, tied, records[0], sizeof *records, err));
    TC_TRY(tc_input_read(&log->input, run->offset, records[1], sizeof *records, err));
    index->is_coarse = memcmp(records[0], records[1], sizeof *records) != 0;
    return !index->is_coarse ? TC_OK : TC_FAIL(err, TC_WRONG_GUESS, "the clock is coarse");
}

static bool has_enough_restarts(const struct index *index) {
    return !index->scan.has_many_forks && index->restarts.count == TRIAL_RESTARTS;
}

static enum tc_status note_restart(struct index *index, const struct tc_log_thread *thread,
                                   const struct tc_run *run, struct tc_error *err) {
    TC_TRY(check_clock(index, thread, run, err));
    const struct tc_run *previous = &index->previous;
    const bool after_other_process = previous->kind == TC_RUN_OF_RECORDS &&
                                     tc_basic_thread_id(previous->thread).pid != thread->id.pid;
    const struct tc_restart restart = {run->offset, index->log_start,
                                       thread->latest_ticks_seen + index->log->least_step};
    if (run->starts_with_argument || has_enough_restarts(index) ||
        !(run->first_ticks < restart.least_ticks ||
          (run->first_ticks == restart.least_ticks && after_other_process)))
        return TC_OK;
    return TC_PUSH(&index->restarts, restart, err);
}

static bool try_to_join(const struct index *index, struct tc_log_thread *thread,
                        const struct tc_run *run) {
    struct tc_segment *last = &thread->segments.items[thread->segments.count - 1];
    const uint64_t size = run->offset + run->size - last->offset;
    const bool is_near =
        size - last->size - run->size <= (index->scan.stride != 0 ? 0 : JOIN_BYTES);
    const bool index_is_full =
        index->segment_count > FREE_SEGMENTS + 2 * run->offset / TC_FLUSH_BYTES;
    /* Work is divided between segments, so they stay small, but never part a call from its
     * argument. */
    const bool stays_small = size <= BLOCK_BYTES;
    if (size > UINT32_MAX ||
        !((is_near && stays_small) || run->starts_with_argument || index_is_full))
        return false;
    last->size = (uint32_t)size;
    return true;
}

static enum tc_status take_records(struct index *index, const struct tc_run *run,
                                   struct tc_error *err) {
    if (index->damage_bytes >= TC_FLUSH_BYTES)
        index->lost_bytes += index->damage_bytes;
    index->damage_bytes = 0;
    struct tc_log_thread *thread;
    TC_TRY(tc_log_thread(index->log, tc_basic_thread_id(run->thread), &thread, err));
    const bool is_first = thread->segments.count == 0;
    const bool may_have_lost = !is_first && thread->lost_bytes_seen < index->lost_bytes;
    thread->lost_bytes_seen = index->lost_bytes;
    if (!is_first)
        TC_TRY(note_restart(index, thread, run, err));
    if (run->last_ticks > thread->latest_ticks_seen) {
        thread->latest_ticks_seen = run->last_ticks;
        thread->latest_offset = run->offset + run->size - TC_BASIC_RECORD_BYTES;
    }
    if (!is_first && !may_have_lost && try_to_join(index, thread, run))
        return TC_OK;
    const uint32_t gap = TC_FLUSH_BYTES / TC_BASIC_RECORD_BYTES * LEAST_TICKS_PER_RECORD;
    const struct tc_segment segment = {run->offset, run->size, may_have_lost ? gap : 0};
    index->segment_count++;
    return TC_PUSH(&thread->segments, segment, err);
}

/* A record that was half written, or that damage begins inside, names a thread that never was. */
static bool is_torn(const struct index *index, const struct tc_run *run,
                    const struct tc_run *next) {
    const struct tc_thread_id id = tc_basic_thread_id(run->thread);
    const uint32_t previous_pid = tc_basic_thread_id(index->previous.thread).pid;
    const bool ends_in_zeros = run->thread == 0 && run->first_ticks == 0;
    return run->size == TC_BASIC_RECORD_BYTES && previous_pid != 0 && id.pid != previous_pid &&
           (ends_in_zeros || (next != NULL && next->kind == TC_RUN_OF_DAMAGE)) &&
           tc_table_find(&index->log->thread_numbers, &id, sizeof id) == NULL;
}

/* Repairs need every record, and runs that are short need joining. */
static bool is_fit_to_sample(const struct index *index) {
    return index->restarts.count == 0 && index->log_start == 0 &&
           index->log->repairs.counts[TC_REPAIR_DAMAGE] == 0 &&
           index->segment_count <=
               2 * (index->previous.offset + LEAST_SAMPLED_BYTES) / TC_FLUSH_BYTES;
}

static enum tc_status take_runs(struct index *index, const struct tc_scanner *scanner,
                                struct tc_error *err) {
    for (size_t i = 0; i < scanner->runs.count; i++) {
        const struct tc_run *run = &scanner->runs.items[i];
        if (run->kind == TC_RUN_OF_HEADERS)
            index->log_start = run->offset;
        else if (run->kind == TC_RUN_OF_DAMAGE ||
                 is_torn(index, run, i + 1 < scanner->runs.count ? run + 1 : NULL))
            take_damage(index, run);
        else
            TC_TRY(take_records(index, run, err));
        index->previous = *run;
    }
    return index->scan.stride == 0 || is_fit_to_sample(index)
               ? TC_OK
               : TC_FAIL(err, TC_WRONG_GUESS, "not fit to sample");
}

static enum tc_status scan_blocks(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct index *index = context;
    struct tc_scanner scanner = {0};
    enum tc_status status = TC_OK;
    for (size_t block; status == TC_OK && tc_pool_draw(pool, index->block_count, &block);) {
        const uint64_t offset = TC_XRAY_HEADER_BYTES + (uint64_t)block * BLOCK_BYTES;
        status =
            tc_scanner_scan(&scanner, index->log, offset,
                            tc_min(BLOCK_BYTES, index->scan.end - offset), index->scan.stride, err);
        if (!tc_pool_await(pool, &index->turn, block))
            break;
        if (status == TC_OK)
            status = take_runs(index, &scanner, err);
        if (status == TC_OK)
            tc_pool_pass(pool, &index->turn);
        tc_progress_advance(&index->progress, 1);
    }
    tc_scanner_deinit(&scanner);
    return status;
}

/* Sets `*must_start_over` if it has learned that the clock is coarse, or that forks are many. */
static enum tc_status scan_once(struct tc_log *log, const struct tc_work *work, struct scan *scan,
                                bool *must_start_over, struct tc_error *err) {
    const size_t block_count = (scan->end - TC_XRAY_HEADER_BYTES + BLOCK_BYTES - 1) / BLOCK_BYTES;
    struct index index = {.log = log,
                          .scan = *scan,
                          .block_count = block_count,
                          .progress = {.work = work, .stage = "indexing", .total = block_count}};
    const size_t workers = tc_min(tc_min(work->jobs, MAX_WORKERS), block_count);
    enum tc_status status = tc_pool_run(workers, scan_blocks, &index, err);
    tc_progress_end(&index.progress);
    if (status == TC_OK)
        status = tc_basic_drop_forked_repeats(log, index.restarts.items, index.restarts.count, err);
    free(index.restarts.items);
    const bool missed_forks =
        status == TC_OK && has_enough_restarts(&index) && log->repairs.counts[TC_REPAIR_REPEAT] > 0;
    scan->has_many_forks |= missed_forks;
    scan->has_fine_clock &= !index.is_coarse;
    *must_start_over = index.is_coarse || missed_forks;
    return status;
}

static enum tc_status scan_log(struct tc_log *log, const struct tc_work *work, struct scan scan,
                               struct tc_error *err) {
    enum tc_status status;
    bool must_start_over;
    do {
        tc_log_forget_index(log);
        log->least_step = scan.has_fine_clock;
        status = scan_once(log, work, &scan, &must_start_over, err);
    } while (must_start_over);
    return status;
}

static enum tc_status index_log(struct tc_log *log, const struct tc_work *work, bool samples,
                                struct tc_error *err) {
    TC_TRY(tc_xray_header_read(log, TC_BASIC_VERSION, err));
    struct scan scan = {.end = log->input.size - log->input.size % TC_BASIC_RECORD_BYTES};
    TC_TRY(tc_scanner_has_fine_clock(log, scan.end, &scan.has_fine_clock, err));
    if (samples)
        TC_TRY(tc_scanner_choose_stride(log, scan.end, &scan.stride, err));
    TC_TRY(scan_log(log, work, scan, err));
    if (scan.end < log->input.size)
        tc_repairs_note(&log->repairs, TC_REPAIR_CUT_SHORT, scan.end);
    return TC_OK;
}

enum tc_status tc_basic_index(struct tc_log *log, const struct tc_work *work,
                              struct tc_error *err) {
    return index_log(log, work, false, err);
}

enum tc_status tc_basic_sample(struct tc_log *log, const struct tc_work *work,
                               struct tc_error *err) {
    return log->input.size > LEAST_SAMPLED_BYTES
               ? index_log(log, work, true, err)
               : TC_FAIL(err, TC_WRONG_GUESS, "too short to sample");
}

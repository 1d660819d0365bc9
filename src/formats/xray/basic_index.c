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
};

/* What the index knows of a thread within one of several concatenated logs. */
struct history {
    uint64_t log_start;
    size_t first_segment;
    uint64_t latest_ticks;
    uint64_t start, end;                       /* of its latest records with no others among them */
    uint64_t lost_bytes;                       /* the index's, at the thread's last run */
    bool may_repeat, may_repeat_on_fine_clock; /* the clock may yet prove coarse */
};

struct index {
    struct tc_log *log;
    uint64_t end;    /* of the whole records */
    uint32_t stride; /* 0 unless it samples */
    size_t block_count;
    struct tc_progress progress;
    struct tc_turn turn;
    /* The rest belongs to the worker whose turn it is. */
    struct tc_run previous;
    uint64_t damage_bytes; /* of the damage that `previous` ends */
    uint64_t lost_bytes;   /* of all damage so far that could hold a whole buffer */
    size_t segment_count;
    uint64_t log_start;                  /* of the last concatenated log so far */
    bool has_fine_clock;                 /* as far as is known */
    bool may_repeat;                     /* in any thread */
    TC_VECTOR(struct history) histories; /* of each of the log's threads */
};

static void take_damage(struct index *index, const struct tc_run *run) {
    tc_repairs_note(&index->log->repairs, TC_REPAIR_DAMAGE, run->offset);
    index->log->repairs.counts[TC_REPAIR_DAMAGE] += run->size / TC_BASIC_RECORD_BYTES - 1;
    index->damage_bytes += run->size;
}

/* Two different records of a thread at one time show that the clock is coarse. */
static enum tc_status check_clock(struct index *index, const struct tc_run *run,
                                  struct tc_error *err) {
    if (!index->has_fine_clock || index->previous.kind != TC_RUN_OF_RECORDS ||
        index->previous.thread != run->thread || index->previous.last_ticks != run->first_ticks)
        return TC_OK;
    uint8_t pair[2][TC_BASIC_RECORD_BYTES];
    TC_TRY(tc_input_read(&index->log->input, run->offset - sizeof *pair, pair, sizeof pair, err));
    index->has_fine_clock =
        !tc_basic_is_function(pair[0]) || memcmp(pair[0], pair[1], sizeof *pair) == 0;
    return TC_OK;
}

static bool may_repeat(const struct index *index, const struct history *history) {
    return history->may_repeat || (history->may_repeat_on_fine_clock && index->has_fine_clock);
}

/* A repeat shows as time that steps back, or that stands still on a fine clock or across another
 * process's records. Only threads with such a sign are searched for repeats. */
static void note_signs_of_repeat(struct index *index, struct history *history,
                                 const struct tc_run *run) {
    const bool after_other_process =
        tc_basic_thread_id(index->previous.thread).pid != tc_basic_thread_id(run->thread).pid;
    history->may_repeat |= run->first_ticks < history->latest_ticks + after_other_process;
    history->may_repeat_on_fine_clock |= run->first_ticks == history->latest_ticks;
    index->may_repeat |= may_repeat(index, history);
}

static enum tc_status drop_repeats(const struct index *index, size_t thread, struct tc_error *err) {
    const struct history *history = &index->histories.items[thread];
    return may_repeat(index, history)
               ? tc_basic_drop_repeats(index->log, &index->log->threads.items[thread],
                                       history->first_segment, index->has_fine_clock, err)
               : TC_OK;
}

static bool try_to_join(const struct index *index, struct tc_log_thread *thread,
                        const struct tc_run *run) {
    struct tc_segment *last = &thread->segments.items[thread->segments.count - 1];
    const uint64_t size = run->offset + run->size - last->offset;
    const bool is_near = size - last->size - run->size <= (index->stride != 0 ? 0 : JOIN_BYTES);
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

/* Whether the thread's records broke off, well before the run, amid a buffer of the default size. A
 * full one lacks a record if an entry and its argument did not both fit. */
static bool follows_short_flush(const struct index *index, const struct history *history,
                                const struct tc_run *run) {
    const uint64_t size = history->end - history->start;
    const uint64_t flushes = (size + TC_FLUSH_BYTES - 1) / TC_FLUSH_BYTES;
    return run->offset - history->end > JOIN_BYTES &&
           size < flushes * (TC_FLUSH_BYTES - TC_BASIC_RECORD_BYTES) &&
           index->log->repairs.counts[TC_REPAIR_DAMAGE] == 0;
}

static enum tc_status take_records(struct index *index, const struct tc_run *run,
                                   struct tc_error *err) {
    if (index->damage_bytes >= TC_FLUSH_BYTES)
        index->lost_bytes += index->damage_bytes;
    index->damage_bytes = 0;
    struct tc_log_thread *thread;
    TC_TRY(tc_log_thread(index->log, tc_basic_thread_id(run->thread), &thread, err));
    const size_t number = (size_t)(thread - index->log->threads.items);
    if (number == index->histories.count)
        TC_TRY(
            TC_PUSH(&index->histories, ((struct history){.lost_bytes = index->lost_bytes}), err));
    struct history *history = &index->histories.items[number];
    const bool may_have_lost = history->lost_bytes < index->lost_bytes;
    if (history->log_start != index->log_start) { /* no record repeats one of another log */
        TC_TRY(drop_repeats(index, number, err));
        *history = (struct history){.log_start = index->log_start,
                                    .first_segment = thread->segments.count};
    }
    const bool is_first = thread->segments.count == history->first_segment;
    if (!is_first && !run->starts_with_argument) {
        TC_TRY(check_clock(index, run, err));
        note_signs_of_repeat(index, history, run);
    }
    history->latest_ticks = tc_max(history->latest_ticks, run->last_ticks);
    history->lost_bytes = index->lost_bytes;
    const uint32_t restart = follows_short_flush(index, history, run) ? TC_RESTART : 0;
    history->start = run->offset == history->end ? history->start : run->offset;
    history->end = run->offset + run->size;
    if (!is_first && !may_have_lost && try_to_join(index, thread, run))
        return TC_OK;
    const uint32_t gap = TC_FLUSH_BYTES / TC_BASIC_RECORD_BYTES * LEAST_TICKS_PER_RECORD;
    const struct tc_segment segment = {run->offset, run->size, may_have_lost ? gap : restart};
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
    return !index->may_repeat && index->log_start == 0 &&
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
    return index->stride == 0 || is_fit_to_sample(index)
               ? TC_OK
               : TC_FAIL(err, TC_WRONG_GUESS, "not fit to sample");
}

static enum tc_status scan_blocks(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct index *index = context;
    struct tc_scanner scanner = {0};
    enum tc_status status = TC_OK;
    for (size_t block; status == TC_OK && tc_pool_draw(pool, index->block_count, &block);) {
        const uint64_t offset = TC_XRAY_HEADER_BYTES + (uint64_t)block * BLOCK_BYTES;
        status = tc_scanner_scan(&scanner, index->log, offset,
                                 tc_min(BLOCK_BYTES, index->end - offset), index->stride, err);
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

static enum tc_status index_log(struct tc_log *log, const struct tc_work *work, bool samples,
                                struct tc_error *err) {
    TC_TRY(tc_xray_header_read(log, TC_BASIC_VERSION, err));
    const uint64_t end = log->input.size - log->input.size % TC_BASIC_RECORD_BYTES;
    const size_t block_count = (end - TC_XRAY_HEADER_BYTES + BLOCK_BYTES - 1) / BLOCK_BYTES;
    struct index index = {.log = log,
                          .end = end,
                          .block_count = block_count,
                          .progress = {.work = work, .stage = "indexing", .total = block_count}};
    TC_TRY(tc_scanner_has_fine_clock(log, end, &index.has_fine_clock, err));
    log->least_step = index.has_fine_clock;
    if (samples)
        TC_TRY(tc_scanner_choose_stride(log, end, &index.stride, err));
    const size_t workers = tc_min(tc_min(work->jobs, MAX_WORKERS), block_count);
    enum tc_status status = tc_pool_run(workers, scan_blocks, &index, err);
    tc_progress_end(&index.progress);
    log->least_step = index.has_fine_clock;
    for (size_t i = 0; i < index.histories.count && status == TC_OK; i++)
        status = drop_repeats(&index, i, err);
    free(index.histories.items);
    if (status == TC_OK && end < log->input.size)
        tc_repairs_note(&log->repairs, TC_REPAIR_CUT_SHORT, end);
    return status;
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

/* Finds the runs of a basic-mode log. Workers scan blocks of the file at once, then take turns to
 * hand their runs to the threads in file order. */
#include "base/pool.h"
#include "read/basic.h"

enum {
    BLOCK_BYTES = 2 << 20,
    MAX_WORKERS = 8,
    FLUSH_BYTES = 1024 * TC_BASIC_RECORD_BYTES, /* a thread's buffer, by default */
    /* Up to here it is cheaper to read past other threads' records than to read again. */
    JOIN_BYTES = 4096,
    /* The index may have this many segments, and one more for each half buffer of the log. */
    FREE_SEGMENTS = 1 << 19,
    LEAST_TICKS_PER_RECORD = 8,
    MAX_RESTARTS = 1 << 17, /* more than this come from skewed clocks, not from forks */
};

/* Records of one thread in which time never steps back, or something else. */
struct run {
    enum { RECORDS, DAMAGE, APPENDED_HEADER } kind;
    uint32_t size;
    uint64_t offset;
    uint64_t thread;
    uint64_t first_ticks, last_ticks;
    bool starts_with_argument; /* and so has no first time */
};

struct scanner {
    struct tc_window window;
    TC_VECTOR(struct run) runs;
};

struct index {
    struct tc_log *log;
    uint64_t end; /* of the whole records */
    size_t block_count;
    struct tc_progress progress;
    struct tc_turn turn;
    /* The rest belongs to the worker whose turn it is. */
    struct run previous;
    uint64_t damage_bytes; /* of the damage that `previous` ends */
    uint64_t lost_bytes;   /* of all damage so far that could hold a whole buffer */
    size_t segment_count;
    uint64_t log_start;
    TC_VECTOR(struct tc_restart) restarts;
};

/* Returns the end of the run's function records that start at `bytes`. */
TC_INLINE const uint8_t *extend_run(const uint8_t *bytes, const uint8_t *end, struct run *run,
                                    bool big_endian, uint64_t key_mask) {
    const uint64_t thread = run->thread;
    uint64_t ticks = run->last_ticks;
    for (; bytes < end; bytes += TC_BASIC_RECORD_BYTES) {
        const uint64_t next = tc_load64(bytes + 8, big_endian);
        if (TC_UNLIKELY(!tc_basic_is_function_of(bytes, thread, big_endian, key_mask) ||
                        next < ticks))
            break;
        ticks = next;
    }
    run->last_ticks = ticks;
    return bytes;
}

static bool continues(const struct run *last, const struct run *run) {
    return last->kind == run->kind && last->thread == run->thread &&
           (run->starts_with_argument || run->first_ticks >= last->last_ticks);
}

static enum tc_status scan_run(struct scanner *scanner, const struct tc_xray_header *header,
                               struct tc_error *err) {
    struct tc_window *window = &scanner->window;
    TC_TRY(tc_window_want(window, TC_BASIC_RECORD_BYTES, err));
    const uint64_t key_mask = tc_basic_key_mask(header);
    const uint8_t *first = window->next;
    const struct tc_basic_record record = tc_basic_parse(first, header->big_endian, key_mask);
    const uint64_t ticks = record.type == TC_BASIC_FUNCTION ? record.event.ticks : 0;
    struct run start = {RECORDS, 0,     tc_window_offset(window),        record.thread,
                        ticks,   ticks, record.type == TC_BASIC_ARGUMENT};
    if (record.type == TC_BASIC_DAMAGED) {
        bool is_header;
        TC_TRY(tc_xray_header_check_appended(header, first, start.offset, &is_header, err));
        start.kind = is_header ? APPENDED_HEADER : DAMAGE;
    }
    if (scanner->runs.count == 0 ||
        !continues(&scanner->runs.items[scanner->runs.count - 1], &start))
        TC_TRY(TC_PUSH(&scanner->runs, start, err));
    struct run *run = &scanner->runs.items[scanner->runs.count - 1];
    run->last_ticks = tc_max(run->last_ticks, ticks);
    window->next += TC_BASIC_RECORD_BYTES;
    if (run->kind == RECORDS)
        window->next = header->big_endian
                           ? extend_run(window->next, window->end, run, true, key_mask)
                           : extend_run(window->next, window->end, run, false, key_mask);
    run->size += (uint32_t)(window->next - first);
    return TC_OK;
}

static enum tc_status scan_block(struct scanner *scanner, const struct index *index, size_t block,
                                 struct tc_error *err) {
    const uint64_t offset = TC_XRAY_HEADER_BYTES + (uint64_t)block * BLOCK_BYTES;
    tc_window_seek(&scanner->window, &index->log->input, offset,
                   tc_min(BLOCK_BYTES, index->end - offset));
    scanner->runs.count = 0;
    while (tc_window_remaining(&scanner->window) > 0)
        TC_TRY(scan_run(scanner, &index->log->header, err));
    return TC_OK;
}

static void take_damage(struct index *index, const struct run *run) {
    tc_repairs_note(&index->log->repairs, TC_REPAIR_DAMAGE, run->offset);
    index->log->repairs.counts[TC_REPAIR_DAMAGE] += run->size / TC_BASIC_RECORD_BYTES - 1;
    index->damage_bytes += run->size;
}

static enum tc_status note_restart(struct index *index, const struct tc_log_thread *thread,
                                   const struct run *run, struct tc_error *err) {
    const struct run *previous = &index->previous;
    const bool after_other_process =
        previous->kind == RECORDS && tc_basic_thread_id(previous->thread).pid != thread->id.pid;
    const struct tc_restart restart = {run->offset, index->log_start,
                                       run->first_ticks < thread->last_ticks_seen};
    if (run->starts_with_argument || index->restarts.count == MAX_RESTARTS ||
        !(restart.steps_back ||
          (run->first_ticks == thread->last_ticks_seen && after_other_process)))
        return TC_OK;
    return TC_PUSH(&index->restarts, restart, err);
}

static bool try_to_join(const struct index *index, struct tc_log_thread *thread,
                        const struct run *run) {
    struct tc_segment *last = &thread->segments.items[thread->segments.count - 1];
    const uint64_t size = run->offset + run->size - last->offset;
    const bool is_near = size - last->size - run->size <= JOIN_BYTES;
    const bool index_is_full = index->segment_count > FREE_SEGMENTS + 2 * run->offset / FLUSH_BYTES;
    /* Work is divided between segments, so they stay small, but never part a call from its
     * argument. */
    const bool stays_small = size <= BLOCK_BYTES || run->starts_with_argument;
    if (size > UINT32_MAX || !((is_near && stays_small) || index_is_full))
        return false;
    last->size = (uint32_t)size;
    return true;
}

static enum tc_status take_records(struct index *index, const struct run *run,
                                   struct tc_error *err) {
    if (index->damage_bytes >= FLUSH_BYTES)
        index->lost_bytes += index->damage_bytes;
    index->damage_bytes = 0;
    struct tc_log_thread *thread;
    TC_TRY(tc_log_thread(index->log, tc_basic_thread_id(run->thread), &thread, err));
    const bool is_first = thread->segments.count == 0;
    const bool may_have_lost = !is_first && thread->lost_bytes_seen < index->lost_bytes;
    thread->lost_bytes_seen = index->lost_bytes;
    if (!is_first)
        TC_TRY(note_restart(index, thread, run, err));
    if (!run->starts_with_argument || run->last_ticks != 0)
        thread->last_ticks_seen = run->last_ticks;
    if (!is_first && !may_have_lost && try_to_join(index, thread, run))
        return TC_OK;
    const uint32_t gap = FLUSH_BYTES / TC_BASIC_RECORD_BYTES * LEAST_TICKS_PER_RECORD;
    const struct tc_segment segment = {run->offset, run->size, may_have_lost ? gap : 0};
    index->segment_count++;
    return TC_PUSH(&thread->segments, segment, err);
}

/* A record that was half written, or that damage begins inside, names a thread that never was. */
static bool is_torn(const struct index *index, const struct run *run, const struct run *next) {
    const struct tc_thread_id id = tc_basic_thread_id(run->thread);
    const uint32_t previous_pid = tc_basic_thread_id(index->previous.thread).pid;
    const bool ends_in_zeros = run->thread == 0 && run->first_ticks == 0;
    return run->size == TC_BASIC_RECORD_BYTES && previous_pid != 0 && id.pid != previous_pid &&
           (ends_in_zeros || (next != NULL && next->kind == DAMAGE)) &&
           tc_table_find(&index->log->thread_numbers, &id, sizeof id) == NULL;
}

static enum tc_status take_runs(struct index *index, const struct scanner *scanner,
                                struct tc_error *err) {
    for (size_t i = 0; i < scanner->runs.count; i++) {
        const struct run *run = &scanner->runs.items[i];
        if (run->kind == APPENDED_HEADER)
            index->log_start = run->offset;
        else if (run->kind == DAMAGE ||
                 is_torn(index, run, i + 1 < scanner->runs.count ? run + 1 : NULL))
            take_damage(index, run);
        else
            TC_TRY(take_records(index, run, err));
        index->previous = *run;
    }
    return TC_OK;
}

static enum tc_status scan_blocks(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct index *index = context;
    struct scanner scanner = {0};
    enum tc_status status = TC_OK;
    for (size_t block; status == TC_OK && tc_pool_draw(pool, index->block_count, &block);) {
        status = scan_block(&scanner, index, block, err);
        if (!tc_pool_await(pool, &index->turn, block))
            break;
        if (status == TC_OK)
            status = take_runs(index, &scanner, err);
        if (status == TC_OK)
            tc_pool_pass(pool, &index->turn);
        tc_progress_advance(&index->progress, 1);
    }
    tc_window_deinit(&scanner.window);
    free(scanner.runs.items);
    return status;
}

enum tc_status tc_basic_index(struct tc_log *log, const struct tc_work *work,
                              struct tc_error *err) {
    TC_TRY(tc_xray_header_read(&log->input, TC_BASIC_VERSION, &log->header, err));
    const uint64_t end = log->input.size - log->input.size % TC_BASIC_RECORD_BYTES;
    if (end < log->input.size)
        tc_repairs_note(&log->repairs, TC_REPAIR_CUT_SHORT, end);
    const size_t block_count = (end - TC_XRAY_HEADER_BYTES + BLOCK_BYTES - 1) / BLOCK_BYTES;
    struct index index = {.log = log,
                          .end = end,
                          .block_count = block_count,
                          .progress = {.work = work, .stage = "indexing", .total = block_count}};
    const size_t workers = tc_min(tc_min(work->jobs, MAX_WORKERS), block_count);
    enum tc_status status = tc_pool_run(workers, scan_blocks, &index, err);
    tc_progress_end(&index.progress);
    if (status == TC_OK)
        status = tc_basic_drop_forked_repeats(log, index.restarts.items, index.restarts.count, err);
    free(index.restarts.items);
    return status;
}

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
};

struct run {
    uint64_t offset;
    uint64_t thread;
    uint64_t first_ticks;
    uint32_t size;
    bool damaged;
    bool starts_with_argument;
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
    TC_VECTOR(uint64_t) seams;
};

/* Returns the end of the function records of `thread` that start at `bytes`. */
TC_INLINE const uint8_t *skip_run(const uint8_t *bytes, const uint8_t *end, uint64_t thread,
                                  bool big_endian, uint64_t key_mask) {
    while (bytes < end && TC_LIKELY(tc_basic_is_function_of(bytes, thread, big_endian, key_mask)))
        bytes += TC_BASIC_RECORD_BYTES;
    return bytes;
}

static enum tc_status add_run(struct scanner *scanner, struct run run, struct tc_error *err) {
    if (scanner->runs.count > 0) {
        struct run *last = &scanner->runs.items[scanner->runs.count - 1];
        if (last->offset + last->size == run.offset && last->damaged == run.damaged &&
            last->thread == run.thread) {
            last->size += run.size;
            return TC_OK;
        }
    }
    return TC_PUSH(&scanner->runs, run, err);
}

static enum tc_status scan_run(struct scanner *scanner, const struct tc_xray_header *header,
                               struct tc_error *err) {
    struct tc_window *window = &scanner->window;
    TC_TRY(tc_window_want(window, TC_BASIC_RECORD_BYTES, err));
    const uint64_t key_mask = tc_basic_key_mask(header);
    const uint8_t *first = window->next;
    const struct tc_basic_record record = tc_basic_parse(first, header->big_endian, key_mask);
    struct run run = {.offset = tc_window_offset(window),
                      .thread = record.thread,
                      .first_ticks = record.event.ticks,
                      .damaged = record.type == TC_BASIC_DAMAGED,
                      .starts_with_argument = record.type == TC_BASIC_ARGUMENT};
    window->next += TC_BASIC_RECORD_BYTES;
    if (run.damaged) {
        bool is_header;
        TC_TRY(tc_xray_header_check_appended(header, first, run.offset, &is_header, err));
        if (is_header)
            return TC_OK;
    } else {
        window->next = header->big_endian
                           ? skip_run(window->next, window->end, run.thread, true, key_mask)
                           : skip_run(window->next, window->end, run.thread, false, key_mask);
    }
    run.size = (uint32_t)(window->next - first);
    return add_run(scanner, run, err);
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

/* A forked child is the one thread of a new process, and writes its parent's records before its
 * own.
 */
static bool may_follow_fork(const struct run *previous, const struct run *run) {
    const struct tc_thread_id id = tc_basic_thread_id(run->thread);
    return !previous->damaged && previous->offset + previous->size == run->offset &&
           id.pid == id.tid && id.pid != tc_basic_thread_id(previous->thread).pid;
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
    if (is_first)
        thread->first_ticks = run->first_ticks;
    /* A child's first record comes again in the flush of each child that it forks in turn. */
    if (may_follow_fork(&index->previous, run) && run->first_ticks == thread->first_ticks)
        TC_TRY(TC_PUSH(&index->seams, run->offset, err));
    if (!is_first && !may_have_lost && try_to_join(index, thread, run))
        return TC_OK;
    const uint32_t gap = FLUSH_BYTES / TC_BASIC_RECORD_BYTES * LEAST_TICKS_PER_RECORD;
    const struct tc_segment segment = {run->offset, run->size, may_have_lost ? gap : 0};
    index->segment_count++;
    return TC_PUSH(&thread->segments, segment, err);
}

static enum tc_status take_runs(struct index *index, const struct scanner *scanner,
                                struct tc_error *err) {
    for (size_t i = 0; i < scanner->runs.count; i++) {
        const struct run *run = &scanner->runs.items[i];
        if (run->damaged)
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
        status = tc_basic_drop_forked_repeats(log, index.seams.items, index.seams.count, err);
    free(index.seams.items);
    return status;
}

#include "trace/open/log_measure.h"

#include "event/reader.h"
#include "event/time_order.h"

enum { FIRST_EVENT_BYTES = 256 };

struct probe {
    struct tc_cursor cursor;
    struct tc_batch batch;
    struct tc_first_times first;
};

/* Leaves `ticks` alone and the probe's `first` empty if there is no event from the segment on. */
static enum tc_status find_first_ticks(struct probe *probe, const struct tc_log *log,
                                       const struct tc_log_thread *thread, size_t segment,
                                       uint64_t *ticks, struct tc_error *err) {
    tc_cursor_start(&probe->cursor, log, thread, segment, thread->segments.count);
    probe->cursor.window.read_ahead = FIRST_EVENT_BYTES;
    struct tc_first_times *first = &probe->first;
    first->count = 0;
    do {
        TC_TRY(tc_cursor_next(&probe->cursor, &probe->batch, TC_FIRST_EVENTS, err));
        tc_first_times_add(first, probe->batch.events, probe->batch.count);
    } while (first->count < TC_FIRST_EVENTS && !probe->batch.last &&
             !(probe->batch.gap && first->count > 0));
    if (first->count > 0)
        *ticks = tc_first_sound_ticks(first);
    return TC_OK;
}

static enum tc_status find_latest_ticks(struct probe *probe, const struct tc_log *log,
                                        const struct tc_log_thread *thread, size_t first_segment,
                                        size_t end_segment, uint64_t *ticks, struct tc_error *err) {
    tc_cursor_start(&probe->cursor, log, thread, first_segment, end_segment);
    probe->cursor.window.read_ahead = TC_WINDOW_BYTES;
    do {
        TC_TRY(tc_cursor_next(&probe->cursor, &probe->batch, TC_BATCH_EVENTS, err));
        for (size_t i = 0; i < probe->batch.count; i++)
            if (probe->batch.events[i].kind != TC_EVENT_ARGUMENT)
                *ticks = tc_max(*ticks, probe->batch.events[i].ticks);
    } while (!probe->batch.last);
    return TC_OK;
}

/* Damage seldom says whose buffers it took. A thread that ran on across it lost none. */
static enum tc_status confirm_gaps(struct probe *probe, struct tc_log *log,
                                   struct tc_log_thread *thread, struct tc_error *err) {
    uint64_t before = thread->first_ticks;
    for (size_t i = 0, probed = 0; i < thread->segments.count; i++) {
        struct tc_segment *segment = &thread->segments.items[i];
        if (segment->gap == 0 || segment->gap == TC_RESTART)
            continue;
        const uint64_t least_pause = log->threads.count == 1 ? 1 : segment->gap;
        uint64_t after = 0;
        TC_TRY(find_latest_ticks(probe, log, thread, probed, i, &before, err));
        TC_TRY(find_first_ticks(probe, log, thread, i, &after, err));
        probed = i;
        segment->gap = after > before && after - before >= least_pause;
        log->repairs.counts[TC_REPAIR_GAP] += segment->gap;
    }
    return TC_OK;
}

/* Empties a thread that has no events. */
static enum tc_status measure_thread(struct probe *probe, struct tc_log *log,
                                     struct tc_log_thread *thread, struct tc_error *err) {
    for (size_t i = 0; i < thread->segments.count; i++)
        thread->bytes += thread->segments.items[i].size;
    if (tc_log_holds_sums(log) || log->reader->indexes_times)
        return TC_OK;
    TC_TRY(find_first_ticks(probe, log, thread, 0, &thread->first_ticks, err));
    if (probe->first.count > 0) {
        const bool met_gap = probe->batch.gap; /* which may turn out to be none */
        TC_TRY(confirm_gaps(probe, log, thread, err));
        return met_gap ? find_first_ticks(probe, log, thread, 0, &thread->first_ticks, err) : TC_OK;
    }
    tc_repairs_add(&log->repairs, &probe->cursor.repairs);
    free(thread->segments.items);
    *thread = (struct tc_log_thread){0};
    return TC_OK;
}

enum tc_status tc_log_measure_threads(struct tc_log *log, struct tc_error *err) {
    struct probe probe = {0};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < log->threads.count && status == TC_OK; i++)
        status = measure_thread(&probe, log, &log->threads.items[i], err);
    tc_cursor_deinit(&probe.cursor);
    tc_batch_deinit(&probe.batch);
    return status;
}

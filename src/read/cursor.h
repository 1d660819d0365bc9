/* Yields one thread's events in order, batch by batch. A log always splits into the same batches.
 * All zero is ready to start, and one cursor serves any number of threads in turn. */
#ifndef TC_READ_CURSOR_H
#define TC_READ_CURSOR_H

#include "base/bounds.h"
#include "base/window.h"
#include "read/event.h"
#include "read/log.h"

struct tc_cursor {
    const struct tc_log *log;
    const struct tc_log_thread *thread;
    size_t next_segment, end_segment;
    struct tc_window window; /* over the current segment */
    uint64_t ticks;          /* these two are for formats that log changes only */
    uint16_t cpu;
    uint64_t bytes_entered;
    struct tc_repairs repairs; /* damage met since the start */
    size_t held_count;         /* an entry kept for the next batch, where its arguments may go on */
    struct tc_event held[1 + TC_MAX_ARGUMENTS];
};

void tc_cursor_deinit(struct tc_cursor *cursor);

void tc_cursor_start_at(struct tc_cursor *cursor, const struct tc_log *log,
                        const struct tc_log_thread *thread, size_t first_segment,
                        size_t end_segment);

static inline void tc_cursor_start(struct tc_cursor *cursor, const struct tc_log *log,
                                   const struct tc_log_thread *thread) {
    tc_cursor_start_at(cursor, log, thread, 0, thread->segments.count);
}

/* Fills the batch with up to `limit` events. An empty batch is a gap, or the end. */
enum tc_status tc_cursor_next(struct tc_cursor *cursor, struct tc_batch *batch, size_t limit,
                              struct tc_error *err);
bool tc_cursor_ended(const struct tc_cursor *cursor);

/* How many of the thread's bytes have been decoded. */
static inline uint64_t tc_cursor_bytes_done(const struct tc_cursor *cursor) {
    return cursor->bytes_entered - tc_window_remaining(&cursor->window);
}

#endif

/* Yields one thread's events in order, batch by batch. One range always splits into the same
 * batches. All zero is ready to start, and one cursor serves any number of threads in turn. */
#ifndef TC_EVENT_CURSOR_H
#define TC_EVENT_CURSOR_H

#include "base/bounds.h"
#include "event/event.h"
#include "event/log.h"
#include "io/window.h"

/* From `from` up to, but without, `to`. */
struct tc_time_window {
    uint64_t from, to;
};

#define TC_ALL_TIME ((struct tc_time_window){0, UINT64_MAX})

/* Consecutive segments of a thread. */
struct tc_range {
    size_t first_segment, end_segment;
    uint64_t first_event; /* its number in the thread, arguments included, where that is needed */
};

/* All that a cursor needs to go on from between two batches. */
struct tc_cursor_position {
    size_t next_segment, end_segment;
    uint64_t offset, limit; /* what is left of the current segment */
    uint64_t ticks;
    struct tc_event held;
    uint16_t cpu;
    bool holds_event;
};

struct tc_cursor {
    const struct tc_log *log;
    const struct tc_log_thread *thread;
    size_t next_segment;
    size_t end_segment;      /* may be raised after the range's last batch */
    struct tc_window window; /* over the current segment */
    uint64_t ticks;          /* these two are the latest in the segment, for the reader */
    uint16_t cpu;
    bool at_gap;
    /* In ticks: whole calls outside it may be left out. Set it after the start. */
    struct tc_time_window wanted;
    void *state; /* the reader's, for all its logs */
    void (*destroy_state)(void *state);

    struct tc_repairs repairs;       /* damage met since the start */
    TC_VECTOR(struct tc_event) held; /* for the next batch */
};

void tc_cursor_deinit(struct tc_cursor *cursor);

void tc_cursor_start(struct tc_cursor *cursor, const struct tc_log *log,
                     const struct tc_log_thread *thread, size_t first_segment, size_t end_segment);

/* False where that would take more: inside a compressed block, before a gap, or amid arguments. */
bool tc_cursor_tell(const struct tc_cursor *cursor, struct tc_cursor_position *position);
/* After a start on the same thread. */
enum tc_status tc_cursor_seek(struct tc_cursor *cursor, const struct tc_cursor_position *position,
                              struct tc_error *err);

bool tc_cursor_has_ended(const struct tc_cursor *cursor);
/* Fills the batch with up to `limit` events. A gap comes as a batch of its own. */
enum tc_status tc_cursor_next(struct tc_cursor *cursor, struct tc_batch *batch, size_t limit,
                              struct tc_error *err);
/* For the last batch of a range, which comes without its sequel. */
enum tc_status tc_batch_find_sequel(struct tc_batch *batch, const struct tc_log *log,
                                    const struct tc_log_thread *thread, struct tc_error *err);

#endif

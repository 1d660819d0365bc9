/* Events in the store: each as it is in memory, an instant followed by its payload. */
#ifndef TC_EVENT_STORED_EVENTS_H
#define TC_EVENT_STORED_EVENTS_H

#include "event/reader.h"

/* Gathers events of any threads, and writes them out as segments. All zero but `log` is empty. */
struct tc_event_writer {
    struct tc_log *log;
    TC_VECTOR(struct tc_pending_events) threads; /* by the log's thread numbers */
    TC_VECTOR(size_t) waiting;                   /* those that have any */
    size_t pending_bytes;
};

void tc_event_writer_deinit(struct tc_event_writer *writer);

/* `events` is an entry and its arguments, or any other one event. `instant` is for that kind. */
enum tc_status tc_event_writer_add(struct tc_event_writer *writer, struct tc_thread_id thread,
                                   const struct tc_event *events, size_t count,
                                   const struct tc_instant *instant, struct tc_error *err);
enum tc_status tc_event_writer_flush(struct tc_event_writer *writer, struct tc_error *err);

/* The `decode` of every reader that stores its events. */
enum tc_status tc_decode_stored_events(struct tc_cursor *cursor, struct tc_batch *batch,
                                       struct tc_error *err);

#endif

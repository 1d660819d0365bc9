/* The inside of a feed, which puts a source's events in the store. */
#ifndef TC_EVENT_FEED_H
#define TC_EVENT_FEED_H

#include "event/stored_events.h"

struct tc_feed {
    struct tc_event_writer writer;
    struct tc_thread_id thread;
    uint32_t last_function; /* the highest number given out */
};

/* Has the source fill an empty log. */
enum tc_status tc_feed_log(struct tc_log *log, const struct tc_source *source,
                           struct tc_error *err);
/* One event of any kind but an instant, with any arguments that it has. */
enum tc_status tc_feed_event(struct tc_feed *feed, enum tc_event_kind kind, uint64_t ticks,
                             uint32_t function, const uint64_t *arguments, size_t argument_count,
                             struct tc_error *err);

#endif

/* Events of your own, from memory or from a format that you read. They go through the same repairs
 * as any log's (docs/repairs.md), so they need not be balanced. docs/examples/reader.c has an
 * example.
 */
#ifndef TRIECONV_SOURCE_H
#define TRIECONV_SOURCE_H

#include <stddef.h>
#include <stdint.h>
#include <trieconv/error.h>

/* Takes one source's events, and keeps them in a temporary file. It copies what it is given. */
struct tc_feed;

struct tc_source {
    const char *name; /* for messages */
    /* Called once, by the thread that opens the trace. A failure here fails the opening. */
    enum tc_status (*read)(void *context, struct tc_feed *feed, struct tc_error *err);
    void *context;
    uint64_t frequency_hz; /* of the ticks; 0 if they are nanoseconds */
    TC_ROOM_TO_GROW(8);
};

/* Gives the same number for the same name, which may be mangled. */
TC_API enum tc_status tc_feed_function(struct tc_feed *feed, const char *name, uint32_t *function,
                                       struct tc_error *err);
/* The thread of the events that follow; at first, pid 0 and tid 0. Threads may take turns in any
 * way, as long as each one's events come in order. `name` may be NULL. */
TC_API enum tc_status tc_feed_thread(struct tc_feed *feed, uint32_t pid, uint32_t tid,
                                     const char *name, struct tc_error *err);

/* `function` is from tc_feed_function. `arguments` may be NULL if there are none. */
TC_API enum tc_status tc_feed_enter(struct tc_feed *feed, uint64_t ticks, uint32_t function,
                                    const uint64_t *arguments, size_t argument_count,
                                    struct tc_error *err);
TC_API enum tc_status tc_feed_exit(struct tc_feed *feed, uint64_t ticks, uint32_t function,
                                   struct tc_error *err);
/* Timelines show it as a custom event. */
TC_API enum tc_status tc_feed_instant(struct tc_feed *feed, uint64_t ticks, const char *data,
                                      size_t size, struct tc_error *err);

#endif

/* Follows one thread: takes its notes to the tracks that they belong to. */
#ifndef TC_RECORD_FOLLOW_FOLLOWER_H
#define TC_RECORD_FOLLOW_FOLLOWER_H

#include "record/follow/fibres.h"
#include "record/follow/sites.h"
#include "record/follow/stream.h"

/* What one worker has to itself. All zero but `catalog` and `writer` is empty. */
struct tc_workbench {
    struct tc_catalog *catalog;
    struct tc_lane_writer writer;
    struct tc_sites sites;
    uint64_t waits, waited_ticks; /* of threads, for a page */
};

/* A fibre's stack that is a variable of one of the thread's own calls, and ends with that call. */
struct tc_carved_stack {
    struct tc_address_range stack;
    size_t host; /* the call's index */
};

struct tc_follower {
    struct tc_thread_header thread;
    struct tc_stream stream;
    struct tc_layout layout;
    struct tc_address_range signal_stack;
    struct tc_live_track own;
    uint64_t
        last_stack; /* the latest address off the signal stack, which tells the current track */
    TC_VECTOR(struct tc_carved_stack) carved;
    TC_VECTOR(char) text;
    uint64_t ending_ticks; /* when it ended its process, by exit or exec; or 0 */
    bool needs_fibres;     /* it has stopped before a note that concerns a fibre */
};

/* Deinit it even after a failure. */
enum tc_status tc_follower_init(struct tc_follower *follower, struct tc_segments *segments,
                                struct tc_page *first, struct tc_error *err);
void tc_follower_deinit(struct tc_follower *follower);

/* Takes the notes that there are, up to the end of a page or the first after `until`. `fibres` is
 * NULL unless the caller has the process's to itself. */
enum tc_status tc_follow(struct tc_follower *follower, struct tc_workbench *bench,
                         struct tc_fibres *fibres, uint64_t until, struct tc_error *err);

/* Once all is taken. The calls that are open last until the thread was last seen alive. */
enum tc_status tc_follower_end(struct tc_follower *follower, uint64_t seen_ticks,
                               struct tc_lane_writer writer, struct tc_error *err);

#endif

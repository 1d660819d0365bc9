/* The exits that a thread's log lacks, and the filter that puts them among its events. */
#ifndef TC_UNWIND_EXITS_H
#define TC_UNWIND_EXITS_H

#include "event/event.h"
#include "io/spill.h"

/* A spill buffer holds these, in order. */
struct tc_missing_exit {
    uint64_t event; /* it comes before the thread's event of this number, from 0 */
    uint32_t function;
    uint32_t kind; /* TC_EVENT_SKIPPED_EXIT or TC_EVENT_UNWOUND_EXIT */
};

/* All zero is ready to start. Free the block's items to end it. */
struct tc_exit_filter {
    const struct tc_spill *exits;
    uint64_t next_event; /* the number of the next batch's first */
    uint64_t offset;     /* of what follows the block */
    TC_VECTOR(struct tc_missing_exit) block;
    size_t next; /* in the block */
};

enum tc_status tc_exit_filter_start(struct tc_exit_filter *filter, const struct tc_spill *exits,
                                    uint64_t first_event, struct tc_error *err);
/* Takes the thread's batches in order. A skipped frame lasts until its caller's work resumes, so
 * each exit gets the time of the event after it. */
enum tc_status tc_exit_filter_apply(struct tc_exit_filter *filter, struct tc_batch *batch,
                                    struct tc_error *err);

#endif

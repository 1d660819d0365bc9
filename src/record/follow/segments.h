/* The collector's end of the shared memory. */
#ifndef TC_RECORD_FOLLOW_SEGMENTS_H
#define TC_RECORD_FOLLOW_SEGMENTS_H

#include "record/protocol/shared.h"

struct tc_segments {
    int id; /* of `shared` */
    struct tc_shared *shared;
    struct tc_page *pages;
    /* Pages with a note that was never finished: see tc_segments_set_aside. */
    _Atomic uint32_t set_aside[TC_SET_ASIDE_PAGES], set_aside_count;
};

/* One thread must call both, and deinit even after a failure. Threads that still run then go on
 * unrecorded. */
enum tc_status tc_segments_init(struct tc_segments *segments, const char *recorder,
                                struct tc_error *err);
void tc_segments_deinit(struct tc_segments *segments);

/* How many processes live that have the recorder, and how many of them something to record. */
uint64_t tc_segments_processes(const struct tc_segments *segments);
uint64_t tc_segments_recorded_processes(const struct tc_segments *segments);

/* False for a process that has ended, even while nobody has waited for it. */
bool tc_is_running(uint32_t pid);

/* NULL for 0, and for a number that no page has. */
static inline struct tc_page *tc_segments_page(const struct tc_segments *segments,
                                               uint32_t number) {
    return number != 0 && number < TC_PAGES ? &segments->pages[number] : NULL;
}

/* All its words must be clear. */
void tc_segments_free_page(struct tc_segments *segments, struct tc_page *page);
/* Frees the page only after many others like it, in case its thread is yet to finish a note there.
 */
void tc_segments_set_aside(struct tc_segments *segments, struct tc_page *page);
/* Counts the notes that were finished too late, as omissions. */
void tc_segments_check_set_aside(struct tc_segments *segments);

#endif

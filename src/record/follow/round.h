/* A round packs the notes that threads have written so far, on as many cores as that is worth.
 *
 * A worker takes one thread, and makes a block of all that it has. A fibre's calls may be in the
 * streams of several threads, so a process with fibres goes to one worker, who takes its notes in
 * order of time. */
#ifndef TC_RECORD_FOLLOW_ROUND_H
#define TC_RECORD_FOLLOW_ROUND_H

#include "record/follow/roster.h"

enum {
    TC_BLOCK_PAGES = 96, /* so many make a block that is worth its overhead */
    TC_MOST_RECORDING_WORKERS = 32,
};

enum tc_round_extent {
    TC_ROUND_BLOCKS, /* only threads that have enough for a block */
    TC_ROUND_PAGES,  /* any that have a full page */
    TC_ROUND_ALL,
    TC_ROUND_LAST, /* all, and no note is waited for */
};

struct tc_round_worker {
    struct tc_workbench bench;
    struct tc_lane spare; /* lends its memory to each thread in turn */
};

/* All zero but the first two fields is empty. */
struct tc_crew {
    struct tc_catalog *catalog;
    struct tc_packer *packer;
    struct tc_round_worker workers[TC_MOST_RECORDING_WORKERS];
    TC_VECTOR(struct tc_recorded_thread *) chosen; /* those of a process with fibres side by side */
    TC_VECTOR(size_t) jobs;                        /* where each starts in `chosen` */
};

void tc_crew_deinit(struct tc_crew *crew);

/* Also drops the threads that are done. `is_complete` is false if some thread needs another round
 * for what this one was to take. */
enum tc_status tc_run_round(struct tc_crew *crew, struct tc_roster *roster,
                            enum tc_round_extent extent, bool *is_complete, struct tc_error *err);

#endif

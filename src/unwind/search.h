/* Finds the likeliest hypothesis of who made each call in a skeleton whose caller is in doubt. */
#ifndef TC_UNWIND_SEARCH_H
#define TC_UNWIND_SEARCH_H

#include "unwind/landings.h"
#include "unwind/skeleton.h"

struct tc_search_plan {
    const struct tc_skeleton *skeleton;
    /* As in struct tc_judge. If they have not learned yet, the search samples throws into them. */
    struct tc_landings *landings;
    struct tc_spill *exits; /* if NULL, the search is a trial, and ends early */
    bool needs_proof;       /* leave frames open unless an exit shows that some were skipped */
};

/* A cut is a point where one skipped frame or more end, and an outer frame resumes. */
struct tc_findings {
    /* How far skipped frames pile up: the number open, summed over the items of a trial. */
    uint64_t pile;
    uint64_t cuts, cuts_near_pauses; /* without those at an exit, which need no inference */
    uint64_t failed_tries;  /* cuts of a call that returned last time; for the first trial */
    uint64_t unproven_cuts; /* of frames that may have been open to the end */
    uint64_t evidence;      /* that the unproven ones are no deep recursion; not for a trial */
};

enum tc_status tc_unwind_search(const struct tc_search_plan *plan, struct tc_findings *findings,
                                struct tc_error *err);

#endif

/* Finds the likeliest story of an outline: who made each call that is in doubt. */
#ifndef TC_UNWIND_SEARCH_H
#define TC_UNWIND_SEARCH_H

#include "unwind/landings.h"
#include "unwind/skeleton.h"

struct tc_search_plan {
    const struct tc_outline *outline;
    /* As for a struct tc_judge. If they have not learned yet, the search adds its throws to them.
     */
    struct tc_landings *landings;
    struct tc_spill *exits; /* if NULL, the search is a trial, and ends early */
    bool needs_proof;       /* leave frames open unless an exit shows that some were skipped */
};

/* A cut ends one frame or more, where a caller resumes. */
struct tc_findings {
    /* The frames with no exit that are open, summed over as many calls as a trial takes. */
    uint64_t pile;
    uint64_t cuts, cuts_near_pauses; /* but for those that rule 3 would make too */
    uint64_t failed_tries;  /* cuts of a call whose last try succeeded; for a trial by habits */
    uint64_t unproven_cuts; /* of frames that may have been open to the end */
    uint64_t evidence;      /* that the unproven ones are no deep recursion; not for a trial */
};

enum tc_status tc_unwind_search(const struct tc_search_plan *plan, struct tc_findings *findings,
                                struct tc_error *err);

#endif

/* What tells a cut from a step down a real recursion. */
#ifndef TC_UNWIND_EVIDENCE_H
#define TC_UNWIND_EVIDENCE_H

#include "unwind/costs.h"

struct tc_evidence {
    uint32_t weight; /* where no exit proves the cut */
    bool ends_failed_try;
};

/* The cut ends the frames from `top` down to, but without, `depth`, just before `item`. */
struct tc_evidence tc_weigh_cut(const struct tc_judge *judge, const struct tc_story_frame *frames,
                                const struct tc_story_frame *top, uint32_t depth,
                                const struct tc_item *item);

#endif

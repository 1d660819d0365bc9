/* How strongly a cut (see search.h) suggests a throw rather than a step down a real recursion. */
#ifndef TC_UNWIND_EVIDENCE_H
#define TC_UNWIND_EVIDENCE_H

#include "unwind/costs.h"

struct tc_evidence {
    uint32_t weight; /* counts only where no exit proves the cut */
    bool ends_failed_try;
};

/* The cut ends `top` and its callers deeper than `depth`, just before `item`. */
struct tc_evidence tc_weigh_cut(const struct tc_judge *judge, const struct tc_search_frame *frames,
                                const struct tc_search_frame *top, uint32_t depth,
                                const struct tc_item *item);

#endif

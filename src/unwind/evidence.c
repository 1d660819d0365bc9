#include "unwind/evidence.h"

/* A real recursion that is open at the log's end also lacks exits, and makes calls that the model
 * has not seen. It may pause too: at a new page of its stack, in a system call, or to sleep.
 * docs/unwinding.md has the table that these weights give. */
static uint32_t weight_of(const struct tc_judge *judge, const struct tc_item *item,
                          bool amid_successes, bool ends_only_recursion) {
    enum { AT_PAUSE = 32, AMID_SUCCESSES = 4, LEAST_SLEEP_TICKS = 50000 };
    if (judge->landings == NULL)
        return amid_successes ? AMID_SUCCESSES : 0;
    if (!tc_is_pause(judge, item) || ends_only_recursion)
        return 0;
    if (item->pause < LEAST_SLEEP_TICKS)
        return AT_PAUSE;
    return amid_successes ? AMID_SUCCESSES : 1;
}

struct tc_evidence tc_weigh_cut(const struct tc_judge *judge, const struct tc_search_frame *frames,
                                const struct tc_search_frame *top, uint32_t depth,
                                const struct tc_item *item) {
    bool recurses = false;
    bool follows_success = false;
    uint32_t returners = 0; /* ended frames whose functions have returned elsewhere */
    uint32_t strangers = 0; /* the other ended frames, except the innermost */
    for (const struct tc_search_frame *frame = top;
         frame->depth > 0 && top->depth - frame->depth < TC_CUT_REACH;
         frame = &frames[frame->caller - 1]) {
        recurses |= frame != top && frame->function == top->function;
        if (frame->depth <= depth)
            continue;
        const bool returns = tc_ever_calls(judge->model, frame->function, TC_RETURNS);
        returners += returns;
        strangers += !returns && frame != top;
        follows_success = frame->follows_success;
    }
    const bool is_try = returners > 0 && strangers == 0 && follows_success;
    const bool amid_successes = is_try && returners > 1;
    const bool moves_on = item->kind == TC_ITEM_WHOLE && item->function != top->function;
    return (struct tc_evidence){weight_of(judge, item, amid_successes, recurses && returners == 0),
                                amid_successes || (is_try && moves_on)};
}

/* How unlikely each step of a story is. A cost is about ten times the negative log of a likelihood.
 * The figures were tuned chiefly on the `tune` programs of tests/real/unwinding. */
#ifndef TC_UNWIND_COSTS_H
#define TC_UNWIND_COSTS_H

#include "unwind/landings.h"
#include "unwind/skeleton.h"

enum { TC_CUT_REACH = 256 }; /* the most frames that one cut ends */

/* A frame as one story has it. */
struct tc_story_frame {
    uint32_t function;
    uint32_t previous, before; /* its last two callees */
    uint32_t callees;          /* a bit for each, by hash */
    uint32_t successes; /* likewise, for those that have returned since the last that did not */
    uint32_t caller;    /* 1 + its index among the search's frames */
    uint32_t depth;
    uint32_t floor;  /* the depth of the nearest frame that gets an exit, this one included; or 0 */
    bool in_call;    /* `previous` was skipped */
    bool has_landed; /* an earlier callee was, and all since have returned */
    bool follows_success; /* its function was among the caller's `successes` */
    bool is_proven;       /* some exit shows that it does not stay open to the end */
    bool is_steady;       /* like `main`, it and its callers seem open to the end */
};

/* A call that its caller is known to make at this point is free. */
struct tc_tariff {
    uint32_t out_of_order;       /* the caller makes it at some other point */
    uint32_t out_of_order_again; /* and this very frame has made it before */
    uint32_t never;              /* the caller has returned without ever making it */
    uint32_t raising;            /* likewise, but no call of the callee has returned */
    uint32_t unknown;            /* the caller has never returned, so its habits are unknown */
    uint32_t new_at_floor;       /* the caller gets an exit; the call may be its handler's */
    uint32_t unknown_again;      /* either, but this very frame has made the call before */
    uint32_t cut_at_pause, cut_at_once;
    uint32_t cut_of_raiser; /* at once, of a function that has never returned */
    uint32_t cut_as_often;  /* at once, of one that has, but is often skipped */
    uint32_t idle_pause;    /* one that is not the unwinder's */
};

struct tc_judge {
    const struct tc_outline *outline;
    struct tc_habits habits;
    /* NULL for a thread whose frames are left without a pause, as by longjmp. */
    const struct tc_landings *landings;
    struct tc_tariff tariff;
};

static inline struct tc_judge tc_judge_of(const struct tc_outline *outline,
                                          const struct tc_landings *landings) {
    /* Only habits can show a longjmp. After the C++ unwinder's pause there is often a handler,
     * whose calls fit nobody's habits. */
    static const struct tc_tariff by_habits = {.out_of_order = 20,
                                               .out_of_order_again = 1,
                                               .never = 40,
                                               .raising = 35,
                                               .unknown = 60,
                                               .new_at_floor = 38,
                                               .unknown_again = 20,
                                               .cut_at_pause = 10,
                                               .cut_at_once = 70,
                                               .cut_of_raiser = 35,
                                               .cut_as_often = 25};
    static const struct tc_tariff by_pauses = {.out_of_order = 20,
                                               .out_of_order_again = 5,
                                               .never = 30,
                                               .raising = 15,
                                               .unknown = 30,
                                               .new_at_floor = 28,
                                               .unknown_again = 15,
                                               .cut_at_once = 80,
                                               .cut_of_raiser = 80,
                                               .cut_as_often = 80,
                                               .idle_pause = 15};
    return (struct tc_judge){outline, outline->habits, landings,
                             landings != NULL ? by_pauses : by_habits};
}

static inline uint32_t tc_callee_bit(uint32_t function) {
    return UINT32_C(1) << (function * UINT32_C(0x9e3779b9) >> 27);
}

static inline uint32_t tc_site_of(const struct tc_story_frame *frame) {
    return (uint32_t)(tc_hash_call(frame->function, frame->before, frame->previous) >> 32) ^
           frame->in_call;
}

static inline bool tc_is_pause(const struct tc_judge *judge, const struct tc_item *item) {
    return item->pause >= judge->outline->long_pause;
}

static inline uint32_t tc_idle_cost(const struct tc_judge *judge, const struct tc_item *item) {
    return tc_is_pause(judge, item) ? judge->tariff.idle_pause : 0;
}

static inline uint32_t tc_call_cost(const struct tc_judge *judge,
                                    const struct tc_story_frame *caller, uint32_t callee) {
    const struct tc_tariff *tariff = &judge->tariff;
    if (tc_has_habit(judge->habits, caller->function, caller->previous, callee))
        return 0;
    const bool again = (caller->callees & tc_callee_bit(callee)) != 0;
    if (again && caller->is_steady)
        return 0;
    if (tc_ever_calls(judge->habits, caller->function, callee)) {
        /* The first throw may come before the catcher has shown a whole round of its loop. */
        if (again && caller->depth == caller->floor && tc_is_often_skipped(judge->habits, callee))
            return 0;
        return again ? tariff->out_of_order_again : tariff->out_of_order;
    }
    if (caller->depth == caller->floor)
        return again ? tariff->unknown_again : tariff->new_at_floor;
    if (tc_ever_calls(judge->habits, caller->function, TC_RETURNS))
        return tc_ever_calls(judge->habits, callee, TC_RETURNS) ? tariff->never : tariff->raising;
    if (!again)
        return caller->in_call && caller->is_steady ? tariff->new_at_floor : tariff->unknown;
    /* One that is seldom skipped may just be long at work. */
    return tc_is_often_skipped(judge->habits, caller->function) ? tariff->unknown_again : 0;
}

/* Before any sample: that the unwinder lands in the frame, and calls `callee`. A cleanup mostly
 * calls what a return would, where a return may have it inlined, and undoes what earlier calls did.
 */
static inline uint32_t tc_prior_cost(const struct tc_judge *judge,
                                     const struct tc_story_frame *frame, uint32_t callee) {
    enum { USUAL = 15, INLINED = 25, NEW = 45, IN_THROWER = 20 };
    enum { AT_FLOOR = 5, AFTER_ONE_CALLEE = 15, AFTER_TWO_CALLEES = 10 };
    const uint32_t but_one = frame->callees & (frame->callees - 1);
    uint32_t cost = 0;
    if (frame->depth == frame->floor || (frame->in_call && frame->is_steady))
        cost = AT_FLOOR;
    else if ((but_one & (but_one - 1)) == 0)
        cost = but_one == 0 ? AFTER_ONE_CALLEE : AFTER_TWO_CALLEES;
    if (tc_ever_calls(judge->habits, frame->function, callee) ||
        (frame->is_steady && (frame->callees & tc_callee_bit(callee)) != 0))
        return cost + USUAL;
    const bool is_inlined =
        tc_ever_calls(judge->habits, frame->function, *tc_last_callee(judge->habits, callee));
    return cost + (is_inlined ? INLINED : NEW) + (frame->in_call ? 0 : IN_THROWER);
}

/* Whether something must yet skip it: it gets no exit although a caller does or, with no such
 * proof, its function is often skipped. */
static inline bool tc_is_doomed(const struct tc_judge *judge, const struct tc_story_frame *frame) {
    return frame->is_proven ? frame->depth > frame->floor
                            : tc_is_often_skipped(judge->habits, frame->function);
}

/* That the frame resumes with this item, and that it is left. */
static inline struct tc_landing_costs tc_unwinding_costs(const struct tc_judge *judge,
                                                         const struct tc_story_frame *frame,
                                                         const struct tc_item *item) {
    enum { JUMP_TO_DOOMED = 27 };
    if (judge->landings != NULL && tc_is_pause(judge, item))
        return tc_landings_costs(judge->landings, tc_site_of(frame), item->function,
                                 tc_prior_cost(judge, frame, item->function));
    return (struct tc_landing_costs){
        tc_call_cost(judge, frame, item->function) +
            (frame->in_call && tc_is_doomed(judge, frame) ? JUMP_TO_DOOMED : 0),
        0};
}

/* That a doomed frame outlives one throw and goes back to work, which is not merely to throw again.
 * This keeps frames from piling up. */
static inline uint32_t tc_survival_cost(const struct tc_judge *judge,
                                        const struct tc_story_frame *frame,
                                        const struct tc_item *item) {
    enum { SURVIVAL = 20, NO_CLEANUP = 10 };
    if (item->kind == TC_ITEM_OPENS || !(frame->in_call || frame->has_landed) ||
        !tc_is_doomed(judge, frame))
        return 0;
    if (item->kind == TC_ITEM_WHOLE) /* a destructor does not throw */
        return judge->landings != NULL && tc_is_often_skipped(judge->habits, item->function)
                   ? NO_CLEANUP
                   : 0;
    return judge->landings == NULL || tc_ever_calls(judge->habits, item->function, TC_RETURNS)
               ? SURVIVAL
               : 0;
}

/* That a cut ends the frame, beyond the cost of the unwinder's passing. */
static inline uint32_t tc_ending_cost(const struct tc_story_frame *frame) {
    enum { STEADY = 40 };
    return frame->is_steady ? STEADY : 0;
}

static inline uint32_t tc_cut_cost(const struct tc_judge *judge, const struct tc_story_frame *top,
                                   const struct tc_item *item) {
    enum {
        UNPROVEN = 20,  /* no exit shows that any frame was skipped */
        ON_LITTLE = 30, /* in a thread so short that most pauses are first touches of pages */
        FEW_EVENTS = 5000,
    };
    const bool is_usual = tc_is_often_skipped(judge->habits, top->function);
    uint32_t cost = 0;
    if (!is_usual && judge->outline->event_count < FEW_EVENTS)
        cost = ON_LITTLE;
    else if (!is_usual && !top->is_proven)
        cost = UNPROVEN;
    if (tc_is_pause(judge, item))
        return cost + judge->tariff.cut_at_pause;
    if (!tc_ever_calls(judge->habits, top->function, TC_RETURNS))
        return cost + judge->tariff.cut_of_raiser;
    return cost + (is_usual ? judge->tariff.cut_as_often : judge->tariff.cut_at_once);
}

#endif

/* The cost of each step of a hypothesis (see search.c): about ten times the negative log of its
 * likelihood. The figures were tuned chiefly on the `tune` programs of tests/real/unwinding. */
#ifndef TC_UNWIND_COSTS_H
#define TC_UNWIND_COSTS_H

#include "unwind/landings.h"
#include "unwind/skeleton.h"

enum { TC_CUT_REACH = 256 }; /* the most frames that one cut ends */

/* An open frame in one hypothesis. A skipped frame is one that gets no exit in the log. */
struct tc_search_frame {
    uint32_t function;
    uint32_t previous, before; /* its last two callees */
    uint32_t callees;          /* a bit for each, by hash */
    uint32_t successes;        /* likewise, for the callees since the last one that was skipped */
    uint32_t caller;           /* 1 + its index among the search's frames */
    uint32_t depth;
    uint32_t floor;  /* the depth of the nearest frame that gets an exit, this one included; or 0 */
    bool in_call;    /* `previous` was skipped, so the throw came out of it */
    bool has_landed; /* an earlier callee was skipped, and all since have returned */
    bool follows_success; /* its function was among the caller's `successes` */
    bool is_proven;       /* some exit shows that it does not stay open to the end */
    bool is_steady;       /* like `main`, it and its callers seem open to the end */
};

/* A call that its caller is known to make at this point is free. */
struct tc_costs {
    uint32_t out_of_order;       /* the caller makes it at some other point */
    uint32_t out_of_order_again; /* and this very frame has made it before */
    uint32_t never;              /* the caller has returned without ever making it */
    uint32_t raising;            /* likewise, but no call of the callee has returned */
    uint32_t unknown;            /* the caller has never returned, so the model lacks its calls */
    uint32_t new_at_floor;       /* the caller gets an exit; the call may be its handler's */
    uint32_t unknown_again;      /* either of those, but this frame has made the call before */
    uint32_t cut_at_pause, cut_at_once;
    uint32_t cut_of_raiser; /* with no pause, of a function that has never returned */
    uint32_t cut_as_often;  /* with no pause, of one that has, but is often skipped */
    uint32_t idle_pause;    /* a pause that is not the unwinder's */
};

struct tc_judge {
    const struct tc_skeleton *skeleton;
    struct tc_call_model model;
    /* NULL for a thread whose frames are left without a pause, as by longjmp. */
    const struct tc_landings *landings;
    struct tc_costs costs;
};

static inline struct tc_judge tc_judge_of(const struct tc_skeleton *skeleton,
                                          const struct tc_landings *landings) {
    /* A longjmp makes no pause, so only the call model can show it. After the C++ unwinder's pause
     * there is often a handler, whose calls the model has not seen, so those cost less. */
    static const struct tc_costs by_model = {.out_of_order = 20,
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
    static const struct tc_costs by_pauses = {.out_of_order = 20,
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
    return (struct tc_judge){skeleton, skeleton->model, landings,
                             landings != NULL ? by_pauses : by_model};
}

static inline uint32_t tc_callee_bit(uint32_t function) {
    return UINT32_C(1) << (function * UINT32_C(0x9e3779b9) >> 27);
}

static inline uint32_t tc_site_of(const struct tc_search_frame *frame) {
    return (uint32_t)(tc_hash_call(frame->function, frame->before, frame->previous) >> 32) ^
           frame->in_call;
}

static inline bool tc_is_pause(const struct tc_judge *judge, const struct tc_item *item) {
    return item->pause >= judge->skeleton->long_pause;
}

static inline uint32_t tc_idle_cost(const struct tc_judge *judge, const struct tc_item *item) {
    return tc_is_pause(judge, item) ? judge->costs.idle_pause : 0;
}

static inline uint32_t tc_call_cost(const struct tc_judge *judge,
                                    const struct tc_search_frame *caller, uint32_t callee) {
    const struct tc_costs *costs = &judge->costs;
    if (tc_model_has(judge->model, caller->function, caller->previous, callee))
        return 0;
    const bool again = (caller->callees & tc_callee_bit(callee)) != 0;
    if (again && caller->is_steady)
        return 0;
    if (tc_ever_calls(judge->model, caller->function, callee)) {
        /* The first throw may come before the catcher has shown a whole round of its loop. */
        if (again && caller->depth == caller->floor && tc_is_often_skipped(judge->model, callee))
            return 0;
        return again ? costs->out_of_order_again : costs->out_of_order;
    }
    if (caller->depth == caller->floor)
        return again ? costs->unknown_again : costs->new_at_floor;
    if (tc_ever_calls(judge->model, caller->function, TC_RETURNS))
        return tc_ever_calls(judge->model, callee, TC_RETURNS) ? costs->never : costs->raising;
    if (!again)
        return caller->in_call && caller->is_steady ? costs->new_at_floor : costs->unknown;
    /* A caller that is seldom skipped may simply still be running. */
    return tc_is_often_skipped(judge->model, caller->function) ? costs->unknown_again : 0;
}

/* The cost, before any throw is sampled, of the unwinder landing in the frame and calling `callee`.
 * A cleanup mostly calls the destructors that a return would call, or has inlined; a frame with few
 * callees so far has little to destroy. */
static inline uint32_t tc_prior_cost(const struct tc_judge *judge,
                                     const struct tc_search_frame *frame, uint32_t callee) {
    enum { USUAL = 15, INLINED = 25, NEW = 45, IN_THROWER = 20 };
    enum { AT_FLOOR = 5, AFTER_ONE_CALLEE = 15, AFTER_TWO_CALLEES = 10 };
    const uint32_t but_one = frame->callees & (frame->callees - 1);
    uint32_t cost = 0;
    if (frame->depth == frame->floor || (frame->in_call && frame->is_steady))
        cost = AT_FLOOR;
    else if ((but_one & (but_one - 1)) == 0)
        cost = but_one == 0 ? AFTER_ONE_CALLEE : AFTER_TWO_CALLEES;
    if (tc_ever_calls(judge->model, frame->function, callee) ||
        (frame->is_steady && (frame->callees & tc_callee_bit(callee)) != 0))
        return cost + USUAL;
    const bool is_inlined =
        tc_ever_calls(judge->model, frame->function, *tc_last_callee(judge->model, callee));
    return cost + (is_inlined ? INLINED : NEW) + (frame->in_call ? 0 : IN_THROWER);
}

/* Whether a later throw must still skip the frame: it gets no exit although a caller does or, with
 * no such proof, its function is often skipped. */
static inline bool tc_is_doomed(const struct tc_judge *judge, const struct tc_search_frame *frame) {
    return frame->is_proven ? frame->depth > frame->floor
                            : tc_is_often_skipped(judge->model, frame->function);
}

/* The costs of the frame resuming with this item, and of the unwinder passing through it. */
static inline struct tc_landing_costs tc_unwinding_costs(const struct tc_judge *judge,
                                                         const struct tc_search_frame *frame,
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

/* The cost of a doomed frame resuming after a throw, but not to rethrow. It limits pile-ups. */
static inline uint32_t tc_survival_cost(const struct tc_judge *judge,
                                        const struct tc_search_frame *frame,
                                        const struct tc_item *item) {
    enum { SURVIVAL = 20, NO_CLEANUP = 10 };
    if (item->kind == TC_ITEM_OPENS || !(frame->in_call || frame->has_landed) ||
        !tc_is_doomed(judge, frame))
        return 0;
    if (item->kind == TC_ITEM_WHOLE) /* a destructor does not throw */
        return judge->landings != NULL && tc_is_often_skipped(judge->model, item->function)
                   ? NO_CLEANUP
                   : 0;
    return judge->landings == NULL || tc_ever_calls(judge->model, item->function, TC_RETURNS)
               ? SURVIVAL
               : 0;
}

/* What a cut pays to end the frame, on top of the cost of the unwinder passing through it. */
static inline uint32_t tc_ending_cost(const struct tc_search_frame *frame) {
    enum { STEADY = 40 };
    return frame->is_steady ? STEADY : 0;
}

static inline uint32_t tc_cut_cost(const struct tc_judge *judge, const struct tc_search_frame *top,
                                   const struct tc_item *item) {
    enum {
        UNPROVEN = 20,  /* no exit shows that any frame was skipped */
        ON_LITTLE = 30, /* in a thread so short that most pauses are first touches of pages */
        FEW_EVENTS = 5000,
    };
    const bool is_usual = tc_is_often_skipped(judge->model, top->function);
    uint32_t cost = 0;
    if (!is_usual && judge->skeleton->event_count < FEW_EVENTS)
        cost = ON_LITTLE;
    else if (!is_usual && !top->is_proven)
        cost = UNPROVEN;
    if (tc_is_pause(judge, item))
        return cost + judge->costs.cut_at_pause;
    if (!tc_ever_calls(judge->model, top->function, TC_RETURNS))
        return cost + judge->costs.cut_of_raiser;
    return cost + (is_usual ? judge->costs.cut_as_often : judge->costs.cut_at_once);
}

#endif

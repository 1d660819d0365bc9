/* The state of a replay (see replay.h), and the steps that it yields. */
#ifndef TC_REPLAY_STATE_H
#define TC_REPLAY_STATE_H

#include "event/jump_marks.h"
#include "event/repairs.h"
#include "event/time_order.h"
#include "replay/details.h"
#include "replay/history.h"
#include "replay/stack.h"

/* What a replay yields, by appending. All zero is empty. */
struct tc_steps {
    TC_VECTOR(struct tc_step) list;
    TC_VECTOR(uint64_t) arguments;
    TC_VECTOR(const char *) details;
};

static inline void tc_steps_deinit(struct tc_steps *steps) {
    free(steps->list.items);
    free(steps->arguments.items);
    free(steps->details.items);
}

static inline void tc_steps_clear(struct tc_steps *steps) {
    steps->list.count = steps->arguments.count = steps->details.count = 0;
}

enum tc_yield {
    TC_YIELD_TALLIES, /* adds most calls straight to their nodes, and yields the ends of the rest */
    TC_YIELD_ENDS,
    TC_YIELD_STEPS, /* begins and instants too, which needs a history */
};

struct tc_replay_plan {
    struct tc_clock clock;
    uint64_t first_ticks;  /* the thread's */
    bool has_steady_clock; /* which nobody can set */
    enum tc_yield yield;
    const struct tc_payload_ops *payload;
    struct tc_details *details; /* NULL unless calls with different details get different nodes */
    const struct tc_history *history; /* to follow; NULL to resolve the events, and so write one */
    bool follows_jumps;               /* otherwise every exit ends its call */
    struct tc_jump_marker *marker;    /* for those jumps; NULL to go by the marks that exits have */
    bool is_later_shard; /* resolves from mid-thread, to be joined to what came before */
};

struct tc_replay {
    struct tc_replay_plan plan;
    struct tc_trie *trie;
    uint64_t now_ticks; /* the thread's latest time */
    struct tc_set_back set_back;
    struct tc_stack stack;
    size_t carried;               /* frames below this one were open before the batch */
    bool just_entered;            /* the last function event was an entry */
    const struct tc_batch *batch; /* that is being taken */
    bool in_stretch;
    uint32_t stretch; /* how many have ended */
    uint64_t stretch_start_ticks;

    /* While it resolves: */
    struct tc_history history;
    struct tc_repairs repairs;
    uint64_t event_count, batch_count, byte_count;
    size_t checkpointed; /* frames below this one were open at the last checkpoint */
    size_t ended;        /* as for the next checkpoint */
    bool needs_context;  /* a later shard met an event that only the earlier ones can explain */
    bool has_doubt;      /* an exit has ended skipped frames that may have been left sooner */

    /* While it follows a history: */
    size_t endings_read, older_calls_read;
};

static inline bool tc_replay_resolves(const struct tc_replay *replay) {
    return replay->plan.history == NULL;
}

/* The two ends of a call. Steps go to `next`, in the array that starts at `steps`; both return the
 * place after theirs. */

TC_INLINE struct tc_step *tc_put_begin(struct tc_step *steps, struct tc_step *next,
                                       enum tc_yield yield, struct tc_frame *frame,
                                       struct tc_node *node, uint32_t function, uint32_t hash,
                                       uint64_t ns) {
    frame->node = node;
    frame->hash = hash;
    frame->entry = frame->wait = 0;
    frame->start_ns = ns;
    frame->function = function;
    if (yield != TC_YIELD_STEPS)
        return next;
    frame->mark = (uint32_t)(next - steps);
    *next = (struct tc_step){.node = node, .start_ns = ns, .kind = TC_STEP_BEGIN};
    return next + 1;
}

TC_INLINE struct tc_step *tc_put_end(struct tc_step *next, const struct tc_frame *frame,
                                     uint64_t ns, bool partial, bool leaf) {
    *next = (struct tc_step){.node = frame->node,
                             .start_ns = frame->start_ns,
                             .duration_ns = ns - frame->start_ns,
                             .kind = TC_STEP_END,
                             .partial = partial,
                             .leaf = leaf};
    return next + 1;
}

TC_INLINE void tc_complete_begin(struct tc_step *begin, uint64_t end_ns, bool partial) {
    begin->duration_ns = end_ns - begin->start_ns;
    begin->partial = partial;
}

#endif

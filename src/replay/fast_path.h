/* The replay's fast path, and the steps that it makes just as the repairs do. */
#ifndef TC_REPLAY_FAST_PATH_H
#define TC_REPLAY_FAST_PATH_H

#include "replay/replay.h"

enum tc_pass { TC_PASS_SURVEY, TC_PASS_TIMELINE, TC_PASS_TALLY /* a survey that `tallies` */ };

static inline enum tc_pass tc_pass_of(const struct tc_replay *replay) {
    return replay->plan.lookahead == NULL ? TC_PASS_SURVEY : TC_PASS_TIMELINE;
}

/* The two ends of a call. Steps go to `next`, in the array that starts at `steps`; both return the
 * place after theirs. */

TC_INLINE struct tc_step *tc_put_begin(struct tc_step *steps, struct tc_step *next,
                                       enum tc_pass pass, struct tc_frame *frame,
                                       struct tc_node *node, uint32_t function, uint32_t hash,
                                       uint64_t ns) {
    frame->node = node;
    frame->hash = hash;
    frame->start_ns = ns;
    frame->function = function;
    if (pass != TC_PASS_TIMELINE)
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

/* Replays events for as long as they are the usual ones: in time order, and either an entry on a
 * known path or the exit of the innermost call, begun in this batch. Returns the first other. */
const struct tc_event *tc_replay_usual_events(struct tc_replay *self, struct tc_steps *steps,
                                              const struct tc_event *event,
                                              const struct tc_event *end);

#endif

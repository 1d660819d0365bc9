#include "replay/fast_path.h"

#include "trie/trie.h"

/* TC_JUMP_KINDS unless that is known, and a plain entry follows any jump. */
TC_INLINE enum tc_jump jump_of(struct tc_jump_marker *marker, const struct tc_event *exit,
                               const struct tc_event *end) {
    const struct tc_event *next = exit + 1;
    const bool is_marked = marker == NULL || !tc_may_jump(marker, exit);
    if (is_marked && exit->jump == TC_JUMP_NONE)
        return TC_JUMP_NONE;
    if (next == end)
        return TC_JUMP_KINDS;
    if (next->kind == TC_EVENT_ENTER)
        return is_marked ? (enum tc_jump)exit->jump : tc_known_jump(marker, exit, next->function);
    return !is_marked && tc_event_is_exit(next) ? TC_JUMP_NONE : TC_JUMP_KINDS;
}

/* The frame that is innermost after an exit of `top`: `top` itself if it is to wait. NULL if that
 * takes the rules. */
TC_INLINE const struct tc_frame *frame_after(const struct tc_frame *top,
                                             const struct tc_frame *floor, enum tc_jump jump) {
    if (jump == TC_JUMP_NESTS)
        return top;
    if (jump == TC_JUMP_KINDS)
        return NULL;
    const struct tc_frame *frame = top - 1;
    for (; jump != TC_JUMP_REPLACES && frame->wait; frame--) {
        if (jump == TC_JUMP_DISPATCHES && frame->wait == jump)
            return frame;
        if (frame < floor)
            return NULL;
    }
    return jump == TC_JUMP_DISPATCHES ? top : frame;
}

TC_INLINE struct tc_step *end_call(struct tc_step *first, struct tc_step *next, enum tc_yield yield,
                                   const struct tc_frame *frame, uint64_t ns, bool leaf) {
    if (yield == TC_YIELD_STEPS)
        tc_complete_begin(&first[frame->mark], ns, false);
    if (yield != TC_YIELD_TALLIES)
        return tc_put_end(next, frame, ns, false, leaf);
    tc_node_tally(frame->node, ns - frame->start_ns);
    return next;
}

TC_INLINE const struct tc_event *take_events(struct tc_replay *self, struct tc_steps *steps,
                                             const struct tc_event *event,
                                             const struct tc_event *end, enum tc_yield yield,
                                             bool follows_jumps) {
    const struct tc_clock clock = self->plan.clock;
    const struct tc_slots slots = self->trie->slots;
    const struct tc_frame *floor =
        self->stack.frames.items + tc_max(self->carried, self->stack.counted);
    struct tc_frame *top = tc_stack_top(&self->stack);
    struct tc_step *first = steps->list.items;
    struct tc_step *next = first + steps->list.count;

    uint64_t now = self->now_ticks;
    const uint64_t longest_step = tc_longest_plain_step(&self->plan.clock, now);
    const bool plain_may_jump = self->plan.marker != NULL && self->plan.marker->takes_plain_exits;
    const uint8_t jump_kinds = TC_EVENT_TAIL_EXIT | (plain_may_jump ? TC_EVENT_EXIT : 0);
    uint64_t tail_exits = 0;
    bool just_entered = self->just_entered;
    const struct tc_event *const start = event;
    for (; event < end; event++) {
        const uint64_t ticks = event->ticks;
        if (TC_UNLIKELY(ticks - now > longest_step)) /* or is a step back */
            break;
        const uint64_t ns = tc_clock_ns(&clock, ticks);
        if (event->kind == TC_EVENT_ENTER) {
            const uint32_t hash = tc_path_hash(top->hash, event->function);
            struct tc_node *node = *tc_slots_find(slots, hash, top->node, event->function);
            if (TC_UNLIKELY(node == NULL))
                break;
            next = tc_put_begin(first, next, yield, ++top, node, event->function, hash, ns);
            just_entered = true;
        } else {
            /* Two tests, or the compiler would compute all three before it branches. */
            if (TC_UNLIKELY(event->kind > TC_EVENT_TAIL_EXIT))
                break;
            if (TC_UNLIKELY(top->function != event->function || top < floor))
                break;
            if (follows_jumps &&
                TC_UNLIKELY(((event->kind & jump_kinds) | event->jump | top[-1].wait) != 0)) {
                const enum tc_jump jump = jump_of(self->plan.marker, event, end);
                const struct tc_frame *after = frame_after(top, floor, jump);
                if (after == NULL)
                    break;
                if (after == top)
                    top->wait = (uint8_t)jump;
                for (; top > after; just_entered = false)
                    next = end_call(first, next, yield, top--, ns, just_entered);
                self->repairs.counts[TC_REPAIR_TAIL_EXIT] += event->kind / TC_EVENT_TAIL_EXIT;
            } else {
                next = end_call(first, next, yield, top--, ns, just_entered);
                tail_exits += follows_jumps ? 0 : event->kind / TC_EVENT_TAIL_EXIT;
            }
            just_entered = false;
        }
        now = ticks;
    }
    self->stack.frames.count = (size_t)(top - self->stack.frames.items) + 1;
    steps->list.count = (size_t)(next - first);
    self->now_ticks = now;
    self->repairs.counts[TC_REPAIR_TAIL_EXIT] += tail_exits;
    if (event > start)
        self->just_entered = event[-1].kind == TC_EVENT_ENTER;
    return event;
}

/* Each loop is a function of its own, so that it has the registers to itself. */
#define SPECIALIZE(name, yield, follows_jumps)                                                     \
    __attribute__((noinline)) static const struct tc_event *name(                                  \
        struct tc_replay *self, struct tc_steps *steps, const struct tc_event *event,              \
        const struct tc_event *end) {                                                              \
        return take_events(self, steps, event, end, yield, follows_jumps);                         \
    }

SPECIALIZE(yield_tallies, TC_YIELD_TALLIES, false)
SPECIALIZE(yield_ends, TC_YIELD_ENDS, false)
SPECIALIZE(yield_steps, TC_YIELD_STEPS, false)
SPECIALIZE(nest_tallies, TC_YIELD_TALLIES, true)
SPECIALIZE(nest_ends, TC_YIELD_ENDS, true)
SPECIALIZE(nest_steps, TC_YIELD_STEPS, true)

const struct tc_event *tc_replay_fast(struct tc_replay *self, struct tc_steps *steps,
                                      const struct tc_event *event, const struct tc_event *end) {
    const bool nests = self->plan.follows_jumps;
    if (event < end && event->kind != TC_EVENT_ENTER && tc_stack_top(&self->stack)->wait)
        return event; /* so that the loop meets no exit while the innermost call waits */
    if (self->plan.yield == TC_YIELD_STEPS)
        return (nests ? nest_steps : yield_steps)(self, steps, event, end);
    if (self->plan.yield == TC_YIELD_ENDS)
        return (nests ? nest_ends : yield_ends)(self, steps, event, end);
    return (nests ? nest_tallies : yield_tallies)(self, steps, event, end);
}

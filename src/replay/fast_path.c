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

/* The loop's variables. */
struct state {
    struct tc_frame *top;
    const struct tc_frame *floor;
    struct tc_step *first, *next;
    uint64_t tail_exits;
    uint8_t jump_kinds; /* a bit of each kind of exit that may jump */
    bool just_entered;
};

TC_INLINE void end_call(struct state *at, enum tc_yield yield, uint64_t ns) {
    const struct tc_frame *frame = at->top--;
    if (yield == TC_YIELD_STEPS)
        tc_complete_begin(&at->first[frame->mark], ns, false);
    if (yield == TC_YIELD_TALLIES)
        tc_node_tally(frame->node, ns - frame->start_ns);
    else
        at->next = tc_put_end(at->next, frame, ns, false, at->just_entered);
    at->just_entered = false;
}

/* Of the innermost call. False if it takes the rules. */
TC_INLINE bool take_exit(struct tc_replay *self, struct state *at, const struct tc_event *exit,
                         const struct tc_event *end, uint64_t ns, enum tc_yield yield,
                         bool follows_jumps) {
    if (!follows_jumps ||
        TC_LIKELY(((exit->kind & at->jump_kinds) | exit->jump | at->top[-1].wait) == 0)) {
        at->tail_exits += follows_jumps ? 0 : exit->kind / TC_EVENT_TAIL_EXIT;
        end_call(at, yield, ns);
        return true;
    }
    const enum tc_jump jump = jump_of(self->plan.marker, exit, end);
    const struct tc_frame *after = frame_after(at->top, at->floor, jump);
    if (after == NULL)
        return false;
    if (after == at->top)
        at->top->wait = (uint8_t)jump;
    while (at->top > after)
        end_call(at, yield, ns);
    self->repairs.counts[TC_REPAIR_TAIL_EXIT] += exit->kind / TC_EVENT_TAIL_EXIT;
    return true;
}

TC_INLINE const struct tc_event *take_events(struct tc_replay *self, struct tc_steps *steps,
                                             const struct tc_event *event,
                                             const struct tc_event *end, enum tc_yield yield,
                                             bool follows_jumps) {
    const struct tc_clock clock = self->plan.clock;
    const struct tc_slots slots = self->trie->slots;
    const bool plain_may_jump = self->plan.marker != NULL && self->plan.marker->takes_plain_exits;
    struct state at = {.top = tc_stack_top(&self->stack),
                       .floor =
                           self->stack.frames.items + tc_max(self->carried, self->stack.counted),
                       .first = steps->list.items,
                       .next = steps->list.items + steps->list.count,
                       .jump_kinds = TC_EVENT_TAIL_EXIT | (plain_may_jump ? TC_EVENT_EXIT : 0),
                       .just_entered = self->just_entered};
    uint64_t now = self->now_ticks;
    const uint64_t longest_step = tc_longest_plain_step(&self->plan.clock, now);
    const struct tc_event *const start = event;
    for (; event < end; event++) {
        const uint64_t ticks = event->ticks;
        if (TC_UNLIKELY(ticks - now > longest_step)) /* or is a step back */
            break;
        const uint64_t ns = tc_clock_ns(&clock, ticks);
        if (event->kind == TC_EVENT_ENTER) {
            const uint32_t hash = tc_path_hash(at.top->hash, event->function);
            struct tc_node *node = *tc_slots_find(slots, hash, at.top->node, event->function);
            if (TC_UNLIKELY(node == NULL))
                break;
            at.next =
                tc_put_begin(at.first, at.next, yield, ++at.top, node, event->function, hash, ns);
            at.just_entered = true;
        } else {
            /* Two tests, or the compiler would compute all three before it branches. */
            if (TC_UNLIKELY(event->kind > TC_EVENT_TAIL_EXIT))
                break;
            if (TC_UNLIKELY(at.top->function != event->function || at.top < at.floor))
                break;
            if (!take_exit(self, &at, event, end, ns, yield, follows_jumps))
                break;
        }
        now = ticks;
    }
    self->stack.frames.count = (size_t)(at.top - self->stack.frames.items) + 1;
    steps->list.count = (size_t)(at.next - at.first);
    self->now_ticks = now;
    self->repairs.counts[TC_REPAIR_TAIL_EXIT] += at.tail_exits;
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

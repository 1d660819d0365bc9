#include "replay/fast_path.h"

#include "trie/trie.h"

TC_INLINE const struct tc_event *take_events(struct tc_replay *self, struct tc_steps *steps,
                                             const struct tc_event *event,
                                             const struct tc_event *end, enum tc_yield yield) {
    const struct tc_clock clock = self->plan.clock;
    const struct tc_slots slots = self->trie->slots;
    const struct tc_frame *floor =
        self->stack.frames.items + tc_max(self->carried, self->stack.counted);
    struct tc_frame *top = tc_stack_top(&self->stack);
    struct tc_step *first = steps->list.items;
    struct tc_step *next = first + steps->list.count;

    uint64_t now = self->now_ticks;
    const uint64_t longest_step = tc_longest_plain_step(&self->plan.clock, now);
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
            tail_exits += event->kind / TC_EVENT_TAIL_EXIT;
            if (yield == TC_YIELD_STEPS)
                tc_complete_begin(&first[top->mark], ns, false);
            if (yield == TC_YIELD_TALLIES)
                tc_node_tally(top->node, ns - top->start_ns);
            else
                next = tc_put_end(next, top, ns, false, just_entered);
            top--;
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
#define SPECIALIZE(name, yield)                                                                    \
    __attribute__((noinline)) static const struct tc_event *name(                                  \
        struct tc_replay *self, struct tc_steps *steps, const struct tc_event *event,              \
        const struct tc_event *end) {                                                              \
        return take_events(self, steps, event, end, yield);                                        \
    }

SPECIALIZE(yield_tallies, TC_YIELD_TALLIES)
SPECIALIZE(yield_ends, TC_YIELD_ENDS)
SPECIALIZE(yield_steps, TC_YIELD_STEPS)

const struct tc_event *tc_replay_fast(struct tc_replay *self, struct tc_steps *steps,
                                      const struct tc_event *event, const struct tc_event *end) {
    if (self->plan.yield == TC_YIELD_STEPS)
        return yield_steps(self, steps, event, end);
    return (self->plan.yield == TC_YIELD_ENDS ? yield_ends : yield_tallies)(self, steps, event,
                                                                            end);
}

#include "replay/set_back.h"

#include "replay/checkpoints.h"

static uint64_t add_ticks(uint64_t a, uint64_t b) {
    return a + tc_min(b, UINT64_MAX - a);
}

static void shift(struct tc_batch *batch, size_t first, uint64_t ticks) {
    for (size_t i = first; i < batch->count; i++)
        if (batch->events[i].kind != TC_EVENT_ARGUMENT)
            batch->events[i].ticks = add_ticks(batch->events[i].ticks, ticks);
    batch->sequel.ticks = add_ticks(batch->sequel.ticks, ticks);
}

void tc_replay_shift_batch(const struct tc_replay *self, struct tc_batch *batch) {
    if (self->set_back.ticks > 0)
        shift(batch, 0, self->set_back.ticks);
}

enum tc_status tc_replay_watch_clock(struct tc_replay *self, struct tc_batch *batch,
                                     const struct tc_event *event, const struct tc_event *next,
                                     struct tc_steps *steps, struct tc_error *err) {
    if (!tc_is_long_step_back(self->now_ticks, event->ticks) || event->kind == TC_EVENT_ARGUMENT ||
        tc_event_is_supplied(event) || self->plan.has_steady_clock)
        return TC_OK;
    self->needs_context |= self->plan.is_later_shard;
    if (!tc_is_set_back(&self->plan.clock, self->now_ticks, event->ticks, next))
        return TC_OK;
    const uint64_t step = self->now_ticks - event->ticks;
    shift(batch, (size_t)(event - batch->events), step);
    self->set_back = (struct tc_set_back){add_ticks(self->set_back.ticks, step),
                                          self->stack.frames.count - self->stack.base};
    self->repairs.counts[TC_REPAIR_CLOCK_SET_BACK]++;
    /* The fast path, which knows of no partial call, leaves carried ones alone. */
    return tc_replay_carry_calls(self, steps, err);
}

#include "replay/replay.h"

#include "replay/fast_path.h"
#include "replay/set_back.h"

enum tc_status tc_replay_create(const struct tc_replay_plan *plan, struct tc_replay **replay,
                                struct tc_error *err) {
    *replay = malloc(sizeof **replay);
    if (*replay == NULL)
        return TC_FAIL_NOMEM(err);
    **replay = (struct tc_replay){.plan = *plan, .now_ticks = plan->clock.origin_ticks};
    return TC_OK;
}

void tc_replay_destroy(struct tc_replay *replay) {
    if (replay == NULL)
        return;
    tc_trie_destroy(replay->trie);
    tc_history_deinit(&replay->history);
    tc_stack_deinit(&replay->stack);
    free(replay);
}

/* The first event after this one that has a time, or NULL. */
static const struct tc_event *next_timed(const struct tc_event *event,
                                         const struct tc_batch *batch) {
    for (event++; event < batch->events + batch->count; event++)
        if (event->kind != TC_EVENT_ARGUMENT)
            return event;
    return batch->has_sequel ? &batch->sequel : NULL;
}

/* Moves the thread's time to where a stretch begins, which is when its older calls do. */
static void find_start(struct tc_replay *self, const struct tc_batch *batch) {
    const struct tc_clock *clock = &self->plan.clock;
    uint64_t ticks = self->plan.first_ticks;
    if ((self->stretch > 0 || self->plan.is_later_shard) && batch->count > 0) {
        const struct tc_event *next = next_timed(batch->events, batch);
        ticks = batch->events->ticks;
        if (next != NULL && tc_judge_time(clock, self->now_ticks, ticks, next) == TC_TIME_LEAPS) {
            ticks = next->ticks;
            self->needs_context |= self->plan.is_later_shard;
        }
    }
    if (tc_judge_time(clock, self->now_ticks, ticks, NULL) == TC_TIME_SOUND)
        self->now_ticks = ticks;
}

/* The log's next event after this one, or NULL. */
static const struct tc_event *next_logged(const struct tc_event *event,
                                          const struct tc_batch *batch) {
    do
        event = next_timed(event, batch);
    while (event != NULL && tc_event_is_supplied(event));
    return event;
}

/* The rules go by an exit's mark, so it gets the one that the plan asks for. */
static enum tc_status take_event(struct tc_replay *self, struct tc_steps *steps,
                                 const struct tc_event *event, const struct tc_event *next,
                                 struct tc_error *err) {
    if (!tc_event_is_exit(event))
        return tc_replay_event(self, steps, event, next, err);
    struct tc_event exit = *event;
    if (!self->plan.follows_jumps)
        exit.jump = TC_JUMP_NONE;
    if (self->plan.marker != NULL)
        TC_TRY(tc_mark_jumps(self->plan.marker, &exit, 1, next_logged(event, self->batch), err));
    return tc_replay_event(self, steps, &exit, next, err);
}

enum tc_status tc_replay_batch(struct tc_replay *self, struct tc_batch *batch,
                               struct tc_steps *steps, struct tc_error *err) {
    tc_replay_shift_batch(self, batch);
    if (!self->in_stretch) {
        find_start(self, batch);
        TC_TRY(tc_replay_begin_stretch(self, steps, err));
    }
    TC_TRY(tc_replay_make_room(self, steps, batch->count, err));
    self->event_count += batch->count - batch->supplied;
    self->batch_count++;
    self->byte_count += batch->bytes;
    self->batch = batch;
    const struct tc_event *end = batch->events + batch->count;
    for (const struct tc_event *event = batch->events;
         (event = tc_replay_fast(self, steps, event, end)) < end; event++) {
        const struct tc_event *next = next_timed(event, batch);
        TC_TRY(tc_replay_watch_clock(self, batch, event, next, steps, err));
        TC_TRY(take_event(self, steps, event, next, err));
    }
    return tc_replay_carry_calls(self, steps, err);
}

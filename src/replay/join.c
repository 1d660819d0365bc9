#include "replay/join.h"

#include "replay/rules.h"
#include "trie/trie.h"

bool tc_replay_can_join(const struct tc_replay *replay, const struct tc_replay *later) {
    if (later->needs_context || !replay->in_stretch || replay->event_count == 0 ||
        later->event_count == 0 || replay->set_back.ticks > 0 ||
        !tc_is_plain_step(&replay->plan.clock, replay->now_ticks, later->stretch_start_ticks))
        return false;
    const struct tc_frame *top = tc_stack_top(&replay->stack);
    /* By its node, so that a call which a detail sets apart is no match: the later shard has its
     * callees under the bare function. */
    for (size_t i = 0; i < tc_min(later->history.older_calls.count, replay->stack.frames.count - 1);
         i++)
        if ((top - i)->node->function != later->history.older_calls.items[i].function)
            return false;
    return true;
}

static enum tc_status take_unmatched_exits(struct tc_replay *self, const struct tc_replay *later,
                                           struct tc_steps *steps, struct tc_error *err) {
    TC_TRY(tc_replay_make_room(self, steps, later->history.older_calls.count, err));
    for (size_t i = 0; i < later->history.older_calls.count; i++) {
        const struct tc_older_call *call = &later->history.older_calls.items[i];
        const struct tc_event exit = {
            .ticks = call->end_ticks, .function = call->function, .kind = call->exit_kind};
        self->now_ticks = call->end_ticks;
        self->just_entered &= call->is_first_event;
        TC_TRY(tc_replay_event(self, steps, &exit, NULL, err));
    }
    self->just_entered =
        later->just_entered && (self->just_entered || later->stack.frames.count > 1);
    return TC_OK;
}

/* Checkpoints count the calls that end, so they hold whatever lies below the later shard's stack.
 */
static enum tc_status append_history(struct tc_history *history, struct tc_history *later,
                                     struct tc_error *err) {
    const struct tc_checkpoint cut = history->checkpoints.items[history->checkpoints.count - 1];
    for (size_t i = 0; i < later->checkpoints.count; i++) {
        struct tc_checkpoint moved = later->checkpoints.items[i];
        moved.just_entered &= cut.just_entered || moved.ending_count > 0;
        moved.batches += cut.batches;
        moved.bytes += cut.bytes;
        moved.open_call_count += cut.open_call_count;
        moved.ending_count += cut.ending_count;
        moved.stretch = cut.stretch;
        moved.stretch_start_ticks = cut.stretch_start_ticks;
        TC_TRY(TC_PUSH(&history->checkpoints, moved, err));
    }
    for (size_t i = 0; i < later->endings.count; i++)
        TC_TRY(TC_PUSH(&history->endings, later->endings.items[i], err));
    for (size_t i = 0; i < later->open_calls.count; i++) {
        later->open_calls.items[i].ending += (uint32_t)cut.ending_count;
        TC_TRY(TC_PUSH(&history->open_calls, later->open_calls.items[i], err));
    }
    for (size_t i = 0; i < later->extras.count; i++) {
        later->extras.items[i].ending += (uint32_t)cut.ending_count;
        TC_TRY(TC_PUSH(&history->extras, later->extras.items[i], err));
        later->extras.items[i].data = NULL;
    }
    return TC_OK;
}

static enum tc_status reopen_calls(struct tc_replay *self, const struct tc_replay *later,
                                   struct tc_error *err) {
    self->checkpointed = self->stack.frames.count - 1 + later->checkpointed;
    for (size_t i = 1; i < later->stack.frames.count; i++) {
        struct tc_frame frame = later->stack.frames.items[i];
        frame.mark += (uint32_t)self->history.endings.count;
        TC_TRY(tc_trie_child(self->trie, tc_stack_top(&self->stack)->node, frame.node->function,
                             &frame.node, err));
        frame.hash = frame.node->hash;
        TC_TRY(TC_PUSH(&self->stack.frames, frame, err));
    }
    self->carried = self->stack.frames.count;
    return TC_OK;
}

enum tc_status tc_replay_join(struct tc_replay *replay, struct tc_replay *later,
                              struct tc_steps *steps, struct tc_error *err) {
    TC_TRY(take_unmatched_exits(replay, later, steps, err));
    TC_TRY(tc_trie_merge_placed(replay->trie, tc_stack_top(&replay->stack)->node, later->trie,
                                tc_place_alike, NULL, err));
    replay->now_ticks = later->now_ticks;
    replay->event_count += later->event_count;
    replay->batch_count += later->batch_count;
    replay->byte_count += later->byte_count;
    replay->ended = later->ended;
    tc_repairs_add(&replay->repairs, &later->repairs);
    TC_TRY(reopen_calls(replay, later, err));
    return append_history(&replay->history, &later->history, err);
}

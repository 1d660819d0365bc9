#include "replay/join.h"

#include "replay/rules.h"
#include "trie/trie.h"

bool tc_replay_can_join(const struct tc_replay *replay, const struct tc_replay *later) {
    if (later->needs_context || !replay->in_stretch || replay->event_count == 0 ||
        later->event_count == 0 || replay->set_back.ticks > 0 ||
        !tc_is_plain_step(&replay->plan.clock, replay->now_ticks, later->stretch_start_ticks))
        return false;
    const struct tc_frame *frames = replay->stack.frames.items;
    size_t depth = replay->stack.frames.count - 1;
    for (size_t i = 0; i < later->history.older_calls.count; i++) {
        const uint32_t function = later->history.older_calls.items[i].function;
        while (frames[depth].wait)
            depth--;
        if (function != 0 && depth > 0 && frames[depth--].function != function)
            return false;
    }
    return true;
}

/* The node that was innermost before each of the later shard's older calls. */
struct places {
    TC_VECTOR(struct tc_node *) nodes;
};

static enum tc_status take_older_call(struct tc_replay *self, const struct tc_older_call *call,
                                      struct tc_steps *steps, struct tc_error *err) {
    self->now_ticks = call->end_ticks;
    self->just_entered &= call->is_first_event;
    if (call->function == 0)
        return tc_replay_end_waiting(self, steps, call->exit_kind != TC_EVENT_EXIT, err);
    const struct tc_event exit = {.jump = call->jump,
                                  .kind = call->exit_kind,
                                  .function = call->function,
                                  .ticks = call->end_ticks};
    return tc_replay_event(self, steps, &exit, NULL, err);
}

/* Takes the later shard's older calls until it has had `count`. `ended` gains the calls that end.
 */
static enum tc_status take_older_calls(struct tc_replay *self, const struct tc_replay *later,
                                       size_t count, struct places *places, size_t *ended,
                                       struct tc_steps *steps, struct tc_error *err) {
    self->ended = 0;
    for (size_t i = places->nodes.count; i < count; i++) {
        TC_TRY(TC_PUSH(&places->nodes, tc_stack_top(&self->stack)->node, err));
        TC_TRY(take_older_call(self, &later->history.older_calls.items[i], steps, err));
    }
    *ended += self->ended;
    return TC_OK;
}

/* Also tells the later shard's checkpoints what became of the calls below its stack. */
static enum tc_status take_unmatched_exits(struct tc_replay *self, struct tc_replay *later,
                                           struct places *places, struct tc_steps *steps,
                                           struct tc_error *err) {
    const struct tc_history *history = &later->history;
    TC_TRY(tc_replay_make_room(self, steps, history->older_calls.count, err));
    for (size_t i = 0; i < history->checkpoints.count; i++) {
        struct tc_checkpoint *checkpoint = &history->checkpoints.items[i];
        if (checkpoint->older_call_count == places->nodes.count)
            continue;
        TC_TRY(take_older_calls(self, later, checkpoint->older_call_count, places,
                                &checkpoint->ended, steps, err));
        checkpoint->wait = tc_stack_top(&self->stack)->wait;
    }
    TC_TRY(take_older_calls(self, later, history->older_calls.count, places, &later->ended, steps,
                            err));
    self->just_entered =
        later->just_entered && (self->just_entered || later->stack.frames.count > 1);
    return TC_OK;
}

/* The older calls come outermost first. */
static enum tc_status place_node(void *context, struct tc_trie *into, struct tc_node *parent,
                                 const struct tc_node *from, struct tc_node **place,
                                 struct tc_error *err) {
    struct places *places = context;
    if (from->function != TC_OLDER_CALL)
        return tc_place_alike(NULL, into, parent, from, place, err);
    *place = places->nodes.items[--places->nodes.count];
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
    struct places places = {0};
    enum tc_status status = take_unmatched_exits(replay, later, &places, steps, err);
    if (status == TC_OK)
        status = tc_trie_merge_placed(replay->trie, tc_stack_top(&replay->stack)->node, later->trie,
                                      place_node, &places, err);
    free(places.nodes.items);
    TC_TRY(status);
    replay->now_ticks = later->now_ticks;
    replay->event_count += later->event_count;
    replay->batch_count += later->batch_count;
    replay->byte_count += later->byte_count;
    replay->ended = later->ended;
    tc_repairs_add(&replay->repairs, &later->repairs);
    TC_TRY(reopen_calls(replay, later, err));
    return append_history(&replay->history, &later->history, err);
}

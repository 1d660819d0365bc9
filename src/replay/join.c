/* Joins the replays of two parts of a thread, cut at the bar:
 *
 *     +main +a +b | +c -c -b -a +d
 *
 * The later part takes -b and -a as rule 4 does, so its trie has a;b;c and d, but it leaves the two
 * calls to us. We take those exits, which brings the stack down to main; merge the trie in under
 * main; and open d again.
 */
#include "replay/replay.h"
#include "trie/trie.h"

bool tc_replay_can_join(const struct tc_replay *replay, const struct tc_replay *later) {
    if (later->needs_context || !replay->in_stretch || replay->event_count == 0 ||
        later->event_count == 0 || later->stretch_start_ticks < replay->now_ticks ||
        later->stretch_start_ticks - replay->now_ticks > TC_WILD_TICKS)
        return false;
    const struct tc_frame *top = tc_stack_top(&replay->stack);
    /* By its node, so that a call which a detail sets apart is no match: the later part has its
     * callees under the bare function. */
    for (size_t i = 0; i < tc_min(later->notes.older_calls.count, replay->stack.frames.count - 1);
         i++)
        if ((top - i)->node->function != later->notes.older_calls.items[i].function)
            return false;
    return true;
}

static enum tc_status take_unmatched_exits(struct tc_replay *self, const struct tc_replay *later,
                                           struct tc_steps *steps, struct tc_error *err) {
    for (size_t i = 0; i < later->notes.older_calls.count; i++) {
        const struct tc_older_call *call = &later->notes.older_calls.items[i];
        const struct tc_event exit = {
            .ticks = call->end_ticks, .function = call->function, .kind = call->exit_kind};
        self->just_entered &= call->is_first_event;
        TC_TRY(tc_replay_event(self, steps, &exit, NULL, err));
    }
    self->just_entered =
        later->just_entered && (self->just_entered || later->stack.frames.count > 1);
    return TC_OK;
}

static enum tc_status reopen_calls(struct tc_replay *self, const struct tc_replay *later,
                                   struct tc_error *err) {
    const uint32_t first_ending = (uint32_t)self->notes.endings.count;
    for (size_t i = 0; i < later->notes.endings.count; i++)
        TC_TRY(TC_PUSH(&self->notes.endings, later->notes.endings.items[i], err));
    for (size_t i = 1; i < later->stack.frames.count; i++) {
        struct tc_frame frame = later->stack.frames.items[i];
        frame.mark += first_ending;
        TC_TRY(tc_trie_child(self->trie, tc_stack_top(&self->stack)->node, frame.node->function,
                             &frame.node, err));
        frame.hash = frame.node->hash;
        TC_TRY(TC_PUSH(&self->stack.frames, frame, err));
    }
    if (self->plan.takes_notes)
        self->carried = self->stack.frames.count;
    return TC_OK;
}

enum tc_status tc_replay_join(struct tc_replay *replay, const struct tc_replay *later,
                              struct tc_steps *steps, struct tc_error *err) {
    TC_TRY(tc_replay_make_room(replay, steps, later->notes.older_calls.count, err));
    TC_TRY(take_unmatched_exits(replay, later, steps, err));
    TC_TRY(tc_trie_merge_placed(replay->trie, tc_stack_top(&replay->stack)->node, later->trie,
                                tc_place_alike, NULL, err));
    replay->now_ticks = later->now_ticks;
    replay->event_count += later->event_count;
    replay->next_event += later->next_event - later->plan.first_event;
    tc_repairs_add(&replay->repairs, &later->repairs);
    TC_TRY(tc_exit_reader_seek(&replay->missing_exits, replay->next_event, err));
    return reopen_calls(replay, later, err);
}

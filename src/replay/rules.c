#include "replay/rules.h"

#include "base/bounds.h"
#include "replay/set_back.h"
#include "trie/trie.h"

static enum tc_status fail_as_too_deep(struct tc_error *err) {
    return TC_FAIL(err, TC_LIMIT, "a thread has more than %d calls open at once", TC_MAX_DEPTH);
}

enum tc_status tc_replay_make_room(struct tc_replay *self, struct tc_steps *steps, size_t events,
                                   struct tc_error *err) {
    if (self->stack.frames.count > TC_MAX_DEPTH)
        return fail_as_too_deep(err);
    TC_TRY(TC_RESERVE(&self->stack.frames, events, err));
    return TC_RESERVE(&steps->list, self->stack.frames.count + 2 * events, err);
}

static uint64_t now_ns(const struct tc_replay *self) {
    return tc_clock_ns(&self->plan.clock, self->now_ticks);
}

static struct tc_step *last_step(const struct tc_steps *steps) {
    return &steps->list.items[steps->list.count - 1];
}

enum tc_status tc_replay_begin_call(struct tc_replay *self, struct tc_steps *steps,
                                    uint32_t function, const char *detail, uint64_t ns,
                                    struct tc_error *err) {
    uint32_t key = function;
    if (detail != NULL && self->plan.details != NULL)
        TC_TRY(tc_details_key(self->plan.details, function, detail, &key, err));
    struct tc_node *node;
    TC_TRY(tc_trie_child(self->trie, tc_stack_top(&self->stack)->node, key, &node, err));
    self->stack.frames.count++;
    struct tc_step *first = steps->list.items;
    const struct tc_step *next =
        tc_put_begin(first, first + steps->list.count, self->plan.yield, tc_stack_top(&self->stack),
                     node, function, node->hash, ns);
    steps->list.count = (size_t)(next - first);
    self->just_entered = true;
    if (detail == NULL || self->plan.yield != TC_YIELD_STEPS)
        return TC_OK;
    last_step(steps)->has_detail = true;
    last_step(steps)->extra = (uint32_t)steps->details.count;
    return TC_PUSH(&steps->details, detail, err);
}

enum tc_status tc_replay_add_argument(struct tc_replay *self, struct tc_steps *steps,
                                      uint64_t value, struct tc_error *err) {
    if (self->plan.yield != TC_YIELD_STEPS || steps->list.count == 0)
        return TC_OK;
    if (last_step(steps)->argument_count++ == 0)
        last_step(steps)->extra = (uint32_t)steps->arguments.count;
    return TC_PUSH(&steps->arguments, value, err);
}

static enum tc_status take_entry(struct tc_replay *self, struct tc_steps *steps,
                                 const struct tc_event *entry, struct tc_error *err) {
    const char *detail = entry->kind == TC_EVENT_ENTER_WITH_DETAIL
                             ? self->batch->instants.items[tc_event_text(entry)].data
                             : NULL;
    TC_TRY(tc_replay_begin_call(self, steps, entry->function, detail, now_ns(self), err));
    if (entry->kind != TC_EVENT_ENTER)
        tc_stack_top(&self->stack)->entry = (uint32_t)(entry - self->batch->events + 1) & 0xffffff;
    return TC_OK;
}

/* Of the innermost call, which has outlasted a batch. Only a checkpoint has use for its extras. */
static void write_ending(struct tc_replay *self, struct tc_ending ending) {
    struct tc_history *history = &self->history;
    const uint32_t index = tc_stack_top(&self->stack)->mark;
    history->endings.items[index] = ending;
    if (self->stack.frames.count <= self->checkpointed) {
        self->checkpointed--;
        self->ended++;
    } else if (history->extras.count > 0 &&
               history->extras.items[history->extras.count - 1].ending == index) {
        free(history->extras.items[--history->extras.count].data);
    }
}

static void end_call(struct tc_replay *self, struct tc_steps *steps, bool partial) {
    const struct tc_frame *frame = tc_stack_top(&self->stack);
    const uint64_t ns = now_ns(self);
    const bool was_carried = self->stack.frames.count <= self->carried;
    partial |= tc_replay_ends_call_across_step(self);
    tc_put_end(&steps->list.items[steps->list.count++], frame, ns, partial, self->just_entered);
    if (self->plan.yield == TC_YIELD_STEPS && !was_carried)
        tc_complete_begin(&steps->list.items[frame->mark], ns, partial);
    if (tc_replay_resolves(self) && was_carried)
        write_ending(self, (struct tc_ending){ns & TC_MAX_TIME_NS, partial});
    tc_stack_pop(&self->stack);
    self->carried -= was_carried;
    self->just_entered = false;
}

static enum tc_status add_older_call(struct tc_replay *self, const struct tc_event *exit,
                                     enum tc_jump jump, struct tc_error *err) {
    const struct tc_older_call call = {self->now_ticks,
                                       exit->function,
                                       tc_event_is_exit(exit) ? TC_EVENT_EXIT : exit->kind & 15U,
                                       jump & 3U,
                                       self->stretch & 0x1ffffff,
                                       self->just_entered};
    TC_TRY(tc_trie_reroot(self->trie, self->plan.is_later_shard ? TC_OLDER_CALL : exit->function,
                          err));
    struct tc_frame *root = self->stack.frames.items;
    root->node = self->trie->root;
    root->hash = root->node->hash;
    return TC_PUSH(&self->history.older_calls, call, err);
}

/* An exit with nothing open, which ends its call even if it jumps. A replay with a history began
 * the call with the stretch. One that resolves finds out only now, and puts the call above all that
 * its trie holds; a later shard leaves the call itself to the join. */
static enum tc_status end_older_call(struct tc_replay *self, struct tc_steps *steps,
                                     const struct tc_event *exit, enum tc_jump jump,
                                     struct tc_error *err) {
    if (!tc_replay_resolves(self)) {
        if (self->stack.base == 1)
            return TC_FAIL_CHANGED(err);
        end_call(self, steps, true);
        return TC_OK;
    }
    const size_t earlier = self->history.older_calls.count;
    if (earlier >= TC_MAX_DEPTH &&
        self->history.older_calls.items[earlier - TC_MAX_DEPTH].stretch == self->stretch) {
        self->needs_context = self->plan.is_later_shard;
        return self->needs_context ? TC_OK : fail_as_too_deep(err);
    }
    struct tc_frame *root = tc_stack_top(&self->stack);
    if (self->plan.is_later_shard) {
        tc_stack_wait(&self->stack, jump != TC_JUMP_NONE ? TC_JUMP_NESTS : TC_JUMP_NONE);
    } else {
        self->repairs.counts[TC_REPAIR_MISSING_ENTRY]++;
        root->start_ns = tc_clock_ns(&self->plan.clock, self->stretch_start_ticks);
        tc_put_end(&steps->list.items[steps->list.count++], root, now_ns(self), true,
                   self->just_entered);
        self->ended++;
    }
    TC_TRY(add_older_call(self, exit, jump, err));
    self->just_entered = false;
    return TC_OK;
}

enum tc_status tc_replay_end_waiting(struct tc_replay *self, struct tc_steps *steps, bool partial,
                                     struct tc_error *err) {
    while (self->stack.frames.count > 1 && tc_stack_top(&self->stack)->wait)
        end_call(self, steps, partial);
    if (!tc_stack_top(&self->stack)->wait)
        return TC_OK;
    tc_stack_wait(&self->stack, TC_JUMP_NONE);
    const struct tc_event end = {.kind = partial ? TC_EVENT_INFERRED_EXIT : TC_EVENT_EXIT};
    return add_older_call(self, &end, TC_JUMP_NONE, err);
}

/* The frame that waits for the innermost after a TC_JUMP_DISPATCHES, or NULL. */
static const struct tc_frame *find_dispatcher(struct tc_replay *self) {
    for (const struct tc_frame *frame = tc_stack_top(&self->stack) - 1; frame->wait; frame--) {
        if (frame->wait == TC_JUMP_DISPATCHES)
            return frame;
        if (frame == self->stack.frames.items) {
            self->needs_context = true;
            break;
        }
    }
    return NULL;
}

/* The innermost call's own exit. */
static enum tc_status leave_call(struct tc_replay *self, struct tc_steps *steps, enum tc_jump jump,
                                 struct tc_error *err) {
    const struct tc_frame *dispatcher = jump == TC_JUMP_DISPATCHES ? find_dispatcher(self) : NULL;
    if (dispatcher != NULL) {
        while (tc_stack_top(&self->stack) > dispatcher)
            end_call(self, steps, false);
    } else if (jump == TC_JUMP_NESTS || jump == TC_JUMP_DISPATCHES) {
        tc_stack_wait(&self->stack, jump);
        self->just_entered = false;
    } else {
        end_call(self, steps, false);
    }
    return jump == TC_JUMP_NONE ? tc_replay_end_waiting(self, steps, false, err) : TC_OK;
}

static enum tc_status take_exit(struct tc_replay *self, struct tc_steps *steps,
                                const struct tc_event *exit, struct tc_error *err) {
    uint64_t *repairs = self->repairs.counts;
    const enum tc_jump jump = tc_event_jump(exit);
    repairs[TC_REPAIR_TAIL_EXIT] += exit->kind == TC_EVENT_TAIL_EXIT;
    /* Calls still wait here only if this exit comes in place of their callee. */
    TC_TRY(tc_replay_end_waiting(self, steps, false, err));
    if (self->stack.frames.count == self->stack.base)
        return end_older_call(self, steps, exit, jump, err);
    if (!tc_event_is_exit(exit)) { /* a guess, which is always of the innermost call */
        repairs[exit->kind == TC_EVENT_SKIPPED_EXIT ? TC_REPAIR_SKIPPED_FRAME
                                                    : TC_REPAIR_INFERRED_END]++;
        end_call(self, steps, true);
        return tc_replay_end_waiting(self, steps, true, err);
    }
    bool is_open;
    TC_TRY(tc_stack_holds(&self->stack, exit->function, &is_open, err));
    if (!is_open) {
        repairs[TC_REPAIR_STRAY_EXIT]++;
        self->needs_context |= self->plan.is_later_shard;
        return TC_OK;
    }
    self->has_doubt |= tc_stack_skips_in_doubt(&self->stack, exit->function, self->just_entered);
    while (!tc_frame_matches(tc_stack_top(&self->stack), exit->function)) {
        repairs[TC_REPAIR_SKIPPED_FRAME] += !tc_stack_top(&self->stack)->wait;
        end_call(self, steps, true);
    }
    return leave_call(self, steps, jump, err);
}

static void advance_time(struct tc_replay *self, const struct tc_event *event,
                         const struct tc_event *next) {
    const struct tc_clock *clock = &self->plan.clock;
    if (tc_event_is_supplied(event) && !tc_is_plain_step(clock, self->now_ticks, event->ticks))
        return; /* the event that it has its time from is judged in its turn */
    const enum tc_time_verdict verdict = tc_judge_time(clock, self->now_ticks, event->ticks, next);
    if (verdict == TC_TIME_SOUND)
        self->now_ticks = event->ticks;
    else
        self->repairs.counts[verdict == TC_TIME_STEPS_BACK ? TC_REPAIR_TIME_STEPPED_BACK
                                                           : TC_REPAIR_DAMAGE]++;
}

enum tc_status tc_replay_event(struct tc_replay *self, struct tc_steps *steps,
                               const struct tc_event *event, const struct tc_event *next,
                               struct tc_error *err) {
    self->event_count -= event->kind == TC_EVENT_ARGUMENT || event->kind == TC_EVENT_LAST_SEEN;
    if (event->kind == TC_EVENT_ARGUMENT)
        return tc_replay_add_argument(self, steps, event->value, err);
    advance_time(self, event, next);
    switch (event->kind) {
    case TC_EVENT_ENTER:
    case TC_EVENT_ENTER_WITH_ARGUMENTS:
    case TC_EVENT_ENTER_WITH_DETAIL:
        return take_entry(self, steps, event, err);
    case TC_EVENT_INSTANT:
        if (self->plan.yield == TC_YIELD_STEPS)
            steps->list.items[steps->list.count++] =
                (struct tc_step){.node = tc_stack_top(&self->stack)->node,
                                 .start_ns = now_ns(self),
                                 .extra = event->instant,
                                 .kind = TC_STEP_INSTANT};
        return TC_OK;
    case TC_EVENT_LAST_SEEN:
        return TC_OK;
    default:
        return take_exit(self, steps, event, err);
    }
}

static enum tc_status begin_older_calls(struct tc_replay *self, struct tc_steps *steps,
                                        struct tc_error *err) {
    const struct tc_older_call *calls = self->plan.history->older_calls.items;
    const size_t first = self->older_calls_read;
    while (self->older_calls_read < self->plan.history->older_calls.count &&
           calls[self->older_calls_read].stretch == self->stretch)
        self->older_calls_read++;
    TC_TRY(tc_replay_make_room(self, steps, self->older_calls_read - first, err));
    for (size_t i = self->older_calls_read; i-- > first;) {
        TC_TRY(tc_replay_begin_call(self, steps, calls[i].function, NULL, now_ns(self), err));
        if (self->plan.yield == TC_YIELD_STEPS)
            tc_complete_begin(last_step(steps), tc_clock_ns(&self->plan.clock, calls[i].end_ticks),
                              true);
    }
    self->carried = self->stack.base = self->stack.counted = self->stack.frames.count;
    return TC_OK;
}

enum tc_status tc_replay_begin_stretch(struct tc_replay *self, struct tc_steps *steps,
                                       struct tc_error *err) {
    tc_trie_destroy(self->trie);
    self->trie = NULL;
    TC_TRY(tc_trie_create(self->plan.payload, &self->trie, err));
    TC_TRY(tc_stack_reset(&self->stack, self->trie->root, err));
    if (self->plan.is_later_shard && self->plan.follows_jumps)
        tc_stack_wait(&self->stack, TC_JUMP_NESTS);
    self->stretch_start_ticks = self->now_ticks;
    self->in_stretch = self->just_entered = true;
    self->carried = self->checkpointed = 1;
    return tc_replay_resolves(self) ? TC_OK : begin_older_calls(self, steps, err);
}

enum tc_status tc_replay_end_stretch(struct tc_replay *self, struct tc_steps *steps,
                                     struct tc_error *err) {
    TC_TRY(tc_replay_make_room(self, steps, 0, err));
    self->repairs.counts[TC_REPAIR_OPEN_AT_END] += self->stack.frames.count - 1;
    while (self->stack.frames.count > 1)
        end_call(self, steps, true);
    self->stretch++;
    self->in_stretch = false;
    return TC_OK;
}

#include "replay/replay.h"

#include "base/bounds.h"
#include "replay/fast_path.h"
#include "trie/trie.h"

enum tc_status tc_replay_create(const struct tc_replay_plan *plan, struct tc_replay **replay,
                                struct tc_error *err) {
    struct tc_replay *self = malloc(sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    *self = (struct tc_replay){.plan = *plan,
                               .now_ticks = plan->clock.origin_ticks,
                               .next_event = plan->first_event,
                               .missing_exits.spill = plan->missing_exits};
    const enum tc_status status = tc_exit_reader_seek(&self->missing_exits, plan->first_event, err);
    if (status == TC_OK)
        *replay = self;
    else
        tc_replay_destroy(self);
    return status;
}

void tc_replay_destroy(struct tc_replay *replay) {
    if (replay == NULL)
        return;
    tc_trie_destroy(replay->trie);
    tc_lookahead_deinit(&replay->notes);
    tc_stack_deinit(&replay->stack);
    free(replay->missing_exits.block.items);
    free(replay);
}

static enum tc_status fail_as_too_deep(struct tc_error *err) {
    return TC_FAIL(err, TC_LIMIT, "a thread has more than %d calls open at once", TC_MAX_DEPTH);
}

static uint64_t now_ns(const struct tc_replay *self) {
    return tc_clock_ns(&self->plan.clock, self->now_ticks);
}

/* `key` is that of the call's node: the function, unless a detail sets the call apart. */
static enum tc_status begin_call(struct tc_replay *self, struct tc_steps *steps, uint32_t function,
                                 uint32_t key, struct tc_error *err) {
    struct tc_node *node;
    TC_TRY(tc_trie_child(self->trie, tc_stack_top(&self->stack)->node, key, &node, err));
    self->stack.frames.count++;
    struct tc_step *first = steps->list.items;
    const struct tc_step *next =
        tc_put_begin(first, first + steps->list.count, tc_pass_of(self), tc_stack_top(&self->stack),
                     node, function, node->hash, now_ns(self));
    steps->list.count = (size_t)(next - first);

    self->just_entered = true;
    return TC_OK;
}

static enum tc_status begin_detailed_call(struct tc_replay *self, struct tc_steps *steps,
                                          const struct tc_event *entry, struct tc_error *err) {
    const char *detail = self->texts[tc_event_text(entry)].data;
    uint32_t key = entry->function;
    if (self->plan.details != NULL)
        TC_TRY(tc_details_key(self->plan.details, entry->function, detail, &key, err));
    TC_TRY(begin_call(self, steps, entry->function, key, err));
    if (tc_pass_of(self) != TC_PASS_TIMELINE)
        return TC_OK;
    struct tc_step *begin = &steps->list.items[steps->list.count - 1];
    begin->has_detail = true;
    begin->extra = (uint32_t)steps->details.count;
    return TC_PUSH(&steps->details, detail, err);
}

static void end_call(struct tc_replay *self, struct tc_steps *steps, bool partial) {
    const struct tc_frame *frame = tc_stack_top(&self->stack);
    const uint64_t ns = now_ns(self);
    const bool was_carried = self->stack.frames.count <= self->carried;
    tc_put_end(&steps->list.items[steps->list.count++], frame, ns, partial, self->just_entered);
    if (tc_pass_of(self) == TC_PASS_TIMELINE && !was_carried)
        tc_complete_begin(&steps->list.items[frame->mark], ns, partial);
    if (self->plan.takes_notes && was_carried)
        self->notes.endings.items[frame->mark] = (struct tc_ending){ns & TC_MAX_TIME_NS, partial};
    tc_stack_pop(&self->stack);
    self->carried -= was_carried;
    self->just_entered = false;
}

/* Rule 4. A survey finds out now, and puts the call above all that the trie holds; a timeline began
 * it with the stretch. A later part leaves the call itself to tc_replay_join. */
static enum tc_status end_older_call(struct tc_replay *self, struct tc_steps *steps,
                                     uint32_t function, enum tc_event_kind exit_kind,
                                     struct tc_error *err) {
    if (tc_pass_of(self) == TC_PASS_TIMELINE) {
        if (self->stack.base == 1)
            return TC_FAIL_CHANGED(err);
        end_call(self, steps, true);
        return TC_OK;
    }
    const size_t earlier = self->notes.older_calls.count;
    if (earlier >= TC_MAX_DEPTH &&
        self->notes.older_calls.items[earlier - TC_MAX_DEPTH].stretch == self->stretch)
        return fail_as_too_deep(err);
    const struct tc_older_call call = {self->now_ticks, function, exit_kind & 7,
                                       self->stretch & 0xfffffff, self->just_entered};
    struct tc_frame *root = tc_stack_top(&self->stack);
    TC_TRY(tc_trie_reroot(self->trie, function, err));
    if (!self->plan.is_later_part) {
        self->repairs.counts[TC_REPAIR_MISSING_ENTRY]++;
        root->start_ns = tc_clock_ns(&self->plan.clock, self->stretch_start_ticks);
        tc_put_end(&steps->list.items[steps->list.count++], root, now_ns(self), true,
                   self->just_entered);
    }
    root->node = self->trie->root;
    root->hash = root->node->hash;
    self->just_entered = false;
    return TC_PUSH(&self->notes.older_calls, call, err);
}

static enum tc_status take_exit(struct tc_replay *self, struct tc_steps *steps, uint32_t function,
                                struct tc_error *err) {
    if (self->stack.frames.count == self->stack.base)
        return end_older_call(self, steps, function, TC_EVENT_EXIT, err);
    bool is_open;
    TC_TRY(tc_stack_holds(&self->stack, function, &is_open, err));
    if (!is_open) { /* rule 5 */
        self->repairs.counts[TC_REPAIR_STRAY_EXIT]++;
        self->needs_context |= self->plan.is_later_part;
        return TC_OK;
    }
    self->has_doubt |= tc_stack_skips_in_doubt(&self->stack, function, self->just_entered);
    while (tc_stack_top(&self->stack)->function != function) { /* rule 3 */
        self->repairs.counts[TC_REPAIR_SKIPPED_FRAME]++;
        end_call(self, steps, true);
    }
    end_call(self, steps, false);
    return TC_OK;
}

/* Rule 7, and rule 3 where that has looked. */
static enum tc_status take_missing_exit(struct tc_replay *self, struct tc_steps *steps,
                                        const struct tc_event *exit, struct tc_error *err) {
    if (self->stack.frames.count == self->stack.base)
        return end_older_call(self, steps, exit->function, exit->kind, err);
    self->repairs.counts[exit->kind == TC_EVENT_INFERRED_EXIT ? TC_REPAIR_INFERRED_END
                                                              : TC_REPAIR_SKIPPED_FRAME]++;
    end_call(self, steps, true);
    return TC_OK;
}

static enum tc_status take_argument(struct tc_replay *self, struct tc_steps *steps, uint64_t value,
                                    struct tc_error *err) {
    self->event_count--;
    if (tc_pass_of(self) == TC_PASS_SURVEY || steps->list.count == 0)
        return TC_OK;
    struct tc_step *begin = &steps->list.items[steps->list.count - 1];
    if (begin->argument_count++ == 0)
        begin->extra = (uint32_t)steps->arguments.count;
    return TC_PUSH(&steps->arguments, value, err);
}

static void take_instant(struct tc_replay *self, struct tc_steps *steps, uint32_t instant) {
    if (tc_pass_of(self) == TC_PASS_TIMELINE)
        steps->list.items[steps->list.count++] =
            (struct tc_step){.node = tc_stack_top(&self->stack)->node,
                             .start_ns = now_ns(self),
                             .extra = instant,
                             .kind = TC_STEP_INSTANT};
}

/* The first event after this one that has a time, or NULL. */
static const struct tc_event *next_timed(const struct tc_event *event,
                                         const struct tc_batch *batch) {
    for (event++; event < batch->events + batch->count; event++)
        if (event->kind != TC_EVENT_ARGUMENT)
            return event;
    return batch->has_sequel ? &batch->sequel : NULL;
}

/* A time that damage has put far ahead would swallow the rest of the thread. `next` is the event
 * after, where that is known. */
static bool is_wild(const struct tc_replay *self, uint64_t ticks, const struct tc_event *next) {
    return ticks > self->plan.clock.last_ticks ||
           (next != NULL && next->ticks >= self->now_ticks && next->ticks < ticks &&
            ticks - next->ticks > TC_WILD_TICKS);
}

/* Rule 2. */
static void advance_time(struct tc_replay *self, uint64_t ticks, const struct tc_event *next) {
    const uint64_t now = self->now_ticks;
    if (is_wild(self, ticks, next) || (ticks < now && now - ticks > now / 2 + TC_WILD_TICKS))
        self->repairs.counts[TC_REPAIR_DAMAGE]++;
    else if (ticks < now)
        self->repairs.counts[TC_REPAIR_TIME_STEPPED_BACK]++;
    else
        self->now_ticks = ticks;
}

enum tc_status tc_replay_event(struct tc_replay *self, struct tc_steps *steps,
                               const struct tc_event *event, const struct tc_event *next,
                               struct tc_error *err) {
    if (event->kind == TC_EVENT_ARGUMENT)
        return take_argument(self, steps, event->value, err);
    advance_time(self, event->ticks, next);
    self->repairs.counts[TC_REPAIR_TAIL_EXIT] += event->kind == TC_EVENT_TAIL_EXIT; /* rule 1 */
    if (tc_event_is_exit(event))
        return take_exit(self, steps, event->function, err);
    if (event->kind == TC_EVENT_LAST_SEEN) {
        self->event_count--;
        return TC_OK;
    }
    if (event->kind == TC_EVENT_ENTER_WITH_DETAIL)
        return begin_detailed_call(self, steps, event, err);
    if (event->kind > TC_EVENT_INSTANT)
        return take_missing_exit(self, steps, event, err);
    if (event->kind != TC_EVENT_INSTANT)
        return begin_call(self, steps, event->function, event->function, err);
    take_instant(self, steps, event->instant);
    return TC_OK;
}

/* Sees to the calls that this batch began and left open. */
static enum tc_status carry_open_calls(struct tc_replay *self, struct tc_steps *steps,
                                       struct tc_error *err) {
    const struct tc_lookahead *lookahead = self->plan.lookahead;
    if (lookahead == NULL && !self->plan.takes_notes)
        return TC_OK;
    for (; self->carried < self->stack.frames.count; self->carried++) {
        struct tc_frame *frame = &self->stack.frames.items[self->carried];
        if (lookahead == NULL) {
            frame->mark = (uint32_t)self->notes.endings.count;
            TC_TRY(TC_PUSH(&self->notes.endings, (struct tc_ending){0}, err));
        } else if (self->endings_read < lookahead->endings.count) {
            const struct tc_ending ending = lookahead->endings.items[self->endings_read++];
            tc_complete_begin(&steps->list.items[frame->mark], ending.end_ns, ending.partial);
        } else {
            return TC_FAIL_CHANGED(err);
        }
    }
    return TC_OK;
}

enum tc_status tc_replay_make_room(struct tc_replay *self, struct tc_steps *steps, size_t events,
                                   struct tc_error *err) {
    if (self->stack.frames.count > TC_MAX_DEPTH)
        return fail_as_too_deep(err);
    TC_TRY(TC_RESERVE(&self->stack.frames, events, err));
    return TC_RESERVE(&steps->list, self->stack.frames.count + 2 * events, err);
}

static enum tc_status begin_older_calls(struct tc_replay *self, struct tc_steps *steps,
                                        struct tc_error *err) {
    const struct tc_older_call *calls = self->plan.lookahead->older_calls.items;
    const size_t first = self->older_calls_read;
    while (self->older_calls_read < self->plan.lookahead->older_calls.count &&
           calls[self->older_calls_read].stretch == self->stretch)
        self->older_calls_read++;
    TC_TRY(tc_replay_make_room(self, steps, self->older_calls_read - first, err));
    for (size_t i = self->older_calls_read; i-- > first;) {
        TC_TRY(begin_call(self, steps, calls[i].function, calls[i].function, err));
        tc_complete_begin(&steps->list.items[steps->list.count - 1],
                          tc_clock_ns(&self->plan.clock, calls[i].end_ticks), true);
    }
    self->carried = self->stack.base = self->stack.counted = self->stack.frames.count;
    return TC_OK;
}

static enum tc_status begin_stretch(struct tc_replay *self, const struct tc_batch *batch,
                                    struct tc_steps *steps, struct tc_error *err) {
    tc_trie_destroy(self->trie);
    self->trie = NULL;
    TC_TRY(tc_trie_create(self->plan.payload, &self->trie, err));
    TC_TRY(tc_stack_reset(&self->stack, self->trie->root, err));
    const bool starts_thread = self->stretch == 0 && !self->plan.is_later_part;
    uint64_t ticks = self->plan.first_ticks;
    if (!starts_thread && batch->count > 0) {
        const struct tc_event *next = next_timed(batch->events, batch);
        const bool starts_wild = next != NULL && is_wild(self, batch->events->ticks, next);
        ticks = starts_wild ? next->ticks : batch->events->ticks;
        self->needs_context |= starts_wild && self->plan.is_later_part;
    }
    if (!is_wild(self, ticks, NULL))
        self->now_ticks = tc_max(self->now_ticks, ticks);
    self->stretch_start_ticks = self->now_ticks;
    self->just_entered = true;
    self->carried = 1;
    self->in_stretch = true;
    return tc_pass_of(self) == TC_PASS_TIMELINE ? begin_older_calls(self, steps, err) : TC_OK;
}

static enum tc_status take_events(struct tc_replay *self, struct tc_steps *steps,
                                  const struct tc_batch *batch, const struct tc_event *event,
                                  const struct tc_event *end, struct tc_error *err) {
    for (; (event = tc_replay_usual_events(self, steps, event, end)) < end; event++)
        TC_TRY(tc_replay_event(self, steps, event, next_timed(event, batch), err));
    return TC_OK;
}

/* A skipped frame lasts until its caller's work resumes, so the unwinder's time is its own. */
static struct tc_event exit_before(const struct tc_replay *self, const struct tc_missing_exit *exit,
                                   const struct tc_event *resumed) {
    const bool is_sound = resumed->ticks - self->now_ticks < TC_WILD_TICKS &&
                          resumed->ticks <= self->plan.clock.last_ticks;
    return (struct tc_event){.ticks = is_sound ? resumed->ticks : self->now_ticks,
                             .function = exit->function,
                             .kind = (uint8_t)exit->kind};
}

enum tc_status tc_replay_batch(struct tc_replay *self, const struct tc_batch *batch,
                               struct tc_steps *steps, struct tc_error *err) {
    if (!self->in_stretch)
        TC_TRY(begin_stretch(self, batch, steps, err));
    TC_TRY(tc_replay_make_room(self, steps, batch->count, err));
    self->event_count += batch->count;
    self->texts = batch->instants.items;
    const struct tc_event *event = batch->events;
    const struct tc_event *end = event + batch->count;
    for (;;) {
        const struct tc_missing_exit *missing;
        TC_TRY(tc_exit_reader_next(&self->missing_exits, self->next_event + batch->count, &missing,
                                   err));
        if (missing == NULL)
            break;
        const struct tc_event *resumed = batch->events + (missing->event - self->next_event);
        if (event < resumed)
            TC_TRY(take_events(self, steps, batch, event, resumed, err));
        event = resumed;
        const struct tc_event exit = exit_before(self, missing, resumed);
        TC_TRY(tc_replay_event(self, steps, &exit, NULL, err));
    }
    TC_TRY(take_events(self, steps, batch, event, end, err));
    self->next_event += batch->count;
    return carry_open_calls(self, steps, err);
}

/* Rule 6. */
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

#include "replay/checkpoints.h"

#include "base/bounds.h"
#include "replay/rules.h"

static enum tc_status keep_extras(struct tc_replay *self, const struct tc_frame *frame,
                                  struct tc_error *err) {
    const struct tc_batch *batch = self->batch;
    const struct tc_event *entry = &batch->events[frame->entry - 1];
    uint64_t arguments[TC_MAX_ARGUMENTS];
    uint32_t count = 0;
    for (; count < TC_MAX_ARGUMENTS && frame->entry + count < batch->count &&
           entry[1 + count].kind == TC_EVENT_ARGUMENT;
         count++)
        arguments[count] = entry[1 + count].value;
    if (count == 0 && entry->kind != TC_EVENT_ENTER_WITH_DETAIL)
        return TC_OK;
    const void *source =
        count > 0 ? (const void *)arguments : batch->instants.items[tc_event_text(entry)].data;
    const size_t size = count > 0 ? count * sizeof *arguments : strlen(source) + 1;
    TC_TRY(TC_RESERVE(&self->history.extras, 1, err));
    void *data = malloc(size);
    if (data == NULL)
        return TC_FAIL_NOMEM(err);
    self->history.extras.items[self->history.extras.count++] =
        (struct tc_call_extras){frame->mark, count, memcpy(data, source, size)};
    return TC_OK;
}

static void complete_begin(const struct tc_replay *self, struct tc_steps *steps,
                           const struct tc_frame *frame, size_t ending) {
    const struct tc_ending known = self->plan.history->endings.items[ending];
    tc_complete_begin(&steps->list.items[frame->mark], known.end_ns, known.partial);
}

enum tc_status tc_replay_carry_calls(struct tc_replay *self, struct tc_steps *steps,
                                     struct tc_error *err) {
    for (; self->carried < self->stack.frames.count; self->carried++) {
        struct tc_frame *frame = &self->stack.frames.items[self->carried];
        if (tc_replay_resolves(self)) {
            frame->mark = (uint32_t)self->history.endings.count;
            TC_TRY(TC_PUSH(&self->history.endings, (struct tc_ending){0}, err));
            if (frame->entry != 0)
                TC_TRY(keep_extras(self, frame, err));
        } else if (self->plan.yield == TC_YIELD_STEPS) {
            if (self->endings_read == self->plan.history->endings.count)
                return TC_FAIL_CHANGED(err);
            complete_begin(self, steps, frame, self->endings_read++);
        }
    }
    return TC_OK;
}

enum tc_status tc_replay_checkpoint(struct tc_replay *self,
                                    const struct tc_cursor_position *position, uint64_t event,
                                    struct tc_error *err) {
    struct tc_history *history = &self->history;
    const uint8_t wait =
        self->checkpointed > 1 ? self->stack.frames.items[self->checkpointed - 1].wait : 0;
    for (; self->checkpointed < self->stack.frames.count; self->checkpointed++) {
        const struct tc_frame *frame = &self->stack.frames.items[self->checkpointed];
        TC_TRY(TC_PUSH(
            &history->open_calls,
            ((struct tc_open_call){frame->start_ns, frame->function, frame->mark, frame->wait}),
            err));
    }
    const struct tc_checkpoint checkpoint = {.position = *position,
                                             .batches = self->batch_count,
                                             .bytes = self->byte_count,
                                             .event = event,
                                             .ticks = self->now_ticks,
                                             .stretch_start_ticks = self->stretch_start_ticks,
                                             .set_back = self->set_back,
                                             .ended = self->ended,
                                             .open_call_count = history->open_calls.count,
                                             .ending_count = history->endings.count,
                                             .older_call_count = history->older_calls.count,
                                             .stretch = self->stretch,
                                             .wait = wait,
                                             .in_stretch = self->in_stretch,
                                             .just_entered = self->just_entered};
    self->ended = 0;
    return TC_PUSH(&history->checkpoints, checkpoint, err);
}

static int compare_to_extras(const void *ending, const void *extras) {
    return tc_compare(*(const uint32_t *)ending, ((const struct tc_call_extras *)extras)->ending);
}

static enum tc_status reopen(struct tc_replay *self, const struct tc_open_call *call,
                             struct tc_steps *steps, struct tc_error *err) {
    const struct tc_history *history = self->plan.history;
    const struct tc_call_extras *extras =
        history->extras.count == 0
            ? NULL
            : bsearch(&call->ending, history->extras.items, history->extras.count, sizeof *extras,
                      compare_to_extras);
    const char *detail = extras != NULL && extras->argument_count == 0 ? extras->data : NULL;
    TC_TRY(tc_replay_make_room(self, steps, 1, err));
    TC_TRY(tc_replay_begin_call(self, steps, call->function, detail, call->start_ns, err));
    for (size_t i = 0; extras != NULL && i < extras->argument_count; i++)
        TC_TRY(tc_replay_add_argument(self, steps, ((const uint64_t *)extras->data)[i], err));
    if (self->plan.yield == TC_YIELD_STEPS)
        complete_begin(self, steps, tc_stack_top(&self->stack), call->ending);
    tc_stack_wait(&self->stack, call->wait);
    return TC_OK;
}

/* `open` has room for all the history's open calls. */
static enum tc_status resume(struct tc_replay *self, const struct tc_checkpoint *last,
                             struct tc_open_call *open, struct tc_steps *steps,
                             struct tc_error *err) {
    const struct tc_history *history = self->plan.history;
    size_t depth = 0;
    size_t next = 0;
    for (const struct tc_checkpoint *each = history->checkpoints.items; each <= last; each++) {
        self->older_calls_read += each->ended - tc_min(each->ended, depth);
        depth -= tc_min(each->ended, depth);
        if (each->wait && depth > 0)
            open[depth - 1].wait = each->wait;
        while (next < each->open_call_count)
            open[depth++] = history->open_calls.items[next++];
    }
    self->stretch = last->stretch;
    self->endings_read = last->ending_count;
    self->now_ticks = last->stretch_start_ticks;
    if (last->in_stretch)
        TC_TRY(tc_replay_begin_stretch(self, steps, err));
    for (size_t i = 0; i < depth; i++)
        TC_TRY(reopen(self, &open[i], steps, err));
    self->carried = self->stack.frames.count;
    self->now_ticks = last->ticks;
    self->set_back = last->set_back;
    self->just_entered = last->just_entered;
    return TC_OK;
}

enum tc_status tc_replay_resume(struct tc_replay *self, size_t checkpoints, struct tc_steps *steps,
                                struct tc_error *err) {
    if (checkpoints == 0)
        return TC_OK;
    const struct tc_checkpoint *last = &self->plan.history->checkpoints.items[checkpoints - 1];
    struct tc_open_call *open = calloc(last->open_call_count + 1, sizeof *open);
    const enum tc_status status =
        open == NULL ? TC_FAIL_NOMEM(err) : resume(self, last, open, steps, err);
    free(open);
    return status;
}

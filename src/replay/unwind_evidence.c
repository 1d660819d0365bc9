/* Goes through a thread by the plain rules. Each entry becomes an item; when a call ends cleanly,
 * its callees' items turn into habits and are dropped. What is left over is in doubt. */
#include "replay/unwind_evidence.h"

#include "read/cursor.h"
#include "replay/stack.h"

#include <string.h>

/* Frames that pile up cost the plain rule more memory than their items cost here, so they raise the
 * allowance. A long log with few throws stays in little memory. */
enum { FREE_ITEMS = 1 << 21, ITEMS_PER_FRAME = 32, MAX_ITEMS = 1 << 27 };

struct gathering {
    struct tc_evidence *evidence;
    struct tc_stack stack; /* a frame's mark is the index in `open` of its first callee */
    TC_VECTOR(struct tc_item) open;
    const struct tc_clock *clock;
    uint64_t event, now_ns;
    uint64_t skipped_frames;
};

TC_INLINE void learn(const struct gathering *self, const struct tc_frame *frame, size_t end) {
    uint32_t previous = 0;
    for (const struct tc_item *item = self->open.items + frame->mark; item < self->open.items + end;
         item++) {
        if (TC_UNLIKELY(item->kind == TC_ITEM_STRAY))
            continue;
        tc_learn_call(self->evidence, frame->function, previous, item->function);
        previous = item->function;
    }
}

/* Pops the frames above the nearest of `anchor`, which makes an episode. */
static enum tc_status close_episode(struct gathering *self, uint32_t anchor, uint16_t pause_ns,
                                    struct tc_error *err) {
    struct tc_evidence *evidence = self->evidence;
    size_t first = self->open.count;
    for (; self->stack.frames.count > 1 && tc_stack_top(&self->stack)->function != anchor;
         tc_stack_pop(&self->stack)) {
        first = tc_stack_top(&self->stack)->mark - 1;
        self->open.items[first].kind = TC_ITEM_SKIPPED;
        self->skipped_frames++;
    }
    learn(self, tc_stack_top(&self->stack), tc_min(first + 1, self->open.count));
    const size_t count = self->open.count - first;
    const struct tc_episode episode = {evidence->items.count, evidence->items.count + count, anchor,
                                       pause_ns};
    TC_TRY(TC_RESERVE(&evidence->items, count, err));
    memcpy(evidence->items.items + evidence->items.count, self->open.items + first,
           count * sizeof *self->open.items);
    evidence->items.count += count;
    return count > 0 ? TC_PUSH(&evidence->episodes, episode, err) : TC_OK;
}

static enum tc_status take_odd_exit(struct gathering *self, struct tc_item item,
                                    struct tc_error *err) {
    if (self->stack.frames.count == 1) {
        self->evidence->starts_mid_stack = true;
        learn(self, self->stack.frames.items, self->open.count);
        self->open.count = 0;
        return TC_OK;
    }
    bool is_open;
    TC_TRY(tc_stack_holds(&self->stack, item.function, &is_open, err));
    if (!is_open) {
        item.kind = TC_ITEM_STRAY;
        self->open.items[self->open.count++] = item;
        return TC_OK;
    }
    TC_TRY(close_episode(self, item.function, item.pause_ns, err));
    self->open.count = tc_stack_top(&self->stack)->mark;
    tc_stack_pop(&self->stack);
    return TC_OK;
}

static enum tc_status take_batch(struct gathering *self, const struct tc_batch *batch,
                                 struct tc_error *err) {
    struct tc_stack *stack = &self->stack;
    TC_TRY(TC_RESERVE(&stack->frames, batch->count, err));
    TC_TRY(TC_RESERVE(&self->open, batch->count, err));
    for (const struct tc_event *event = batch->events; event < batch->events + batch->count;
         event++, self->event++) {
        if (TC_UNLIKELY(event->kind >= TC_EVENT_ARGUMENT))
            continue;
        const uint64_t ns = tc_clock_ns(self->clock, event->ticks);
        const struct tc_item item = {
            self->event & ((UINT64_C(1) << 46) - 1), TC_ITEM_WHOLE,
            (uint16_t)tc_min(tc_max(ns, self->now_ns) - self->now_ns, UINT16_MAX), event->function};
        const struct tc_frame *top = tc_stack_top(stack);
        self->now_ns = ns;
        if (!tc_event_is_exit(event)) {
            self->open.items[self->open.count++] = item;
            stack->frames.items[stack->frames.count++] =
                (struct tc_frame){.function = item.function, .mark = (uint32_t)self->open.count};
        } else if (TC_LIKELY(top->function == item.function)) {
            learn(self, top, self->open.count);
            tc_learn_habit(self->evidence, tc_habit(top->function, TC_AFTER_ANY, TC_RETURNS));
            self->open.count = top->mark;
            if (TC_LIKELY(stack->frames.count > stack->counted))
                stack->frames.count--;
            else
                tc_stack_pop(stack);
        } else {
            TC_TRY(take_odd_exit(self, item, err));
        }
    }
    return TC_OK;
}

static enum tc_status gather(struct gathering *self, struct tc_cursor *cursor,
                             struct tc_batch *batch, struct tc_error *err) {
    struct tc_evidence *evidence = self->evidence;
    TC_TRY(tc_stack_reset(&self->stack, NULL, err));
    do {
        TC_TRY(tc_cursor_next(cursor, batch, TC_BATCH_EVENTS, err));
        TC_TRY(take_batch(self, batch, err));
        if (batch->gap || batch->last) {
            TC_TRY(close_episode(self, 0, 0, err));
            self->open.count = 0;
        }
        const uint64_t frames = self->skipped_frames + self->stack.frames.count;
        evidence->gave_up = self->open.count + evidence->items.count >
                            tc_min(FREE_ITEMS + ITEMS_PER_FRAME * frames, MAX_ITEMS);
    } while (!batch->last && !evidence->gave_up);
    return TC_OK;
}

enum tc_status tc_evidence_gather(struct tc_evidence *evidence, const struct tc_log *log,
                                  const struct tc_log_thread *thread, struct tc_error *err) {
    evidence->habits = calloc(((size_t)1 << TC_HABIT_BITS) / 64, sizeof *evidence->habits);
    if (evidence->habits == NULL)
        return TC_FAIL_NOMEM(err);
    struct gathering gathering = {.evidence = evidence, .clock = &log->clock};
    struct tc_cursor cursor = {0};
    struct tc_batch batch = {0};
    tc_cursor_start(&cursor, log, thread, 0, thread->segments.count);
    const enum tc_status status = gather(&gathering, &cursor, &batch, err);
    evidence->event_count = gathering.event;
    tc_cursor_deinit(&cursor);
    tc_batch_deinit(&batch);
    tc_stack_deinit(&gathering.stack);
    free(gathering.open.items);
    return status;
}

void tc_evidence_deinit(struct tc_evidence *evidence) {
    free(evidence->items.items);
    free(evidence->episodes.items);
    free(evidence->habits);
}

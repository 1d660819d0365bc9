/* Each entry becomes an item. When a call ends with no doubt inside, its callees' items go into the
 * call model and are dropped. Items and frames that pile up are shed to spill buffers. */
#include "unwind/skeleton.h"

#include "replay/stack.h"

enum {
    UNWINDER_NS = 200,         /* the least time that a throw takes */
    SHEDDING_PERIOD = 1 << 12, /* in events */
    HELD_ITEMS = 1 << 14,
    SHED_FRAMES = 1 << 14,
    SHED_BYTES = SHED_FRAMES * sizeof(struct tc_frame),
    READ_ITEMS = 1024,
    MEASURED_ITEMS = 256,
    OPEN_COUNTS = 1 << 12,
};

struct drawing {
    struct tc_skeleton *skeleton;
    struct tc_stack stack;
    struct tc_spill shed_frames; /* belong just above the stack's root, and are counted as open */
    size_t first_clean;          /* no frame from this one up has doubt inside, or a shed item */
    TC_VECTOR(struct tc_item) held;
    uint64_t shed_items; /* how many, which is the number of the first held item */
    uint64_t now;
    /* Open frames, by their function's low bits; a frame's `mark` is the count before its entry. */
    uint32_t open_counts[OPEN_COUNTS];
    bool has_facts; /* without them, `mark` is always 0 */
    bool just_entered, starts_mid_stack, has_stray;
    struct tc_cursor cursor;
    struct tc_batch batch;
};

TC_INLINE struct tc_item make_item(const struct tc_event *event, uint64_t number, uint64_t before,
                                   enum tc_item_kind kind) {
    const uint64_t pause = tc_min(tc_max(event->ticks, before) - before, UINT32_MAX);
    return (struct tc_item){number, event->function, (uint32_t)pause, kind, 1};
}

/* Takes entries, and exits of calls with no doubt inside. Returns the first other event. */
__attribute__((noinline)) static const struct tc_event *
take_fast(struct drawing *self, const struct tc_event *event, const struct tc_event *end) {
    struct tc_call_model *const model = self->skeleton->model;
    const struct tc_frame *floor =
        self->stack.frames.items + tc_max(self->first_clean, self->stack.counted);
    struct tc_frame *top = tc_stack_top(&self->stack);
    struct tc_item *const held = self->held.items;
    struct tc_item *next = held + self->held.count;
    const uint64_t shed = self->shed_items;
    uint64_t number = self->skeleton->event_count;
    uint64_t now = self->now;
    const struct tc_event *const start = event;
    for (; event < end; now = event++->ticks, number++) {
        if (event->kind == TC_EVENT_ENTER || event->kind == TC_EVENT_ENTER_WITH_ARGUMENTS) {
            top++;
            top->function = event->function;
            top->entry = top->wait = 0;
            top->item = shed + (uint64_t)(next - held);
            top->mark = self->has_facts * self->open_counts[event->function % OPEN_COUNTS]++;
            *next++ = make_item(event, number, now, TC_ITEM_ENTERS);
            continue;
        }
        if (TC_UNLIKELY(!tc_event_is_exit(event) || top < floor ||
                        top->function != event->function))
            break;
        struct tc_item *call = held + (top->item - shed);
        for (const struct tc_item *callee = call + 1; callee < next; callee += callee->span)
            tc_model_learn(model, event->function, callee->function);
        tc_model_learn(model, event->function, TC_RETURNS);
        self->open_counts[event->function % OPEN_COUNTS]--;
        if (top--->mark == 0) {
            call->kind = TC_ITEM_WHOLE;
            next = call + 1;
        } else {
            *next++ = make_item(event, number, now, TC_ITEM_EXITS);
            call->kind = TC_ITEM_RECURS;
            call->span = (uint32_t)(next - call);
        }
    }
    self->stack.frames.count = (size_t)(top - self->stack.frames.items) + 1;
    self->held.count = (size_t)(next - held);
    self->skeleton->event_count = number;
    self->now = now;
    if (event > start)
        self->just_entered = !tc_event_is_exit(&event[-1]);
    return event;
}

static enum tc_status pop_frame(struct drawing *self, struct tc_error *err) {
    struct tc_stack *stack = &self->stack;
    self->open_counts[tc_stack_top(stack)->function % OPEN_COUNTS]--;
    tc_stack_pop(stack);
    if (stack->frames.count > 1 || self->shed_frames.size == 0)
        return TC_OK;
    self->shed_frames.size -= SHED_BYTES;
    stack->counted = stack->frames.count += SHED_FRAMES;
    return tc_spill_read(&self->shed_frames, self->shed_frames.size, stack->frames.items + 1,
                         SHED_BYTES, err);
}

/* Ends the nearest frame of the exit's function. */
static enum tc_status close_call(struct drawing *self, struct tc_item exit, struct tc_error *err) {
    self->skeleton->has_doubt |=
        tc_stack_skips_in_doubt(&self->stack, exit.function, self->just_entered);
    while (tc_stack_top(&self->stack)->function != exit.function)
        TC_TRY(pop_frame(self, err));
    const uint64_t entry = tc_stack_top(&self->stack)->item;
    const uint32_t kind = tc_stack_top(&self->stack)->mark == 0 ? TC_ITEM_OPENS : TC_ITEM_RECURS;
    exit.kind = kind == TC_ITEM_OPENS ? TC_ITEM_CLOSES : TC_ITEM_EXITS;
    if (entry >= self->shed_items)
        self->held.items[entry - self->shed_items].kind = kind;
    else
        TC_TRY(tc_spill_write(&self->skeleton->items,
                              entry * sizeof exit + offsetof(struct tc_item, kind), &kind,
                              sizeof kind, err));
    self->held.items[self->held.count++] = exit;
    return pop_frame(self, err);
}

static enum tc_status take_odd_exit(struct drawing *self, const struct tc_event *event,
                                    struct tc_error *err) {
    const uint64_t number = self->skeleton->event_count;
    bool is_open;
    TC_TRY(tc_stack_holds(&self->stack, event->function, &is_open, err));
    /* A thread's true root never returns, so an outermost function that has is not the root. */
    self->starts_mid_stack |=
        self->stack.frames.count == 1 ||
        (!is_open &&
         tc_ever_calls(self->skeleton->model, self->stack.frames.items[1].function, TC_RETURNS));
    if (!is_open && self->starts_mid_stack && self->stack.frames.count > 1) {
        self->has_stray = true;
        self->skeleton->proven_events = number;
    }
    if (is_open)
        TC_TRY(close_call(self, make_item(event, number, self->now, TC_ITEM_CLOSES), err));
    else if (self->starts_mid_stack)
        self->held.items[self->held.count++] = make_item(event, number, self->now, TC_ITEM_STRAY);
    self->first_clean = self->stack.frames.count;
    self->now = event->ticks;
    self->just_entered &= !is_open && self->stack.frames.count > 1; /* a stray is ignored */
    return TC_OK;
}

static enum tc_status shed_items(struct drawing *self, struct tc_error *err) {
    const size_t count = self->held.count;
    self->shed_items += count;
    self->held.count = 0;
    self->first_clean = self->stack.frames.count;
    return tc_spill_append(&self->skeleton->items, self->held.items, count * sizeof(struct tc_item),
                           err);
}

static enum tc_status shed_frames(struct drawing *self, struct tc_error *err) {
    struct tc_stack *stack = &self->stack;
    struct tc_frame *oldest = stack->frames.items + 1;
    TC_TRY(tc_stack_count_all(stack, err));
    TC_TRY(tc_spill_append(&self->shed_frames, oldest, SHED_BYTES, err));
    self->first_clean = stack->counted = stack->frames.count -= SHED_FRAMES;
    memmove(oldest, oldest + SHED_FRAMES, (stack->frames.count - 1) * sizeof *oldest);
    return TC_OK;
}

/* With facts, even a single throw can be found among the frames that stay open. */
static enum tc_status break_off(struct drawing *self, struct tc_error *err) {
    bool has_repeat;
    TC_TRY(tc_stack_has_repeat(&self->stack, &has_repeat, err));
    self->skeleton->has_doubt |= has_repeat || (self->has_stray && self->stack.frames.count > 1) ||
                                 (self->has_facts && self->stack.frames.count > 2);
    const uint64_t open =
        self->stack.frames.count - 1 + self->shed_frames.size / sizeof(struct tc_frame);
    if (has_repeat && !self->has_stray)
        self->skeleton->piled_frames = tc_max(self->skeleton->piled_frames, open);
    TC_TRY(TC_PUSH(&self->held, ((struct tc_item){.kind = TC_ITEM_BREAK}), err));
    memset(self->open_counts, 0, sizeof self->open_counts);
    self->shed_frames.size = 0;
    self->starts_mid_stack = self->has_stray = false;
    TC_TRY(tc_stack_reset(&self->stack, NULL, err));
    return shed_items(self, err);
}

static enum tc_status take_events(struct drawing *self, const struct tc_event *event,
                                  const struct tc_event *end, struct tc_error *err) {
    TC_TRY(TC_RESERVE(&self->stack.frames, (size_t)(end - event), err));
    TC_TRY(TC_RESERVE(&self->held, (size_t)(end - event), err));
    for (; (event = take_fast(self, event, end)) < end; event++, self->skeleton->event_count++)
        if (tc_event_is_exit(event))
            TC_TRY(take_odd_exit(self, event, err));
    if (self->skeleton->event_count % SHEDDING_PERIOD != 0)
        return TC_OK;
    if (self->held.count > HELD_ITEMS)
        TC_TRY(shed_items(self, err));
    return self->stack.frames.count > 2 * (size_t)SHED_FRAMES ? shed_frames(self, err) : TC_OK;
}

/* Shedding changes the skeleton, so it goes by event count: batch sizes vary with the jobs. */
static enum tc_status take_batch(struct drawing *self, const struct tc_batch *batch,
                                 struct tc_error *err) {
    for (size_t done = 0, count; done < batch->count; done += count) {
        count = tc_min(batch->count - done,
                       SHEDDING_PERIOD - self->skeleton->event_count % SHEDDING_PERIOD);
        TC_TRY(take_events(self, batch->events + done, batch->events + done + count, err));
    }
    return batch->gap ? break_off(self, err) : TC_OK;
}

static int compare_pauses(const void *a, const void *b) {
    return tc_compare(((const struct tc_item *)a)->pause, ((const struct tc_item *)b)->pause);
}

/* Sets `long_pause` above the usual time between events, which includes the cost of logging: ten
 * times as high in basic mode as in FDR mode. */
static enum tc_status measure_pauses(struct tc_skeleton *skeleton, uint64_t hz,
                                     struct tc_error *err) {
    struct tc_item items[MEASURED_ITEMS];
    const uint64_t total = skeleton->items.size / sizeof *items;
    const size_t count = tc_min(total, MEASURED_ITEMS);
    TC_TRY(tc_spill_read(&skeleton->items, (total - count) / 2 * sizeof *items, items,
                         count * sizeof *items, err));
    qsort(items, count, sizeof *items, compare_pauses);
    const uint64_t usual = items[count / 4].pause;
    skeleton->long_pause = usual + usual / 5 + tc_max(hz / (TC_NS_PER_SECOND / UNWINDER_NS), 2);
    return TC_OK;
}

static enum tc_status draw(struct drawing *self, const struct tc_divided_thread *thread,
                           struct tc_error *err) {
    const uint64_t hz = thread->log->clock.hz != 0 ? thread->log->clock.hz : TC_NS_PER_SECOND;
    TC_TRY(tc_stack_reset(&self->stack, NULL, err));
    for (struct tc_range *range = thread->ranges; range < thread->ranges + thread->range_count;
         range++) {
        range->first_event = self->skeleton->event_count;
        tc_cursor_start(&self->cursor, thread->log, thread->events, range->first_segment,
                        range->end_segment);
        do {
            TC_TRY(tc_cursor_next(&self->cursor, &self->batch, TC_BATCH_EVENTS, err));
            TC_TRY(take_batch(self, &self->batch, err));
        } while (!self->batch.last);
    }
    TC_TRY(break_off(self, err));
    return measure_pauses(self->skeleton, hz, err);
}

enum tc_status tc_skeleton_draw(struct tc_skeleton *skeleton,
                                const struct tc_divided_thread *thread, struct tc_error *err) {
    *skeleton = (struct tc_skeleton){.model = calloc(1, sizeof *skeleton->model)};
    if (skeleton->model == NULL)
        return TC_FAIL_NOMEM(err);
    struct drawing self = {skeleton, .has_facts = thread->facts != NULL};
    const enum tc_status status = draw(&self, thread, err);
    tc_cursor_deinit(&self.cursor);
    tc_batch_deinit(&self.batch);
    tc_stack_deinit(&self.stack);
    tc_spill_deinit(&self.shed_frames);
    free(self.held.items);
    return status;
}

void tc_skeleton_deinit(struct tc_skeleton *skeleton) {
    tc_spill_deinit(&skeleton->items);
    free(skeleton->model);
}

enum tc_status tc_skeleton_read(const struct tc_skeleton *skeleton, tc_take_items_fn *take,
                                void *context, struct tc_error *err) {
    struct tc_item items[READ_ITEMS];
    for (uint64_t offset = 0; offset < skeleton->items.size; offset += sizeof items) {
        const size_t size = tc_min(sizeof items, skeleton->items.size - offset);
        TC_TRY(tc_spill_read(&skeleton->items, offset, items, size, err));
        TC_TRY(take(context, items, size / sizeof *items, err));
    }
    return TC_OK;
}

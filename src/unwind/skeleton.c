/* Each entry becomes an item. When a call ends with no doubt inside, its callees' items turn into
 * habits and are dropped. Items and frames that pile up go to spill buffers, so memory is bounded.
 */
#include "unwind/skeleton.h"

#include "replay/stack.h"
#include "trace/shards.h"

enum {
    UNWINDER_NS = 200,         /* the least that it takes */
    SHEDDING_PERIOD = 1 << 12, /* in events */
    HELD_ITEMS = 1 << 14,
    SHED_FRAMES = 1 << 14,
    SHED_BYTES = SHED_FRAMES * sizeof(struct tc_frame),
    READ_ITEMS = 1024,
    MEASURED_ITEMS = 256,
    SHORT_THREAD_EVENTS = 512,
    USUAL_EVENT_BYTES = 32, /* at most */
    LEAST_HABIT_BITS = 17,
    MOST_HABIT_BITS = 22,
};

struct drawing {
    struct tc_outline *outline;
    struct tc_stack stack;
    struct tc_spill shed_frames; /* belong just above the stack's root, and are counted as open */
    size_t first_clean;          /* no frame from this one up has doubt inside, or a shed item */
    TC_VECTOR(struct tc_item) held;
    uint64_t shed_items; /* the number of the first that is held */
    uint64_t now;

    bool just_entered, starts_mid_stack, has_stray;
    struct tc_cursor cursor;
    struct tc_batch batch;
};

TC_INLINE struct tc_item make_item(const struct tc_event *event, uint64_t number, uint64_t before,
                                   enum tc_item_kind kind) {
    const uint64_t pause = tc_min(tc_max(event->ticks, before) - before, UINT16_MAX);
    return (struct tc_item){number, event->function, (uint16_t)pause, (uint8_t)kind, 0};
}

/* Takes entries, and exits of calls with no doubt inside. Returns the first other event. */
__attribute__((noinline)) static const struct tc_event *
take_fast(struct drawing *self, const struct tc_event *event, const struct tc_event *end) {
    const struct tc_habits habits = self->outline->habits;
    const struct tc_frame *floor =
        self->stack.frames.items + tc_max(self->first_clean, self->stack.counted);
    struct tc_frame *top = tc_stack_top(&self->stack);
    struct tc_item *const held = self->held.items;
    struct tc_item *next = held + self->held.count;
    const uint64_t shed = self->shed_items;
    uint64_t number = self->outline->event_count;
    uint64_t now = self->now;
    const struct tc_event *const start = event;
    for (; event < end; now = event++->ticks, number++) {
        if (event->kind == TC_EVENT_ENTER || event->kind == TC_EVENT_ENTER_WITH_ARGUMENTS) {
            top++;
            top->function = event->function;
            top->item = shed + (uint64_t)(next - held);
            *next++ = make_item(event, number, now, TC_ITEM_SKIPPED);
            continue;
        }
        if (TC_UNLIKELY(!tc_event_is_exit(event) || top < floor ||
                        top->function != event->function))
            break;
        struct tc_item *call = held + (top--->item - shed);
        uint32_t previous = 0;
        for (const struct tc_item *callee = call + 1; callee < next; previous = callee++->function)
            tc_learn_habit(habits, event->function, previous, callee->function);
        tc_learn_habit(habits, event->function, 0, TC_RETURNS);
        uint32_t *last = tc_last_callee(habits, event->function);
        *last = previous != 0 ? previous : *last;
        call->kind = TC_ITEM_WHOLE;
        next = call + 1;
    }
    self->stack.frames.count = (size_t)(top - self->stack.frames.items) + 1;
    self->held.count = (size_t)(next - held);
    self->outline->event_count = number;
    self->now = now;
    if (event > start)
        self->just_entered = !tc_event_is_exit(&event[-1]);
    return event;
}

static enum tc_status pop_frame(struct drawing *self, struct tc_error *err) {
    struct tc_stack *stack = &self->stack;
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
    self->outline->has_doubt |=
        tc_stack_skips_in_doubt(&self->stack, exit.function, self->just_entered);
    while (tc_stack_top(&self->stack)->function != exit.function)
        TC_TRY(pop_frame(self, err));
    const uint64_t entry = tc_stack_top(&self->stack)->item;
    const uint8_t kind = TC_ITEM_OPENS;
    if (entry >= self->shed_items)
        self->held.items[entry - self->shed_items].kind = kind;
    else
        TC_TRY(tc_spill_write(&self->outline->items,
                              entry * sizeof exit + offsetof(struct tc_item, kind), &kind, 1, err));
    self->held.items[self->held.count++] = exit;
    return pop_frame(self, err);
}

static enum tc_status take_odd_exit(struct drawing *self, const struct tc_event *event,
                                    struct tc_error *err) {
    const uint64_t number = self->outline->event_count;
    bool is_open;
    TC_TRY(tc_stack_holds(&self->stack, event->function, &is_open, err));
    /* A thread's true root has never returned. */
    self->starts_mid_stack |=
        self->stack.frames.count == 1 ||
        (!is_open &&
         tc_ever_calls(self->outline->habits, self->stack.frames.items[1].function, TC_RETURNS));
    if (!is_open && self->starts_mid_stack && self->stack.frames.count > 1) {
        self->has_stray = true;
        self->outline->proven_events = number;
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
    return tc_spill_append(&self->outline->items, self->held.items, count * sizeof(struct tc_item),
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

static enum tc_status break_off(struct drawing *self, struct tc_error *err) {
    bool has_repeat;
    TC_TRY(tc_stack_has_repeat(&self->stack, &has_repeat, err));
    self->outline->has_doubt |= has_repeat || (self->has_stray && self->stack.frames.count > 1);
    TC_TRY(TC_PUSH(&self->held, ((struct tc_item){.kind = TC_ITEM_BREAK}), err));
    self->outline->stretch_count++;
    self->shed_frames.size = 0;
    self->starts_mid_stack = self->has_stray = false;
    TC_TRY(tc_stack_reset(&self->stack, NULL, err));
    return shed_items(self, err);
}

static enum tc_status take_events(struct drawing *self, const struct tc_event *event,
                                  const struct tc_event *end, struct tc_error *err) {
    TC_TRY(TC_RESERVE(&self->stack.frames, (size_t)(end - event), err));
    TC_TRY(TC_RESERVE(&self->held, (size_t)(end - event), err));
    for (; (event = take_fast(self, event, end)) < end; event++, self->outline->event_count++)
        if (tc_event_is_exit(event))
            TC_TRY(take_odd_exit(self, event, err));
    if (self->outline->event_count % SHEDDING_PERIOD != 0)
        return TC_OK;
    if (self->held.count > HELD_ITEMS)
        TC_TRY(shed_items(self, err));
    return self->stack.frames.count > 2 * (size_t)SHED_FRAMES ? shed_frames(self, err) : TC_OK;
}

/* Shedding shapes the outline, so it goes by events: batches depend on the number of jobs. */
static enum tc_status take_batch(struct drawing *self, const struct tc_batch *batch,
                                 struct tc_error *err) {
    for (size_t done = 0, count; done < batch->count; done += count) {
        count = tc_min(batch->count - done,
                       SHEDDING_PERIOD - self->outline->event_count % SHEDDING_PERIOD);
        TC_TRY(take_events(self, batch->events + done, batch->events + done + count, err));
    }
    return batch->gap ? break_off(self, err) : TC_OK;
}

static int compare_pauses(const void *a, const void *b) {
    return tc_compare(((const struct tc_item *)a)->pause, ((const struct tc_item *)b)->pause);
}

/* Every step holds the cost of logging, which is ten times as high in basic mode as in FDR mode. */
static enum tc_status measure_pauses(struct tc_outline *outline, const struct tc_clock *clock,
                                     struct tc_error *err) {
    struct tc_item items[MEASURED_ITEMS];
    const uint64_t total = outline->items.size / sizeof *items;
    const size_t count = tc_min(total, MEASURED_ITEMS);
    TC_TRY(tc_spill_read(&outline->items, (total - count) / 2 * sizeof *items, items,
                         count * sizeof *items, err));
    qsort(items, count, sizeof *items, compare_pauses);
    const uint64_t hz = clock->hz != 0 ? clock->hz : TC_NS_PER_SECOND;
    const uint64_t usual = items[count / 4].pause;
    outline->long_pause = usual + usual / 5 + tc_max(hz / (TC_NS_PER_SECOND / UNWINDER_NS), 2);
    return TC_OK;
}

static enum tc_status draw(struct drawing *self, struct tc_part *part, struct tc_error *err) {
    const struct tc_clock *clock = &part->thread->log->clock;
    TC_TRY(tc_stack_reset(&self->stack, NULL, err));
    do {
        part->first_event = self->outline->event_count;
        tc_cursor_start(&self->cursor, part->thread->log, part->thread->events, part->first_segment,
                        part->end_segment);
        do {
            TC_TRY(tc_cursor_next(&self->cursor, &self->batch, TC_BATCH_EVENTS, err));
            TC_TRY(take_batch(self, &self->batch, err));
        } while (!self->batch.last);
    } while (!tc_part_is_last(part++));
    TC_TRY(break_off(self, err));
    return measure_pauses(self->outline, clock, err);
}

static enum tc_status draw_with(unsigned habit_bits, struct tc_outline *outline,
                                struct tc_part *parts, struct tc_error *err) {
    *outline = (struct tc_outline){.habits.bits = habit_bits};
    outline->habits.words = calloc(1, tc_habit_bytes(outline->habits));
    outline->habits.last_callees = calloc(TC_LAST_CALLEES, sizeof(uint32_t));
    if (outline->habits.words == NULL || outline->habits.last_callees == NULL)
        return TC_FAIL_NOMEM(err);
    struct drawing self = {.outline = outline};
    const enum tc_status status = draw(&self, parts, err);
    tc_cursor_deinit(&self.cursor);
    tc_batch_deinit(&self.batch);
    tc_stack_deinit(&self.stack);
    tc_spill_deinit(&self.shed_frames);
    free(self.held.items);
    return status;
}

static unsigned habit_bits_for(uint64_t events) {
    return events < SHORT_THREAD_EVENTS ? LEAST_HABIT_BITS : MOST_HABIT_BITS;
}

/* Collisions of habits must not depend on the log's format, so a wrong guess at the number of
 * events means drawing again. Only a short thread can be misjudged. */
enum tc_status tc_outline_draw(struct tc_outline *outline, struct tc_part *parts,
                               struct tc_error *err) {
    TC_TRY(draw_with(habit_bits_for(tc_thread_work(parts->thread->events) / USUAL_EVENT_BYTES),
                     outline, parts, err));
    const unsigned habit_bits = habit_bits_for(outline->event_count);
    if (habit_bits == outline->habits.bits)
        return TC_OK;
    tc_outline_deinit(outline);
    return draw_with(habit_bits, outline, parts, err);
}

void tc_outline_deinit(struct tc_outline *outline) {
    tc_spill_deinit(&outline->items);
    free(outline->habits.words);
    free(outline->habits.last_callees);
}

enum tc_status tc_outline_read(const struct tc_outline *outline, tc_take_items_fn *take,
                               void *context, struct tc_error *err) {
    struct tc_item items[READ_ITEMS];
    bool enough = false;
    for (uint64_t offset = 0; offset < outline->items.size && !enough; offset += sizeof items) {
        const size_t size = tc_min(sizeof items, outline->items.size - offset);
        TC_TRY(tc_spill_read(&outline->items, offset, items, size, err));
        TC_TRY(take(context, items, size / sizeof *items, &enough, err));
    }
    return TC_OK;
}

#include "event/cursor.h"

#include "event/reader.h"
#include "event/time_order.h"

#include <inttypes.h>

void tc_cursor_deinit(struct tc_cursor *cursor) {
    tc_window_deinit(&cursor->window);
    free(cursor->held.items);
    if (cursor->state != NULL)
        cursor->destroy_state(cursor->state);
}

void tc_cursor_start(struct tc_cursor *cursor, const struct tc_log *log,
                     const struct tc_log_thread *thread, size_t first_segment, size_t end_segment) {
    cursor->log = log;
    cursor->thread = thread;
    cursor->next_segment = first_segment;
    cursor->end_segment = end_segment;

    cursor->repairs = (struct tc_repairs){0};
    cursor->at_gap = false;
    cursor->wanted = TC_ALL_TIME;
    cursor->held.count = 0;
    tc_window_seek(&cursor->window, log->source, 0, 0);
}

bool tc_cursor_tell(const struct tc_cursor *cursor, struct tc_cursor_position *position) {
    *position = (struct tc_cursor_position){cursor->next_segment,
                                            cursor->end_segment,
                                            tc_window_offset(&cursor->window),
                                            cursor->window.limit,
                                            cursor->ticks,
                                            .cpu = cursor->cpu,
                                            .holds_event = cursor->held.count > 0};
    if (position->holds_event)
        position->held = cursor->held.items[0];
    return !cursor->at_gap && cursor->held.count <= 1 &&
           !(cursor->log->reader->has_blocks && position->offset < position->limit);
}

enum tc_status tc_cursor_seek(struct tc_cursor *cursor, const struct tc_cursor_position *position,
                              struct tc_error *err) {
    cursor->next_segment = position->next_segment;
    cursor->end_segment = position->end_segment;
    cursor->ticks = position->ticks;
    cursor->cpu = position->cpu;
    tc_window_seek(&cursor->window, cursor->log->source, position->offset,
                   position->limit - position->offset);
    return position->holds_event ? TC_PUSH(&cursor->held, position->held, err) : TC_OK;
}

bool tc_cursor_has_ended(const struct tc_cursor *cursor) {
    return cursor->next_segment == cursor->end_segment && cursor->held.count == 0 &&
           !cursor->at_gap && tc_window_remaining(&cursor->window) == 0;
}

static void enter(struct tc_cursor *cursor, struct tc_batch *batch) {
    const struct tc_segment *segment = &cursor->thread->segments.items[cursor->next_segment];
    tc_window_seek(&cursor->window, cursor->log->source, segment->offset, segment->size);

    batch->segment_start = batch->count;
    cursor->next_segment++;
    cursor->ticks = 0;
    cursor->cpu = 0;
    cursor->at_gap = segment->gap != 0;
}

static enum tc_status decode(struct tc_cursor *cursor, struct tc_batch *batch,
                             struct tc_error *err) {
    const uint64_t before = tc_window_offset(&cursor->window);
    const enum tc_status status = cursor->log->reader->decode(cursor, batch, err);
    batch->bytes += tc_window_offset(&cursor->window) - before;
    if (status == TC_LIMIT)
        tc_error_prefix(err, "byte %" PRIu64, tc_window_offset(&cursor->window));
    return status;
}

/* Keeps the last event for the next batch, since its arguments may go on, and so that each of this
 * batch has a known successor. An event's text cannot be kept. */
static enum tc_status hold_last(struct tc_cursor *cursor, struct tc_batch *batch,
                                struct tc_error *err) {
    const size_t kept = (size_t)(tc_batch_last_timed(batch) - batch->events);
    if (kept == 0 || tc_event_has_text(&batch->events[kept]))
        return TC_OK;
    for (size_t i = kept; i < batch->count; i++)
        TC_TRY(TC_PUSH(&cursor->held, batch->events[i], err));
    batch->count = kept;
    batch->sequel = batch->events[kept];
    batch->has_sequel = true;
    return TC_OK;
}

enum tc_status tc_cursor_next(struct tc_cursor *cursor, struct tc_batch *batch, size_t limit,
                              struct tc_error *err) {
    TC_TRY(tc_batch_clear(batch, limit, err));
    for (; batch->count < cursor->held.count; batch->count++)
        batch->events[batch->count] = cursor->held.items[batch->count];
    cursor->held.count = 0;
    while (batch->count < batch->limit && !cursor->at_gap) {
        if (tc_window_remaining(&cursor->window) > 0)
            TC_TRY(decode(cursor, batch, err));
        else if (cursor->next_segment < cursor->end_segment)
            enter(cursor, batch);
        else
            break;
    }
    batch->gap = cursor->at_gap && batch->count == 0;
    cursor->at_gap &= !batch->gap;
    if (batch->count == batch->limit && !tc_cursor_has_ended(cursor))
        TC_TRY(hold_last(cursor, batch, err));
    tc_batch_seal(batch);
    cursor->repairs.has_instants |= batch->has_instants;
    batch->last = tc_cursor_has_ended(cursor);
    batch->end_segment = cursor->end_segment;
    return TC_OK;
}

enum tc_status tc_batch_find_sequel(struct tc_batch *batch, const struct tc_log *log,
                                    const struct tc_log_thread *thread, struct tc_error *err) {
    struct tc_cursor rest = {0};
    struct tc_batch first = {0};
    tc_cursor_start(&rest, log, thread, batch->end_segment, thread->segments.count);
    const enum tc_status status = tc_cursor_next(&rest, &first, TC_FIRST_EVENTS, err);
    batch->has_sequel = status == TC_OK && first.count > 0;
    if (batch->has_sequel)
        batch->sequel = first.events[0];
    tc_cursor_deinit(&rest);
    tc_batch_deinit(&first);
    return status;
}

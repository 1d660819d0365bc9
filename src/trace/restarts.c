#include "trace/restarts.h"

#include "event/reader.h"

enum { FIRST_EVENT_BYTES = 256 };

struct search {
    struct tc_log *log;
    struct tc_cursor cursor;
    struct tc_batch batch;
    struct tc_table roots;
};

/* Of one thread id, so far. */
struct reckoning {
    uint64_t depth, restarts;
    bool is_refuted; /* its short buffers mean nothing */
};

static bool is_entry(const struct tc_event *event) {
    return event->kind == TC_EVENT_ENTER || event->kind == TC_EVENT_ENTER_WITH_ARGUMENTS;
}

/* The first marked segment after `segment`, or the count. */
static size_t next_mark(const struct tc_log_thread *thread, size_t segment) {
    while (++segment < thread->segments.count && thread->segments.items[segment].gap != TC_RESTART)
        continue;
    return tc_min(segment, thread->segments.count);
}

static bool has_mark(const struct tc_log_thread *thread) {
    return next_mark(thread, 0) < thread->segments.count;
}

static enum tc_status note_root(struct search *self, const struct tc_log_thread *thread,
                                struct tc_error *err) {
    struct tc_entry *root;
    tc_cursor_start(&self->cursor, self->log, thread, 0, thread->segments.count);
    self->cursor.window.read_ahead = FIRST_EVENT_BYTES;
    TC_TRY(tc_cursor_next(&self->cursor, &self->batch, 1, err));
    if (self->batch.count == 0 || !is_entry(self->batch.events))
        return TC_OK;
    return tc_table_intern(&self->roots, &self->batch.events->function, sizeof(uint32_t), 0, &root,
                           err);
}

static bool judge_mark(const struct search *self, const struct tc_event *first,
                       struct reckoning *reckoning) {
    reckoning->is_refuted |= tc_event_is_exit(first);
    if (reckoning->depth == 0 || !is_entry(first) ||
        tc_table_find(&self->roots, &first->function, sizeof first->function) == NULL)
        return false;
    reckoning->depth = 0;
    reckoning->restarts++;
    return true;
}

static void follow_depth(const struct tc_batch *batch, struct reckoning *reckoning) {
    for (size_t i = 0; i < batch->count; i++) {
        const bool is_exit = tc_event_is_exit(&batch->events[i]);
        reckoning->is_refuted |= is_exit && reckoning->depth == 0 && reckoning->restarts > 0;
        reckoning->depth += is_entry(&batch->events[i]);
        reckoning->depth -= is_exit && reckoning->depth > 0;
    }
}

/* Reads from the thread's start, or from a mark, to the next mark. */
static enum tc_status read_part(struct search *self, struct tc_log_thread *thread, size_t first,
                                struct reckoning *reckoning, struct tc_error *err) {
    struct tc_segment *segment = &thread->segments.items[first];
    bool awaits_verdict = segment->gap == TC_RESTART;
    segment->gap = awaits_verdict ? 0 : segment->gap;
    tc_cursor_start(&self->cursor, self->log, thread, first, next_mark(thread, first));
    self->cursor.window.read_ahead = TC_WINDOW_BYTES;
    do {
        TC_TRY(tc_cursor_next(&self->cursor, &self->batch, TC_BATCH_EVENTS, err));
        if (awaits_verdict && self->batch.count > 0 &&
            judge_mark(self, self->batch.events, reckoning))
            segment->gap = TC_RESTART;
        awaits_verdict = false;
        follow_depth(&self->batch, reckoning);
        reckoning->is_refuted |= self->cursor.repairs.has_short_buffers;
    } while (!self->batch.last && !reckoning->is_refuted);
    return TC_OK;
}

static enum tc_status confirm_thread(struct search *self, struct tc_log_thread *thread,
                                     struct tc_error *err) {
    struct reckoning reckoning = {0};
    for (size_t i = 0; i < thread->segments.count && !reckoning.is_refuted;
         i = next_mark(thread, i))
        TC_TRY(read_part(self, thread, i, &reckoning, err));
    for (size_t i = 0; reckoning.is_refuted && i < thread->segments.count; i++)
        if (thread->segments.items[i].gap == TC_RESTART)
            thread->segments.items[i].gap = 0;
    self->log->repairs.counts[TC_REPAIR_REUSED_ID] += reckoning.is_refuted ? 0 : reckoning.restarts;
    return TC_OK;
}

static enum tc_status confirm_threads(struct search *self, struct tc_error *err) {
    struct tc_log_thread *threads = self->log->threads.items;
    bool any_mark = false;
    for (size_t i = 0; i < self->log->threads.count; i++)
        any_mark |= has_mark(&threads[i]);
    for (size_t i = 0; any_mark && i < self->log->threads.count; i++)
        TC_TRY(note_root(self, &threads[i], err));
    for (size_t i = 0; any_mark && i < self->log->threads.count; i++)
        if (has_mark(&threads[i]))
            TC_TRY(confirm_thread(self, &threads[i], err));
    return TC_OK;
}

enum tc_status tc_log_confirm_restarts(struct tc_log *log, struct tc_error *err) {
    struct search search = {.log = log};
    const enum tc_status status =
        log->reader->indexes_times ? TC_OK : confirm_threads(&search, err);
    tc_cursor_deinit(&search.cursor);
    tc_batch_deinit(&search.batch);
    tc_table_deinit(&search.roots);
    return status;
}

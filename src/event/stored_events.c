#include "event/stored_events.h"

enum { MOST_PENDING_BYTES = 2 << 20 };

struct tc_pending_events {
    TC_VECTOR(char) bytes;
};

void tc_event_writer_deinit(struct tc_event_writer *writer) {
    for (size_t i = 0; i < writer->threads.count; i++)
        free(writer->threads.items[i].bytes.items);
    free(writer->threads.items);
    free(writer->waiting.items);
}

static enum tc_status append(struct tc_event_writer *self, size_t thread, const void *bytes,
                             size_t size, struct tc_error *err) {
    struct tc_pending_events *pending = &self->threads.items[thread];
    TC_TRY(TC_RESERVE(&pending->bytes, size, err));
    memcpy(pending->bytes.items + pending->bytes.count, bytes, size);
    pending->bytes.count += size;
    self->pending_bytes += size;
    return TC_OK;
}

enum tc_status tc_event_writer_add(struct tc_event_writer *writer, struct tc_thread_id thread,
                                   const struct tc_event *events, size_t count,
                                   const struct tc_instant *instant, struct tc_error *err) {
    struct tc_log_thread *found;
    TC_TRY(tc_log_thread(writer->log, thread, &found, err));
    const size_t number = (size_t)(found - writer->log->threads.items);
    while (writer->threads.count <= number)
        TC_TRY(TC_PUSH(&writer->threads, (struct tc_pending_events){0}, err));
    if (writer->threads.items[number].bytes.count == 0)
        TC_TRY(TC_PUSH(&writer->waiting, number, err));
    TC_TRY(append(writer, number, events, count * sizeof *events, err));
    if (events->kind == TC_EVENT_INSTANT) {
        if (instant->size > TC_MAX_PAYLOAD_BYTES)
            return TC_FAIL(err, TC_LIMIT, "an event holds more than %d bytes",
                           TC_MAX_PAYLOAD_BYTES);
        TC_TRY(append(writer, number, instant, sizeof *instant, err));
        TC_TRY(append(writer, number, instant->data, instant->size, err));
    }
    return writer->pending_bytes < MOST_PENDING_BYTES ? TC_OK : tc_event_writer_flush(writer, err);
}

enum tc_status tc_event_writer_flush(struct tc_event_writer *writer, struct tc_error *err) {
    for (size_t i = 0; i < writer->waiting.count; i++) {
        const size_t number = writer->waiting.items[i];
        struct tc_pending_events *pending = &writer->threads.items[number];
        TC_TRY(tc_log_store_segment(writer->log, &writer->log->threads.items[number],
                                    pending->bytes.items, pending->bytes.count, err));
        free(pending->bytes.items);
        *pending = (struct tc_pending_events){0};
    }
    writer->waiting.count = writer->pending_bytes = 0;
    return TC_OK;
}

static enum tc_status decode_instant(struct tc_window *window, const struct tc_event *event,
                                     struct tc_batch *batch, struct tc_error *err) {
    struct tc_instant instant;
    TC_TRY(tc_window_want(window, sizeof instant, err));
    memcpy(&instant, window->next, sizeof instant);
    TC_TRY(tc_window_want(window, sizeof instant + instant.size, err));
    instant.data = (const char *)window->next + sizeof instant;
    window->next += sizeof instant + instant.size;
    return tc_batch_add_instant(batch, event->ticks, tc_event_cpu(event), instant, err);
}

enum tc_status tc_decode_stored_events(struct tc_cursor *cursor, struct tc_batch *batch,
                                       struct tc_error *err) {
    struct tc_window *window = &cursor->window;
    struct tc_event event;
    TC_TRY(tc_window_want(window, sizeof event, err));
    while (batch->count < batch->limit && tc_window_available(window) >= sizeof event) {
        memcpy(&event, window->next, sizeof event);
        window->next += sizeof event;
        if (event.kind == TC_EVENT_INSTANT)
            TC_TRY(decode_instant(window, &event, batch, err));
        else
            batch->events[batch->count++] = event;
    }
    return TC_OK;
}

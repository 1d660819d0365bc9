#include "formats/xray/basic.h"

static bool recognizes(const uint8_t *head, size_t size) {
    return tc_xray_header_recognizes(head, size, TC_XRAY_BASIC);
}

/* Takes function records of the cursor's thread while nothing else comes, and time goes on. */
TC_INLINE void decode_run(struct tc_cursor *cursor, struct tc_batch *batch, bool big_endian) {
    const uint64_t key_mask = tc_basic_key_mask(&cursor->log->header);
    const uint64_t thread = tc_basic_thread_key(cursor->thread->id);
    const uint8_t *bytes = cursor->window.next;
    struct tc_event *event = batch->events + batch->count;
    const struct tc_event *end =
        event + tc_min(batch->limit - batch->count,
                       tc_window_available(&cursor->window) / TC_BASIC_RECORD_BYTES);
    const uint64_t least_step = cursor->log->least_step;
    uint64_t ticks = cursor->ticks; /* the least that the next can have */
    for (; event < end && TC_LIKELY(tc_basic_is_function_of(bytes, thread, big_endian, key_mask));
         bytes += TC_BASIC_RECORD_BYTES) {
        if (TC_UNLIKELY(tc_load64(bytes + 8, big_endian) < ticks))
            break;
        ticks = tc_load64(bytes + 8, big_endian) + least_step;
        tc_basic_load_function(bytes, big_endian, event++);
    }
    cursor->ticks = ticks;
    cursor->window.next = bytes;
    batch->count = (size_t)(event - batch->events);
}

/* A segment may hold other threads' records, and damage, which the index has counted. In a sampled
 * index they show that it guessed wrong. */
static enum tc_status decode(struct tc_cursor *cursor, struct tc_batch *batch,
                             struct tc_error *err) {
    const struct tc_xray_header *header = &cursor->log->header;
    struct tc_window *window = &cursor->window;
    TC_TRY(tc_window_want(window, TC_BASIC_RECORD_BYTES, err));
    while (batch->count < batch->limit && tc_window_available(window) > 0) {
        const struct tc_basic_record record = tc_basic_parse(header, window->next);
        const bool ours = record.thread == tc_basic_thread_key(cursor->thread->id);
        const bool steps_back =
            record.type == TC_BASIC_FUNCTION && record.event.ticks < cursor->ticks;
        if (cursor->log->is_sampled && (!ours || steps_back || record.type == TC_BASIC_DAMAGED))
            return TC_FAIL(err, TC_WRONG_GUESS, "the sample misled");
        if (ours && record.type == TC_BASIC_FUNCTION) {
            cursor->ticks = 0;
            if (header->big_endian)
                decode_run(cursor, batch, true);
            else
                decode_run(cursor, batch, false);
            continue;
        }
        if (ours && record.type == TC_BASIC_ARGUMENT) {
            const struct tc_event *owner = tc_batch_argument_owner(batch);
            if (owner != NULL && owner->function == record.event.function)
                TC_TRY(tc_batch_add_argument(batch, record.event.value, err));
        }
        window->next += TC_BASIC_RECORD_BYTES;
    }
    return TC_OK;
}

const struct tc_reader tc_basic_reader = {.name = "XRay basic mode",
                                          .recognizes = recognizes,
                                          .index = tc_basic_index,
                                          .sample = tc_basic_sample,
                                          .decode = decode};

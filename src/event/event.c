#include "event/event.h"

#include "base/bounds.h"

#include <string.h>

enum { BATCH_PAYLOAD_BYTES = 256 << 10 };

void tc_batch_deinit(struct tc_batch *batch) {
    free(batch->events);
    free(batch->instants.items);
    free(batch->payloads.items);
}

enum tc_status tc_batch_clear(struct tc_batch *batch, size_t limit, struct tc_error *err) {
    batch->count = batch->segment_start = batch->instants.count = batch->payloads.count = 0;
    batch->limit = limit;
    batch->bytes = batch->supplied = 0;
    batch->gap = batch->has_sequel = batch->has_instants = false;
    return limit <= batch->capacity ? TC_OK
                                    : tc_vector_grow(&batch->events, &batch->capacity, limit,
                                                     sizeof *batch->events, err);
}

const struct tc_event *tc_batch_last_timed(const struct tc_batch *batch) {
    const struct tc_event *last = &batch->events[batch->count - 1];
    while (last > batch->events && last->kind == TC_EVENT_ARGUMENT)
        last--;
    return last;
}

const struct tc_event *tc_batch_argument_owner(const struct tc_batch *batch) {
    if (batch->count == batch->segment_start)
        return NULL;
    const struct tc_event *last = &batch->events[batch->count - 1];
    const bool open =
        last->kind == TC_EVENT_ENTER_WITH_ARGUMENTS || last->kind == TC_EVENT_ARGUMENT;
    return open ? last : NULL;
}

enum tc_status tc_batch_add_argument(struct tc_batch *batch, uint64_t value, struct tc_error *err) {
    const struct tc_event *owner = tc_batch_argument_owner(batch);
    if (owner == NULL)
        return TC_OK;
    const int earlier = owner->kind == TC_EVENT_ARGUMENT ? owner->position : 0;
    if (earlier == TC_MAX_ARGUMENTS)
        return TC_FAIL(err, TC_LIMIT, "a call has more than %d arguments", TC_MAX_ARGUMENTS);
    batch->events[batch->count++] = (struct tc_event){.value = value,
                                                      .function = owner->function,
                                                      .position = (uint8_t)(earlier + 1),
                                                      .kind = TC_EVENT_ARGUMENT};
    return TC_OK;
}

enum tc_status tc_batch_add_text(struct tc_batch *batch, struct tc_event event,
                                 struct tc_instant text, struct tc_error *err) {
    tc_event_set_text(&event, (uint32_t)batch->instants.count);
    TC_TRY(TC_RESERVE(&batch->payloads, text.size + 1, err));
    TC_TRY(TC_PUSH(&batch->instants, text, err));
    *(char *)mempcpy(batch->payloads.items + batch->payloads.count, text.data, text.size) = '\0';
    batch->payloads.count += text.size + 1;
    batch->events[batch->count++] = event;
    batch->has_instants |= event.kind == TC_EVENT_INSTANT;
    if (batch->payloads.count >= BATCH_PAYLOAD_BYTES)
        batch->limit = batch->count;
    return TC_OK;
}

enum tc_status tc_batch_add_instant(struct tc_batch *batch, uint64_t ticks, uint16_t cpu,
                                    struct tc_instant instant, struct tc_error *err) {
    struct tc_event event;
    tc_event_store(&event, ticks, 0, cpu, TC_EVENT_INSTANT);
    return tc_batch_add_text(batch, event, instant, err);
}

void tc_batch_seal(struct tc_batch *batch) {
    const char *data = batch->payloads.items;
    for (size_t i = 0; i < batch->instants.count; i++) {
        batch->instants.items[i].data = data;
        data += batch->instants.items[i].size + 1;
    }
}

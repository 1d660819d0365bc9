#include "read/event.h"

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
    batch->bytes = 0;
    batch->gap = batch->has_sequel = false;
    return limit <= batch->capacity ? TC_OK
                                    : tc_vector_grow(&batch->events, &batch->capacity, limit,
                                                     sizeof *batch->events, err);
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

enum tc_status tc_batch_add_instant(struct tc_batch *batch, uint64_t ticks, uint16_t cpu,
                                    struct tc_instant instant, struct tc_error *err) {
    const uint32_t index = (uint32_t)batch->instants.count;
    TC_TRY(TC_RESERVE(&batch->payloads, instant.size, err));
    TC_TRY(TC_PUSH(&batch->instants, instant, err));
    memcpy(batch->payloads.items + batch->payloads.count, instant.data, instant.size);
    batch->payloads.count += instant.size;
    tc_event_store(&batch->events[batch->count++], ticks, index, cpu, TC_EVENT_INSTANT);
    if (batch->payloads.count >= BATCH_PAYLOAD_BYTES)
        batch->limit = batch->count;
    return TC_OK;
}

void tc_batch_seal(struct tc_batch *batch) {
    const char *data = batch->payloads.items;
    for (size_t i = 0; i < batch->instants.count; i++) {
        batch->instants.items[i].data = data;
        data += batch->instants.items[i].size;
    }
}

void tc_first_times_add(struct tc_first_times *first, const struct tc_event *events, size_t count) {
    for (size_t i = 0; i < count && first->count < TC_FIRST_EVENTS; i++)
        if (events[i].kind != TC_EVENT_ARGUMENT)
            first->ticks[first->count++] = events[i].ticks;
}

static bool is_a_year_apart(uint64_t a, uint64_t b) {
    return (tc_max(a, b) - tc_min(a, b)) >> 55 != 0;
}

uint64_t tc_first_sound_ticks(const struct tc_first_times *first) {
    const uint64_t *ticks = first->ticks;
    const bool starts_wild = first->count == TC_FIRST_EVENTS &&
                             is_a_year_apart(ticks[0], ticks[1]) &&
                             !is_a_year_apart(ticks[1], ticks[2]);
    return ticks[starts_wild];
}

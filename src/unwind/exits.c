#include "unwind/exits.h"

enum { EXIT_BYTES = sizeof(struct tc_missing_exit), BLOCK_EXITS = 1024 };

enum tc_status tc_exit_filter_start(struct tc_exit_filter *filter, const struct tc_spill *exits,
                                    uint64_t first_event, struct tc_error *err) {
    uint64_t low = 0;
    for (uint64_t high = exits->size / EXIT_BYTES; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        struct tc_missing_exit exit;
        TC_TRY(tc_spill_read(exits, middle * EXIT_BYTES, &exit, EXIT_BYTES, err));
        if (exit.event >= first_event)
            high = middle;
        else
            low = middle + 1;
    }
    filter->exits = exits;
    filter->next_event = first_event;
    filter->offset = low * EXIT_BYTES;
    filter->next = filter->block.count = 0;
    return TC_OK;
}

/* Reads on until the block holds all the exits that come before the next batch. */
static enum tc_status fill_block(struct tc_exit_filter *self, struct tc_error *err) {
    while (self->offset < self->exits->size &&
           (self->block.count == 0 ||
            self->block.items[self->block.count - 1].event < self->next_event)) {
        const size_t count = tc_min((self->exits->size - self->offset) / EXIT_BYTES, BLOCK_EXITS);
        self->block.count -= self->next;
        if (self->next > 0)
            memmove(self->block.items, self->block.items + self->next,
                    self->block.count * EXIT_BYTES);
        self->next = 0;
        TC_TRY(TC_RESERVE(&self->block, count, err));
        TC_TRY(tc_spill_read(self->exits, self->offset, self->block.items + self->block.count,
                             count * EXIT_BYTES, err));
        self->block.count += count;
        self->offset += count * EXIT_BYTES;
    }
    return TC_OK;
}

enum tc_status tc_exit_filter_apply(struct tc_exit_filter *filter, struct tc_batch *batch,
                                    struct tc_error *err) {
    const uint64_t first_event = filter->next_event;
    filter->next_event += batch->count;
    TC_TRY(fill_block(filter, err));
    const size_t first = filter->next;
    while (filter->next < filter->block.count &&
           filter->block.items[filter->next].event < filter->next_event)
        filter->next++;
    size_t end = batch->count; /* of the events that have yet to move */
    batch->supplied = filter->next - first;
    if (end + batch->supplied > batch->capacity)
        TC_TRY(tc_vector_grow(&batch->events, &batch->capacity, end + batch->supplied,
                              sizeof *batch->events, err));
    batch->count += batch->supplied;
    for (size_t shift = batch->supplied; shift > 0; shift--) {
        const struct tc_missing_exit *exit = &filter->block.items[first + shift - 1];
        const size_t at = exit->event - first_event;
        struct tc_event *resumed = &batch->events[at + shift];
        if (at < end)
            memmove(resumed, &batch->events[at], (end - at) * sizeof *resumed);
        tc_event_store(resumed - 1, resumed->ticks, exit->function, 0, (uint8_t)exit->kind);
        end = at;
    }
    return TC_OK;
}

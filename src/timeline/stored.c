/* A piece is a header and some steps. A step is a byte of flags, and unless it is an end, its
 * node's address and varints: the time since the last such step; then a begin's duration, arguments
 * and detail, or an instant's type and data. */
#include "timeline/stored.h"

#include "base/bytes.h"
#include "base/digits.h"

enum { PIECE_BYTES = 32 << 10, HELD_BYTES = 16 << 20, MOST_FIXED_BYTES = 48 };
enum { KIND_BITS = 3, PARTIAL = 4, LEAF_OR_DETAIL = 8, HAS_ARGUMENTS = 16 };

struct header {
    size_t size, ends_thread;
};

struct tc_stored_timeline {
    struct tc_spill pieces;
    struct tc_output *piece;
    uint64_t latest_ns;
    size_t open_dropped; /* calls; their callees are shorter still */
};

enum tc_status tc_stored_timeline_create(struct tc_stored_timeline **stored, struct tc_error *err) {
    *stored = calloc(1, sizeof **stored);
    if (*stored == NULL)
        return TC_FAIL_NOMEM(err);
    (*stored)->pieces.head_bytes = HELD_BYTES;
    return tc_output_create_memory(&(*stored)->piece, err);
}

void tc_stored_timeline_destroy(struct tc_stored_timeline *stored) {
    if (stored == NULL)
        return;
    tc_spill_deinit(&stored->pieces);
    tc_output_destroy(stored->piece);
    free(stored);
}

static void put_counted(struct tc_output *out, const void *bytes, size_t size) {
    tc_output_varint(out, size);
    tc_output_bytes(out, bytes, size);
}

static void put_step(struct tc_stored_timeline *self, const struct tc_chunk *chunk,
                     const struct tc_step *step) {
    struct tc_output *out = self->piece;
    char *at = tc_output_reserve(out, MOST_FIXED_BYTES);
    if (at == NULL)
        return;
    *at = (char)(step->kind | step->partial * PARTIAL | step->leaf * LEAF_OR_DETAIL |
                 (step->argument_count > 0) * HAS_ARGUMENTS);
    out->next = ++at;
    if (step->kind == TC_STEP_END)
        return;
    at = tc_put_bytes(at, &step->node, sizeof(struct tc_node *));
    at = tc_put_varint(at, step->start_ns - self->latest_ns);
    self->latest_ns = step->start_ns;
    if (step->kind == TC_STEP_INSTANT) {
        const struct tc_instant *instant = &chunk->instants[step->extra];
        out->next = tc_put_varint(at, 2U * instant->type + instant->typed);
        put_counted(out, instant->data, instant->size);
        return;
    }
    out->next = tc_put_varint(at, step->duration_ns);
    if (step->argument_count > 0)
        put_counted(out, &chunk->arguments[step->extra], step->argument_count * sizeof(uint64_t));
    if (step->has_detail)
        put_counted(out, chunk->details[step->extra], strlen(chunk->details[step->extra]) + 1);
}

enum tc_status tc_stored_timeline_add(struct tc_stored_timeline *self, const struct tc_chunk *chunk,
                                      uint64_t least_ns, struct tc_error *err) {
    for (const struct tc_step *step = chunk->steps; step < chunk->steps + chunk->step_count;
         step++) {
        if (step->kind == TC_STEP_BEGIN && step->duration_ns < least_ns)
            self->open_dropped++;
        else if (step->kind == TC_STEP_END && self->open_dropped > 0)
            self->open_dropped--;
        else
            put_step(self, chunk, step);
    }
    TC_TRY(tc_output_check(self->piece, err));
    const struct header header = {tc_output_buffered(self->piece), chunk->last};
    if (header.size < PIECE_BYTES && !chunk->last)
        return TC_OK;
    tc_output_truncate(self->piece, 0);
    TC_TRY(tc_spill_append(&self->pieces, &header, sizeof header, err));
    return tc_spill_append(&self->pieces, self->piece->begin, header.size, err);
}

enum tc_status tc_stored_timeline_read(const struct tc_stored_timeline *self,
                                       struct tc_stored_reader *reader, struct tc_batch *batch,
                                       struct tc_error *err) {
    struct header header;
    TC_TRY(tc_spill_read(&self->pieces, reader->offset, &header, sizeof header, err));
    TC_TRY(tc_batch_clear(batch, 0, err));
    TC_TRY(TC_RESERVE(&batch->payloads, header.size, err));
    batch->payloads.count = header.size;
    batch->last = header.ends_thread;
    reader->offset += sizeof header + header.size;
    return tc_spill_read(&self->pieces, reader->offset - header.size, batch->payloads.items,
                         header.size, err);
}

/* All that follows a begin's or an instant's time. */
static enum tc_status load_rest(struct tc_span *span, uint8_t flags, struct tc_step *step,
                                struct tc_batch *batch, struct tc_steps *steps,
                                struct tc_error *err) {
    const uint64_t number = tc_span_varint(span);
    if (step->kind == TC_STEP_INSTANT) {
        const struct tc_span data = tc_span_counted(span);
        step->extra = (uint32_t)batch->instants.count;
        return TC_PUSH(&batch->instants,
                       ((struct tc_instant){(const char *)data.next, tc_span_size(data),
                                            number % 2 != 0, (uint16_t)(number / 2)}),
                       err);
    }
    step->duration_ns = number;
    if (flags & HAS_ARGUMENTS) {
        const struct tc_span values = tc_span_counted(span);
        step->argument_count = (uint8_t)(tc_span_size(values) / sizeof(uint64_t));
        step->extra = (uint32_t)steps->arguments.count;
        TC_TRY(TC_RESERVE(&steps->arguments, step->argument_count, err));
        memcpy(steps->arguments.items + step->extra, values.next, tc_span_size(values));
        steps->arguments.count += step->argument_count;
    }
    if (!step->has_detail)
        return TC_OK;
    step->extra = (uint32_t)steps->details.count;
    const char *detail = (const char *)tc_span_counted(span).next;
    return TC_PUSH(&steps->details, detail, err);
}

enum tc_status tc_stored_timeline_select(struct tc_stored_reader *reader,
                                         struct tc_selector *selector, struct tc_batch *batch,
                                         struct tc_steps *steps, struct tc_selection *selection,
                                         struct tc_error *err) {
    const uint8_t *bytes = (const uint8_t *)batch->payloads.items;
    TC_TRY(TC_RESERVE(&steps->list, batch->payloads.count, err));
    for (struct tc_span span = {bytes, bytes + batch->payloads.count, false};
         span.next < span.end;) {
        const uint8_t flags = *span.next++;
        struct tc_step step = {.kind = flags & KIND_BITS,
                               .partial = (flags & PARTIAL) != 0,
                               .leaf = (flags & LEAF_OR_DETAIL) != 0};
        if (step.kind == TC_STEP_END) {
            const struct tc_step *begin = &reader->open.items[--reader->open.count];
            step.node = begin->node;
            step.start_ns = begin->start_ns;
            step.duration_ns = begin->duration_ns;
        } else {
            memcpy(&step.node, span.next, sizeof(struct tc_node *));
            span.next += sizeof(struct tc_node *);
            step.start_ns = reader->latest_ns += tc_span_varint(&span);
            TC_TRY(load_rest(&span, flags, &step, batch, steps, err));
        }
        const bool shown =
            step.kind == TC_STEP_INSTANT || step.duration_ns >= selector->granularity_ns;
        steps->list.items[steps->list.count] = step;
        steps->list.count += shown;
        if (step.kind == TC_STEP_BEGIN)
            TC_TRY(TC_PUSH(&reader->open, step, err));
        if (step.kind == TC_STEP_BEGIN && shown)
            TC_TRY(tc_selector_show(selector, step.node->function, selection, err));
    }
    return TC_OK;
}

#include "write/packed_block.h"

#include "base/digits.h"

#include <zstd.h>

enum {
    SLOT_COUNT = 4 * TC_MAX_SYMBOLS,
    VARINT_BYTES = 10,
    /* Codes repeat in long runs. Time steps are noise around a few values, where searching for
     * repeats only takes time and spoils the entropy coding. */
    CODES_LEVEL = 6,
    HURRIED_LEVEL = 1,
    STEPS_LEVEL = 3,
    STEPS_LEAST_MATCH = 7,
};

struct slot {
    uint64_t symbol;
    uint32_t list; /* in which it was last used */
    uint16_t code;
};

struct tc_block_encoder {
    ZSTD_CCtx *zstd;
    bool hurries;
    struct tc_output *body, *columns[TC_COLUMNS];
    TC_VECTOR(struct tc_event) outline;
    uint32_t list, symbol_count;
    struct slot slots[SLOT_COUNT];
};

enum tc_status tc_block_encoder_create(bool hurries, struct tc_block_encoder **encoder,
                                       struct tc_error *err) {
    struct tc_block_encoder *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->hurries = hurries;
    self->zstd = ZSTD_createCCtx();
    enum tc_status status =
        self->zstd == NULL ? TC_FAIL_NOMEM(err) : tc_output_create_memory(&self->body, err);
    for (size_t i = 0; i < TC_COLUMNS && status == TC_OK; i++)
        status = tc_output_create_memory(&self->columns[i], err);
    if (status == TC_OK)
        *encoder = self;
    else
        tc_block_encoder_destroy(self);
    return status;
}

void tc_block_encoder_destroy(struct tc_block_encoder *encoder) {
    if (encoder == NULL)
        return;
    ZSTD_freeCCtx(encoder->zstd);
    for (size_t i = 0; i < TC_COLUMNS; i++)
        tc_output_destroy(encoder->columns[i]);
    tc_output_destroy(encoder->body);
    free(encoder->outline.items);
    free(encoder);
}

static enum tc_status compress(struct tc_block_encoder *self, const void *bytes, size_t size,
                               bool is_steps, struct tc_error *err) {
    struct tc_output *body = self->body;
    const size_t bound = ZSTD_compressBound(size);
    char *at = tc_output_reserve(body, VARINT_BYTES + bound);
    if (at == NULL)
        return tc_output_check(body, err);
    const int level = is_steps ? STEPS_LEVEL : CODES_LEVEL;
    ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_compressionLevel,
                           self->hurries ? HURRIED_LEVEL : level);
    ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_minMatch, is_steps ? STEPS_LEAST_MATCH : 0);
    const size_t packed =
        size == 0 ? 0 : ZSTD_compress2(self->zstd, at + VARINT_BYTES, bound, bytes, size);
    if (ZSTD_isError(packed))
        return TC_FAIL(err, TC_NOMEM, "cannot compress: %s", ZSTD_getErrorName(packed));
    body->next = (char *)memmove(tc_put_varint(at, packed), at + VARINT_BYTES, packed) + packed;
    return TC_OK;
}

static void lend_body(const struct tc_block_encoder *self, struct tc_chunk_header *header,
                      const char **body) {
    *body = self->body->begin;
    header->size = (uint32_t)tc_output_buffered(self->body);
    header->body_checksum = tc_chunk_checksum(*body, header->size);
}

enum tc_status tc_encode_section(struct tc_block_encoder *encoder, const void *bytes, size_t size,
                                 struct tc_chunk_header *header, const char **body,
                                 struct tc_error *err) {
    tc_output_truncate(encoder->body, 0);
    TC_TRY(compress(encoder, bytes, size, false, err));
    lend_body(encoder, header, body);
    return TC_OK;
}

static uint32_t function_of(const struct tc_event *event) {
    return event->kind == TC_EVENT_ARGUMENT || event->kind == TC_EVENT_INSTANT ? 0
                                                                               : event->function;
}

static void add_symbol(struct tc_block_encoder *self, struct slot *slot, uint64_t symbol,
                       const struct tc_event *event) {
    struct tc_output *symbols = self->columns[TC_COLUMN_SYMBOLS];
    *slot = (struct slot){symbol, self->list, (uint16_t)self->symbol_count++};
    tc_output_varint(symbols, event->kind);
    tc_output_varint(symbols, event->kind == TC_EVENT_ARGUMENT ? 0 : tc_event_cpu(event));
    tc_output_varint(symbols, function_of(event));
}

/* A symbol is all of an event but its time. */
TC_INLINE uint16_t code_of(struct tc_block_encoder *self, const struct tc_event *event) {
    uint64_t symbol;
    memcpy(&symbol, event, sizeof symbol);
    if (TC_UNLIKELY(event->kind >= TC_EVENT_ARGUMENT))
        symbol = (uint64_t)function_of(event) << 32 | (uint64_t)event->kind << 24 |
                 (uint64_t)tc_event_cpu(event) << 8 | 0xff;
    for (size_t i = (size_t)(tc_scatter(symbol) >> 40);; i++) {
        struct slot *slot = &self->slots[i % SLOT_COUNT];
        if (TC_UNLIKELY(slot->list != self->list))
            add_symbol(self, slot, symbol, event);
        if (TC_LIKELY(slot->symbol == symbol))
            return slot->code;
    }
}

static void add_extras(struct tc_output *extras, const struct tc_event *event,
                       const struct tc_instant *instants) {
    if (event->kind == TC_EVENT_ARGUMENT) {
        tc_output_varint(extras, event->value);
        return;
    }
    if (!tc_event_has_text(event))
        return;
    const struct tc_instant *instant = &instants[tc_event_text(event)];
    if (event->kind == TC_EVENT_INSTANT)
        tc_output_varint(extras, instant->typed ? instant->type + 1U : 0);
    tc_output_varint(extras, instant->size);
    tc_output_bytes(extras, instant->data, instant->size);
}

/* Fills the columns, and lowers `count` if the symbols or the extras run out first. */
static enum tc_status fill_columns(struct tc_block_encoder *self, const struct tc_event *events,
                                   size_t *count, const struct tc_instant *instants,
                                   uint64_t first_ticks, uint64_t *latest_ticks,
                                   struct tc_error *err) {
    struct tc_output *const *columns = self->columns;
    for (size_t i = 0; i < TC_COLUMNS; i++)
        tc_output_truncate(columns[i], 0);
    char *codes = tc_output_reserve(columns[TC_COLUMN_CODES], 2 * *count);
    char *low = tc_output_reserve(columns[TC_COLUMN_LOW_STEPS], *count);
    char *high = tc_output_reserve(columns[TC_COLUMN_HIGH_STEPS], *count);
    if (codes == NULL || low == NULL || high == NULL)
        return TC_FAIL_NOMEM(err);
    self->list++;
    self->symbol_count = 0;
    uint64_t ticks = first_ticks;
    uint64_t latest = ticks;
    bool is_full = false;
    size_t i = 0;
    for (; i < *count && !(is_full && events[i].kind != TC_EVENT_ARGUMENT); i++) {
        const struct tc_event *event = &events[i];
        const uint16_t code = htole16(code_of(self, event));
        uint64_t step = event->kind == TC_EVENT_ARGUMENT ? 0 : event->ticks - ticks;
        ticks += step;
        latest = tc_max(latest, ticks);
        if (TC_UNLIKELY(step >= TC_LONG_STEP)) {
            tc_output_varint(columns[TC_COLUMN_EXTRAS], step);
            step = TC_LONG_STEP;
        }
        if (TC_UNLIKELY(event->kind >= TC_EVENT_ARGUMENT)) {
            add_extras(columns[TC_COLUMN_EXTRAS], event, instants);
            is_full |= tc_output_buffered(columns[TC_COLUMN_EXTRAS]) > TC_MAX_PAYLOAD_BYTES;
        }
        is_full |= self->symbol_count + 1 >= TC_MAX_SYMBOLS;
        memcpy(codes + 2 * i, &code, sizeof code);
        low[i] = (char)step;
        high[i] = (char)(step >> 8);
    }
    columns[TC_COLUMN_CODES]->next = codes + 2 * i;
    columns[TC_COLUMN_LOW_STEPS]->next = low + i;
    columns[TC_COLUMN_HIGH_STEPS]->next = high + i;
    *count = i;
    *latest_ticks = latest;
    return TC_OK;
}

static enum tc_status compress_columns(struct tc_block_encoder *self, struct tc_error *err) {
    for (size_t i = 0; i < TC_COLUMNS; i++) {
        TC_TRY(tc_output_check(self->columns[i], err));
        TC_TRY(compress(self, self->columns[i]->begin, tc_output_buffered(self->columns[i]),
                        i == TC_COLUMN_LOW_STEPS, err));
    }
    return TC_OK;
}

/* Cancels each exit against an entry of its function just before it, and drops instants. No repair
 * can tell the difference, as long as the first and the last event stay. */
static enum tc_status make_outline(struct tc_block_encoder *self, const struct tc_event *events,
                                   size_t count, struct tc_error *err) {
    self->outline.count = 0;
    TC_TRY(TC_RESERVE(&self->outline, count, err));
    struct tc_event *const first = self->outline.items;
    struct tc_event *top = first;
    *top = events[0];
    for (size_t i = 1; i < count; i++) {
        const struct tc_event *event = &events[i];
        const bool is_last = i + 1 == count;
        if (tc_event_is_exit(event) && !is_last) {
            struct tc_event *entry = top->kind == TC_EVENT_ARGUMENT ? top - top->position : top;
            if (entry > first && entry->function == event->function && !tc_event_is_exit(entry) &&
                entry->kind != TC_EVENT_INFERRED_EXIT) {
                top = entry - 1;
                continue;
            }
        }
        if (TC_LIKELY(event->kind != TC_EVENT_INSTANT) || is_last)
            *++top = *event;
    }
    self->outline.count = (size_t)(top - first) + 1;
    return TC_OK;
}

enum tc_status tc_encode_block(struct tc_block_encoder *encoder, struct tc_event_list list,
                               struct tc_chunk_header *header, const char **body,
                               struct tc_error *err) {
    struct tc_first_times first = {0};
    tc_first_times_add(&first, list.events, list.count);
    header->first_ticks = tc_first_sound_ticks(&first);
    tc_output_truncate(encoder->body, 0);
    TC_TRY(fill_columns(encoder, list.events, &list.count, list.texts, header->first_ticks,
                        &header->latest_ticks, err));
    TC_TRY(compress_columns(encoder, err));
    header->event_count = (uint32_t)list.count;
    header->outline_offset = (uint32_t)tc_output_buffered(encoder->body);
    uint64_t outline_latest;
    TC_TRY(make_outline(encoder, list.events, list.count, err));
    TC_TRY(fill_columns(encoder, encoder->outline.items, &encoder->outline.count, list.texts,
                        header->first_ticks, &outline_latest, err));
    TC_TRY(compress_columns(encoder, err));
    lend_body(encoder, header, body);
    return TC_OK;
}

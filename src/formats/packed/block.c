#define ZSTD_STATIC_LINKING_ONLY /* names a parameter, which the shared library also takes */

#include "formats/packed/block.h"

#include "base/digits.h"
#include "event/time_order.h"

enum {
    SLOT_COUNT = 4 * TC_MAX_SYMBOLS,
    VARINT_BYTES = 10,
    RUN_STEPS = 16,
    /* Codes repeat in long runs. Time steps are noise around a few values, where searching for
     * repeats only takes time and spoils the entropy coding. */
    CODES_LEVEL = 6,
    HURRIED_CODES_LEVEL = 1,
    HURRIED_STEPS_LEVEL = -1000, /* entropy coding alone */
    STEPS_LEVEL = 3,
    STEPS_LEAST_MATCH = 7,
};

/* An event that has not been cancelled so far. */
struct kept_event {
    uint32_t function; /* of an entry that its exit would cancel; otherwise 0 */
    uint32_t index;
    uint8_t jump;   /* of an exit */
    bool is_paired; /* it jumps, and its entry is kept just before it */
};

struct tc_block_encoder {
    ZSTD_CCtx *zstd;
    bool hurries;
    bool steps_back; /* far, in the block so far */
    struct tc_output *body, *columns[TC_COLUMNS];
    TC_VECTOR(struct kept_event) kept;
    TC_VECTOR(struct tc_event) outline;
    TC_VECTOR(uint16_t) steps;
    /* The list's symbols, as a hash table in which 0 is an empty slot. */
    uint32_t symbol_count;
    uint64_t symbols[SLOT_COUNT];
    uint16_t codes[SLOT_COUNT];
    uint32_t slots_by_code[TC_MAX_SYMBOLS];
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
    free(encoder->kept.items);
    free(encoder->steps.items);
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
    static const int levels[2][2] = {{CODES_LEVEL, STEPS_LEVEL},
                                     {HURRIED_CODES_LEVEL, HURRIED_STEPS_LEVEL}};
    ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_compressionLevel, levels[self->hurries][is_steps]);
    ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
    ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_minMatch, is_steps ? STEPS_LEAST_MATCH : 0);
    const size_t packed =
        size == 0 ? 0 : ZSTD_compress2(self->zstd, at + VARINT_BYTES, bound, bytes, size);
    if (ZSTD_isError(packed))
        return TC_FAIL(err, TC_NOMEM, "cannot compress: %s", ZSTD_getErrorName(packed));
    body->next = (char *)memmove(tc_put_varint(at, packed), at + VARINT_BYTES, packed) + packed;
    return TC_OK;
}

static void lend_body(const struct tc_block_encoder *self, struct tc_packet_header *header,
                      const char **body) {
    *body = self->body->begin;
    header->size = (uint32_t)tc_output_buffered(self->body);
    header->body_checksum = tc_packet_checksum(*body, header->size);
}

enum tc_status tc_encode_section(struct tc_block_encoder *encoder, const void *bytes, size_t size,
                                 struct tc_packet_header *header, const char **body,
                                 struct tc_error *err) {
    tc_output_truncate(encoder->body, 0);
    TC_TRY(compress(encoder, bytes, size, false, err));
    lend_body(encoder, header, body);
    return TC_OK;
}

static void add_symbol(struct tc_block_encoder *self, size_t slot, uint64_t symbol,
                       const struct tc_event *bare) {
    struct tc_output *symbols = self->columns[TC_COLUMN_SYMBOLS];
    self->symbols[slot] = symbol;
    self->codes[slot] = htole16((uint16_t)self->symbol_count);
    self->slots_by_code[self->symbol_count++] = (uint32_t)slot;
    tc_output_varint(symbols, bare->kind);
    tc_output_varint(symbols, tc_event_cpu(bare) | (uint32_t)tc_event_jump(bare) << TC_JUMP_SHIFT);
    tc_output_varint(symbols, bare->function);
}

/* A symbol is all of an event but its time. */
TC_INLINE uint64_t plain_symbol(const struct tc_event *event) {
    uint64_t symbol;
    memcpy(&symbol, event, sizeof symbol);
    return symbol;
}

/* Ids are mostly dense, so this keeps the slots in use close together. */
TC_INLINE size_t first_slot(uint32_t function, uint8_t kind) {
    return (4 * function + kind) % SLOT_COUNT;
}

/* Little endian. */
static uint16_t code_of(struct tc_block_encoder *self, const struct tc_event *event) {
    struct tc_event bare = *event;
    if (event->kind >= TC_EVENT_ARGUMENT)
        tc_event_store(&bare, 0, tc_kind_has_function(event->kind) ? event->function : 0,
                       event->kind == TC_EVENT_ARGUMENT ? 0 : tc_event_cpu(event), event->kind);
    const uint64_t symbol = plain_symbol(&bare);
    for (size_t i = first_slot(bare.function, bare.kind);; i += tc_scatter(symbol) >> 40 | 1) {
        const size_t slot = i % SLOT_COUNT;
        if (self->symbols[slot] == 0)
            add_symbol(self, slot, symbol, &bare);
        if (self->symbols[slot] == symbol)
            return self->codes[slot];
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

/* A list on its way into the columns. Meanwhile each exit cancels an entry of its function just
 * before it, and instants are dropped; what is kept is the outline. No repair can tell that from
 * the list, as long as the first and the last event stay. */
struct filling {
    const struct tc_event *events;
    size_t next;
    uint64_t ticks, latest_ticks;
    char *codes;
    uint16_t *steps;
    struct kept_event *top;
};

TC_INLINE void put_event(const struct filling *at, size_t index, uint16_t code, uint64_t step) {
    memcpy(at->codes + 2 * index, &code, sizeof code);
    at->steps[index] = (uint16_t)step;
}

/* Takes an exit of the entry at `top`, and returns the new top. A call that waits is kept, as its
 * entry and its jump, and is cancelled with its callee. If its entry is not at hand, the callee is
 * kept instead, to end it. */
TC_INLINE struct kept_event *cancel(struct kept_event *top, uint8_t jump, uint32_t index) {
    struct kept_event *below = top - 1;
    if (TC_LIKELY((jump | below->jump) == TC_JUMP_NONE) || jump == TC_JUMP_REPLACES)
        return below;
    for (; jump != TC_JUMP_NESTS && below->is_paired; below -= 2)
        if (jump == TC_JUMP_DISPATCHES && below->jump == jump)
            return below;
    if (jump == TC_JUMP_NONE && below->jump == TC_JUMP_NONE)
        return below;
    top[1] = (struct kept_event){0, index, jump, jump != TC_JUMP_NONE};
    return top + 1;
}

/* Goes on while events are plain entries and the exits that cancel them, with known symbols and
 * short steps. */
__attribute__((noinline)) static void fill_fast(const struct tc_block_encoder *self,
                                                struct filling *filling, size_t end) {
    struct filling at = *filling;
    for (const struct tc_event *event = at.events + at.next; at.next < end; at.next++, event++) {
        const uint32_t function = event->function;
        const size_t slot = first_slot(function, event->kind);
        const uint64_t step = event->ticks - at.ticks;
        if (TC_UNLIKELY(step >= TC_LONG_STEP || self->symbols[slot] != plain_symbol(event)))
            break;
        if (event->kind == TC_EVENT_ENTER)
            *++at.top = (struct kept_event){function, (uint32_t)at.next, 0, false};
        else if (TC_LIKELY(tc_event_is_exit(event) && at.top->function == function))
            at.top = cancel(at.top, event->jump, (uint32_t)at.next);
        else
            break;
        at.ticks += step;
        put_event(&at, at.next, self->codes[slot], step);
    }
    filling->next = at.next;
    filling->ticks = at.ticks;
    filling->latest_ticks = tc_max(filling->latest_ticks, at.ticks);
    filling->top = at.top;
}

static void fill_any(struct tc_block_encoder *self, struct filling *at,
                     const struct tc_instant *texts, bool is_last) {
    const struct tc_event *event = &at->events[at->next];
    uint64_t step = event->kind == TC_EVENT_ARGUMENT ? 0 : event->ticks - at->ticks;
    at->ticks += step;
    self->steps_back |= tc_is_long_step_back(at->latest_ticks, at->ticks);
    at->latest_ticks = tc_max(at->latest_ticks, at->ticks);
    if (step >= TC_LONG_STEP)
        tc_output_varint(self->columns[TC_COLUMN_EXTRAS], step);
    add_extras(self->columns[TC_COLUMN_EXTRAS], event, texts);
    put_event(at, at->next, code_of(self, event), tc_min(step, TC_LONG_STEP));
    const bool stays = at->next == 0 || is_last;
    const bool is_entry =
        tc_event_xray_kind(event) == TC_EVENT_ENTER || event->kind == TC_EVENT_ENTER_WITH_ARGUMENTS;
    if (!stays && tc_event_is_exit(event) && at->top->function == event->function)
        at->top = cancel(at->top, event->jump, (uint32_t)at->next);
    else if (event->kind != TC_EVENT_ARGUMENT && (stays || event->kind != TC_EVENT_INSTANT))
        *++at->top = (struct kept_event){is_entry && !stays ? event->function : 0,
                                         (uint32_t)at->next, (uint8_t)tc_event_jump(event), false};
    at->next++;
}

/* In runs of one length, which compilers turn into vector code. All three have room for that. */
static void split_steps(const uint16_t *restrict steps, size_t count, char *restrict low,
                        char *restrict high) {
    for (size_t run = 0; run < count; run += RUN_STEPS)
        for (size_t i = 0; i < RUN_STEPS; i++) {
            low[run + i] = (char)steps[run + i];
            high[run + i] = (char)(steps[run + i] >> 8);
        }
}

/* Whether the next event could be one too many. */
static bool is_nearly_full(const struct tc_block_encoder *self) {
    return self->symbol_count + 3 >= TC_MAX_SYMBOLS ||
           tc_output_buffered(self->columns[TC_COLUMN_EXTRAS]) > TC_MAX_PAYLOAD_BYTES;
}

/* Fills the columns and `kept`. Lowers the list's count if the symbols or the extras run out. */
static enum tc_status fill_columns(struct tc_block_encoder *self, struct tc_event_list *list,
                                   uint64_t first_ticks, uint64_t *latest_ticks,
                                   struct tc_error *err) {
    struct tc_output *const *columns = self->columns;
    for (size_t i = 0; i < TC_COLUMNS; i++)
        tc_output_truncate(columns[i], 0);
    self->kept.count = 0;
    TC_TRY(TC_RESERVE(&self->kept, list->count + 2, err));
    TC_TRY(TC_RESERVE(&self->steps, list->count + RUN_STEPS, err));
    char *codes = tc_output_reserve(columns[TC_COLUMN_CODES], 2 * list->count);
    char *low = tc_output_reserve(columns[TC_COLUMN_LOW_STEPS], list->count + RUN_STEPS);
    char *high = tc_output_reserve(columns[TC_COLUMN_HIGH_STEPS], list->count + RUN_STEPS);
    if (codes == NULL || low == NULL || high == NULL)
        return TC_FAIL_NOMEM(err);
    struct filling at = {list->events,    0, first_ticks, first_ticks, codes, self->steps.items,
                         self->kept.items};
    *at.top = (struct kept_event){0};
    while (self->symbol_count > 0)
        self->symbols[self->slots_by_code[--self->symbol_count]] = 0;
    for (bool is_last = false; !is_last;) {
        fill_fast(self, &at, list->count - 1);
        is_last = at.next + 1 == list->count || is_nearly_full(self);
        do
            fill_any(self, &at, list->texts, is_last);
        while (at.next < list->count && list->events[at.next].kind == TC_EVENT_ARGUMENT);
        is_last |= at.next == list->count;
    }
    columns[TC_COLUMN_CODES]->next = at.codes + 2 * at.next;
    split_steps(at.steps, at.next, low, high);
    columns[TC_COLUMN_LOW_STEPS]->next = low + at.next;
    columns[TC_COLUMN_HIGH_STEPS]->next = high + at.next;
    self->kept.count = (size_t)(at.top - self->kept.items) + 1;
    list->count = at.next;
    *latest_ticks = at.latest_ticks;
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

static enum tc_status make_outline(struct tc_block_encoder *self, struct tc_event_list list,
                                   struct tc_error *err) {
    self->outline.count = 0;
    for (size_t i = 1; i < self->kept.count; i++) {
        size_t index = self->kept.items[i].index;
        do
            TC_TRY(TC_PUSH(&self->outline, list.events[index], err));
        while (++index < list.count && list.events[index].kind == TC_EVENT_ARGUMENT);
    }
    return TC_OK;
}

enum tc_status tc_encode_block(struct tc_block_encoder *encoder, struct tc_event_list list,
                               struct tc_packet_header *header, const char **body,
                               struct tc_error *err) {
    struct tc_first_times first = {0};
    tc_first_times_add(&first, list.events, list.count);
    header->first_ticks = tc_first_sound_ticks(&first);
    tc_output_truncate(encoder->body, 0);
    encoder->steps_back = false;
    TC_TRY(fill_columns(encoder, &list, header->first_ticks, &header->latest_ticks, err));
    if (encoder->steps_back)
        header->flags |= TC_PACKET_STEPS_BACK;
    TC_TRY(compress_columns(encoder, err));
    header->event_count = (uint32_t)list.count;
    header->outline_offset = (uint32_t)tc_output_buffered(encoder->body);
    uint64_t outline_latest;
    TC_TRY(make_outline(encoder, list, err));
    struct tc_event_list outline = {encoder->outline.items, encoder->outline.count, list.texts};
    TC_TRY(fill_columns(encoder, &outline, header->first_ticks, &outline_latest, err));
    TC_TRY(compress_columns(encoder, err));
    lend_body(encoder, header, body);
    return TC_OK;
}

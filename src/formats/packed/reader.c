/* Decodes a packed log's blocks. A segment is one block; the window stays on it until it is done.
 */
#include "formats/packed/exits.h"
#include "formats/packed/packed.h"

#include <zstd.h>

struct block {
    ZSTD_DCtx *zstd;
    struct tc_section columns[TC_COLUMNS];
    TC_VECTOR(struct tc_event) symbols;
    struct tc_span extras;
    size_t count, next;
};

static bool recognizes(const uint8_t *head, size_t size) {
    return tc_starts_with(head, size, TC_PACKED_MAGIC);
}

static void destroy_block(void *state) {
    struct block *block = state;
    ZSTD_freeDCtx(block->zstd);
    for (size_t i = 0; i < TC_COLUMNS; i++)
        free(block->columns[i].bytes.items);
    free(block->symbols.items);
    free(block);
}

static enum tc_status create_block(struct tc_cursor *cursor, struct tc_error *err) {
    struct block *block = calloc(1, sizeof *block);
    if (block == NULL)
        return TC_FAIL_NOMEM(err);
    cursor->state = block;
    cursor->destroy_state = destroy_block;
    block->zstd = ZSTD_createDCtx();
    return block->zstd == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
}

static bool is_sound_symbol(const struct tc_log *log, uint64_t kind, uint64_t function) {
    const bool is_own_kind = kind >= TC_EVENT_INFERRED_EXIT && kind <= TC_EVENT_LAST_SEEN;
    return (function != 0 || !tc_kind_has_function(kind)) && function <= UINT32_MAX &&
           (kind <= TC_EVENT_INSTANT || (is_own_kind && log->is_recording));
}

static enum tc_status load_symbols(const struct tc_log *log, struct block *block, bool *sound,
                                   struct tc_error *err) {
    struct tc_span span = tc_section_span(&block->columns[TC_COLUMN_SYMBOLS]);
    for (block->symbols.count = 0; tc_span_size(span) > 0 && *sound;) {
        const uint64_t kind = tc_span_varint(&span);
        const uint64_t cpu = tc_span_varint(&span);
        const uint64_t function = tc_span_varint(&span);
        *sound = !span.failed && is_sound_symbol(log, kind, function) &&
                 block->symbols.count <= UINT16_MAX;
        TC_TRY(TC_RESERVE(&block->symbols, 1, err));
        struct tc_event *symbol = &block->symbols.items[block->symbols.count++];
        tc_event_store(symbol, 0, (uint32_t)function, (uint16_t)cpu, (uint8_t)kind);
        if (tc_event_is_exit(symbol))
            symbol->jump = (cpu >> TC_JUMP_SHIFT) % TC_JUMP_KINDS;
    }
    return TC_OK;
}

static int compare_to_entry(const void *offset, const void *entry) {
    return tc_compare(*(const uint64_t *)offset, tc_load64(entry, false));
}

/* The index has a copy of each header, in case the block's own is damaged. */
static bool load_header(struct tc_cursor *cursor, struct tc_packet_header *header) {
    const struct tc_log *log = cursor->log;
    const uint64_t offset = tc_window_offset(&cursor->window);
    if (tc_packet_header_load(cursor->window.next, header))
        return true;
    const uint8_t *entry = log->index_entry_count == 0
                               ? NULL
                               : bsearch(&offset, log->index_entries, log->index_entry_count,
                                         TC_INDEX_ENTRY_BYTES, compare_to_entry);
    return entry != NULL && tc_packet_header_load(entry + sizeof offset, header);
}

static void note_loss(struct tc_cursor *cursor, const struct tc_packet_header *header) {
    const struct tc_clock *clock = &cursor->log->clock;
    const uint64_t ticks = header->latest_ticks - tc_min(header->first_ticks, header->latest_ticks);
    const tc_uint128 ns = (tc_uint128)ticks * TC_NS_PER_SECOND / clock->hz;
    cursor->repairs.lost_events += header->event_count;
    cursor->repairs.lost_ns += ns > TC_MAX_TIME_NS ? 0 : (uint64_t)ns;
}

/* A block that lies outside the times wanted is read by its outline, which leaves the same calls
 * open. */
static enum tc_status load_block(struct tc_cursor *cursor, struct block *block, bool *sound,
                                 struct tc_error *err) {
    struct tc_window *window = &cursor->window;
    struct tc_packet_header header;
    TC_TRY(tc_window_want(window, tc_window_remaining(window), err));
    const uint8_t *body = window->next + TC_PACKET_HEADER_BYTES;
    *sound = load_header(cursor, &header) &&
             header.size == tc_window_remaining(window) - TC_PACKET_HEADER_BYTES;
    if (*sound && tc_packet_checksum(body, header.size) != header.body_checksum) {
        note_loss(cursor, &header);
        *sound = false;
    }
    if (!*sound)
        return TC_OK;
    const bool by_outline =
        !cursor->thread->may_be_set_back &&
        (header.latest_ticks < cursor->wanted.from || header.first_ticks > cursor->wanted.to);
    struct tc_span span = {body + (by_outline ? header.outline_offset : 0), body + header.size,
                           false};
    for (size_t i = 0; i < TC_COLUMNS; i++)
        TC_TRY(tc_section_load(&block->columns[i], &span, block->zstd, err));
    block->count = block->columns[TC_COLUMN_LOW_STEPS].bytes.count;
    block->next = 0;
    block->extras = tc_section_span(&block->columns[TC_COLUMN_EXTRAS]);
    cursor->ticks = header.first_ticks;
    *sound = !span.failed && block->columns[TC_COLUMN_HIGH_STEPS].bytes.count == block->count &&
             block->columns[TC_COLUMN_CODES].bytes.count == 2 * block->count;
    return load_symbols(cursor->log, block, sound, err);
}

/* Takes function events with short steps while nothing else comes. */
static void decode_fast(struct tc_cursor *cursor, struct block *block, struct tc_batch *batch) {
    const uint8_t *codes = block->columns[TC_COLUMN_CODES].bytes.items;
    const uint8_t *low = block->columns[TC_COLUMN_LOW_STEPS].bytes.items;
    const uint8_t *high = block->columns[TC_COLUMN_HIGH_STEPS].bytes.items;
    const struct tc_event *symbols = block->symbols.items;
    const size_t symbol_count = block->symbols.count;
    const size_t end = tc_min(block->count, block->next + batch->limit - batch->count);
    struct tc_event *event = batch->events + batch->count;
    uint64_t ticks = cursor->ticks;
    size_t i = block->next;
    for (; i < end; i++, event++) {
        const size_t code = tc_load16(codes + 2 * i, false);
        const size_t step = (size_t)high[i] << 8 | low[i];
        if (TC_UNLIKELY(code >= symbol_count || step == TC_LONG_STEP))
            break;
        memcpy(event, &symbols[code], offsetof(struct tc_event, ticks));
        event->ticks = ticks += step;
        if (TC_UNLIKELY(event->kind >= TC_EVENT_ARGUMENT))
            break;
    }
    /* The event that stopped the loop is left whole for decode_other. */
    cursor->ticks = event > batch->events + batch->count ? event[-1].ticks : cursor->ticks;
    batch->count += i - block->next;
    block->next = i;
}

static enum tc_status decode_other(struct tc_cursor *cursor, struct block *block,
                                   struct tc_batch *batch, struct tc_error *err) {
    const size_t i = block->next++;
    const size_t code = tc_load16(block->columns[TC_COLUMN_CODES].bytes.items + 2 * i, false);
    const size_t step = (size_t)block->columns[TC_COLUMN_HIGH_STEPS].bytes.items[i] << 8 |
                        block->columns[TC_COLUMN_LOW_STEPS].bytes.items[i];
    struct tc_span *extras = &block->extras;
    extras->failed |= code >= block->symbols.count;
    cursor->ticks += step == TC_LONG_STEP ? tc_span_varint(extras) : step;
    if (extras->failed)
        return TC_OK;
    struct tc_event event = block->symbols.items[code];
    event.ticks = cursor->ticks;
    if (event.kind == TC_EVENT_ARGUMENT)
        return tc_batch_add_argument(batch, tc_span_varint(extras), err);
    if (!tc_event_has_text(&event)) {
        batch->events[batch->count++] = event;
        return TC_OK;
    }
    const uint64_t type = event.kind == TC_EVENT_INSTANT ? tc_span_varint(extras) : 0;
    const struct tc_span data = tc_span_counted(extras);
    const struct tc_instant instant = {(const char *)data.next, tc_span_size(data), type > 0,
                                       (uint16_t)(type - (type > 0))};
    return extras->failed ? TC_OK : tc_batch_add_text(batch, event, instant, err);
}

static enum tc_status decode(struct tc_cursor *cursor, struct tc_batch *batch,
                             struct tc_error *err) {
    if (cursor->state == NULL)
        TC_TRY(create_block(cursor, err));
    struct block *block = cursor->state;
    bool sound = true;
    if (tc_window_available(&cursor->window) == 0)
        TC_TRY(load_block(cursor, block, &sound, err));
    while (sound && block->next < block->count && batch->count < batch->limit) {
        decode_fast(cursor, block, batch);
        if (block->next < block->count && batch->count < batch->limit)
            TC_TRY(decode_other(cursor, block, batch, err));
        sound = !block->extras.failed;
    }
    if (!sound) {
        tc_repairs_note(&cursor->repairs, TC_REPAIR_DAMAGE, tc_window_offset(&cursor->window));
        cursor->repairs.counts[TC_REPAIR_GAP]++;
        cursor->at_gap = true;
    }
    if (!sound || block->next == block->count)
        tc_window_skip_rest(&cursor->window);
    return TC_OK;
}

const struct tc_reader tc_packed_reader = {.name = "trieconv packed log",
                                           .recognizes = recognizes,
                                           .index = tc_packed_index,
                                           .decode = decode,
                                           .read_exits = tc_unpack_exits,
                                           .indexes_times = true,
                                           .has_blocks = true};

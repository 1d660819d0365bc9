#include "read/fdr.h"

static bool recognizes(const uint8_t *head, size_t size) {
    return tc_xray_header_recognizes(head, size, TC_XRAY_FDR);
}

/* Takes function records while nothing else comes. */
TC_INLINE void decode_functions(struct tc_cursor *cursor, struct tc_batch *batch, bool big_endian) {
    const uint8_t *bytes = cursor->window.next;
    struct tc_event *next = batch->events + batch->count;
    const struct tc_event *end =
        next + tc_min(batch->limit - batch->count,
                      tc_window_available(&cursor->window) / TC_FDR_FUNCTION_BYTES);
    const uint16_t cpu = cursor->cpu;
    struct tc_event event = {.ticks = cursor->ticks};
    for (; next < end; bytes += TC_FDR_FUNCTION_BYTES) {
        if (TC_UNLIKELY(!tc_fdr_parse_function(tc_load32(bytes, big_endian), big_endian, &event)))
            break;
        event.ticks += tc_load32(bytes + 4, big_endian);
        tc_event_store(next++, event.ticks, event.function, cpu, event.kind);
    }
    cursor->ticks = event.ticks;
    cursor->window.next = bytes;
    batch->count = (size_t)(next - batch->events);
}

static enum tc_status add_instant(struct tc_cursor *cursor, struct tc_batch *batch,
                                  const struct tc_fdr_record *record, const char *payload,
                                  struct tc_error *err) {
    const struct tc_instant instant = {payload, record->payload_size,
                                       record->kind == TC_FDR_TYPED_EVENT, record->type};
    const bool has_cpu = cursor->log->header.version == 4 && !instant.typed;
    cursor->repairs.has_short_buffers |= instant.typed && record->relative;
    if (record->relative)
        cursor->ticks += record->ticks;
    return tc_batch_add_instant(batch, record->relative ? cursor->ticks : record->ticks,
                                has_cpu ? record->cpu : cursor->cpu, instant, err);
}

static enum tc_status decode_other(struct tc_cursor *cursor, struct tc_batch *batch,
                                   struct tc_error *err) {
    const struct tc_log *log = cursor->log;
    const uint64_t offset = tc_window_offset(&cursor->window);
    struct tc_fdr_record record;
    const char *payload = NULL;
    TC_TRY(tc_fdr_read(&log->header, &cursor->window, &record, &payload, err));
    switch (record.kind) {
    case TC_FDR_NEW_CPU:
        cursor->cpu = record.cpu;
        cursor->ticks = record.ticks;
        break;
    case TC_FDR_TSC_WRAP:
        cursor->ticks = record.ticks;
        break;
    case TC_FDR_ARGUMENT:
        return tc_batch_add_argument(batch, record.value, err);
    case TC_FDR_CUSTOM_EVENT:
    case TC_FDR_TYPED_EVENT:
        return add_instant(cursor, batch, &record, payload, err);
    case TC_FDR_END_OF_BUFFER:
        tc_window_skip_rest(&cursor->window);
        break;
    case TC_FDR_CUT: /* the runtime itself cuts 16 bytes off a buffer for each typed event in it */
        if (cursor->window.limit < log->input.size || log->repairs.counts[TC_REPAIR_CUT_SHORT] == 0)
            tc_repairs_note(&cursor->repairs, TC_REPAIR_DAMAGE, offset);
        break;
    default: /* the rest belong in a buffer's preamble, which is no part of a segment */
        tc_repairs_note(&cursor->repairs, TC_REPAIR_DAMAGE, offset);
    }
    return TC_OK;
}

static enum tc_status decode(struct tc_cursor *cursor, struct tc_batch *batch,
                             struct tc_error *err) {
    TC_TRY(tc_window_want(&cursor->window, TC_FDR_METADATA_BYTES, err));
    const size_t before = batch->count;
    if (cursor->log->header.big_endian)
        decode_functions(cursor, batch, true);
    else
        decode_functions(cursor, batch, false);
    return batch->count > before ? TC_OK : decode_other(cursor, batch, err);
}

const struct tc_reader tc_fdr_reader = {.name = "XRay flight data recorder",
                                        .recognizes = recognizes,
                                        .index = tc_fdr_index,
                                        .decode = decode};

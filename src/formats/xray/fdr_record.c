/* The layout of each FDR record. Bytes that are not read here hold garbage. */
#include "formats/xray/fdr.h"

#include <inttypes.h>

static void parse_event(const struct tc_xray_header *header, const uint8_t *bytes,
                        struct tc_fdr_record *record) {
    const bool big_endian = header->big_endian;
    record->payload_size = tc_load32(bytes + 1, big_endian);
    record->relative = header->version >= 5;
    record->ticks =
        record->relative ? tc_load32(bytes + 5, big_endian) : tc_load64(bytes + 5, big_endian);
    if (record->kind == TC_FDR_TYPED_EVENT)
        record->type = tc_load16(bytes + (record->relative ? 9 : 13), big_endian);
    else if (header->version == 4)
        record->cpu = tc_load16(bytes + 13, big_endian);
}

static struct tc_fdr_record parse_metadata(const struct tc_xray_header *header, unsigned kind,
                                           const uint8_t *bytes) {
    const bool big_endian = header->big_endian;
    struct tc_fdr_record record = {.kind = kind <= TC_FDR_PID ? kind : TC_FDR_DAMAGED,
                                   .size = TC_FDR_METADATA_BYTES};
    switch (record.kind) {
    case TC_FDR_NEW_BUFFER:
    case TC_FDR_PID:
        record.value = tc_load32(bytes + 1, big_endian);
        break;
    case TC_FDR_END_OF_BUFFER:
        record.kind = header->version == 1 ? TC_FDR_END_OF_BUFFER : TC_FDR_DAMAGED;
        break;
    case TC_FDR_NEW_CPU:
        record.cpu = tc_load16(bytes + 1, big_endian);
        record.ticks = tc_load64(bytes + 3, big_endian);
        break;
    case TC_FDR_TSC_WRAP:
        record.ticks = tc_load64(bytes + 1, big_endian);
        break;
    case TC_FDR_WALL_TIME:
        record.value = tc_load64(bytes + 1, big_endian);
        record.microseconds = tc_load32(bytes + 9, big_endian);
        break;
    case TC_FDR_CUSTOM_EVENT:
    case TC_FDR_TYPED_EVENT:
        parse_event(header, bytes, &record);
        break;
    case TC_FDR_ARGUMENT:
    case TC_FDR_EXTENTS:
        record.value = tc_load64(bytes + 1, big_endian);
        break;
    default:
        break;
    }
    return record;
}

struct tc_fdr_record tc_fdr_parse(const struct tc_xray_header *header, const uint8_t *bytes,
                                  size_t size) {
    const struct tc_fdr_record cut = {.kind = TC_FDR_CUT, .size = size};
    const bool big_endian = header->big_endian;
    if (size < TC_FDR_FUNCTION_BYTES)
        return cut;
    if ((bytes[0] & (big_endian ? 0x80 : 1)) != 0)
        return size < TC_FDR_METADATA_BYTES
                   ? cut
                   : parse_metadata(header, big_endian ? bytes[0] & 0x7fU : bytes[0] >> 1U, bytes);
    struct tc_event event;
    const bool sound = tc_fdr_parse_function(tc_load32(bytes, big_endian), big_endian, &event);
    return (struct tc_fdr_record){.kind = sound ? TC_FDR_FUNCTION : TC_FDR_DAMAGED,
                                  .size = TC_FDR_FUNCTION_BYTES,
                                  .value = event.function,
                                  .ticks = tc_load32(bytes + 4, big_endian),
                                  .relative = true,
                                  .type = event.kind};
}

enum tc_status tc_fdr_read(const struct tc_xray_header *header, struct tc_window *window,
                           struct tc_fdr_record *record, const char **payload,
                           struct tc_error *err) {
    TC_TRY(tc_window_want(window, TC_FDR_METADATA_BYTES, err));
    *record = tc_fdr_parse(header, window->next, tc_window_available(window));
    if (record->payload_size > tc_window_remaining(window) - record->size) {
        /* No buffer holds such a size, so it is damage, and the next record may be sound. */
        const bool absurd = record->payload_size > tc_max(header->buffer_bytes, TC_WINDOW_BYTES);
        *record = (struct tc_fdr_record){.kind = absurd ? TC_FDR_DAMAGED : TC_FDR_CUT,
                                         .size = record->size};
    }
    if (record->kind == TC_FDR_CUT) {
        tc_window_skip_rest(window);
        return TC_OK;
    }
    if (record->payload_size > TC_MAX_PAYLOAD_BYTES)
        return TC_FAIL(err, TC_LIMIT, "an event holds %" PRIu32 " bytes; the limit is %d",
                       record->payload_size, TC_MAX_PAYLOAD_BYTES);
    TC_TRY(tc_window_want(window, record->size + record->payload_size, err));
    *payload = (const char *)window->next + record->size;
    window->next += record->size + record->payload_size;
    return TC_OK;
}

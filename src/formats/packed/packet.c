#include "formats/packed/packed.h"

#include <zlib.h>
#include <zstd.h>

uint32_t tc_packet_checksum(const void *bytes, size_t size) {
    return (uint32_t)crc32_z(0, bytes, size);
}

static uint8_t *store(uint8_t *at, uint64_t value, size_t size) {
    value = htole64(value);
    return mempcpy(at, &value, size);
}

void tc_packet_header_store(const struct tc_packet_header *header,
                            uint8_t bytes[TC_PACKET_HEADER_BYTES]) {
    uint8_t *at = mempcpy(bytes, TC_PACKET_MAGIC, 4);
    at = store(store(store(at, header->type, 2), header->flags, 2), header->size, 4);
    at = store(store(at, header->thread.pid, 4), header->thread.tid, 4);
    at = store(store(at, header->number, 4), header->outline_offset, 4);
    at = store(store(at, header->first_ticks, 8), header->latest_ticks, 8);
    at = store(store(at, header->event_count, 4), header->body_checksum, 4);
    store(at, tc_packet_checksum(bytes, TC_PACKET_CHECKED_BYTES), 4);
}

bool tc_packet_header_load(const uint8_t bytes[TC_PACKET_HEADER_BYTES],
                           struct tc_packet_header *header) {
    if (memcmp(bytes, TC_PACKET_MAGIC, 4) != 0 ||
        tc_load32(bytes + TC_PACKET_CHECKED_BYTES, false) !=
            tc_packet_checksum(bytes, TC_PACKET_CHECKED_BYTES))
        return false;
    *header = (struct tc_packet_header){
        .type = tc_load16(bytes + 4, false),
        .flags = tc_load16(bytes + 6, false),
        .size = tc_load32(bytes + 8, false),
        .thread = {tc_load32(bytes + 12, false), tc_load32(bytes + 16, false)},
        .number = tc_load32(bytes + 20, false),
        .outline_offset = tc_load32(bytes + 24, false),
        .first_ticks = tc_load64(bytes + 28, false),
        .latest_ticks = tc_load64(bytes + 36, false),
        .event_count = tc_load32(bytes + 44, false),
        .body_checksum = tc_load32(bytes + 48, false)};
    return header->outline_offset <= header->size && header->size <= INT32_MAX;
}

enum tc_status tc_section_load(struct tc_section *section, struct tc_span *span, ZSTD_DCtx *zstd,
                               struct tc_error *err) {
    const struct tc_span frame = tc_span_counted(span);
    const unsigned long long size =
        tc_span_size(frame) == 0 ? 0 : ZSTD_getFrameContentSize(frame.next, tc_span_size(frame));
    section->bytes.count = 0;
    span->failed |= size > TC_MAX_SECTION_BYTES;
    TC_TRY(TC_RESERVE(&section->bytes, span->failed ? 0 : size, err));
    if (!span->failed && size > 0)
        span->failed = ZSTD_decompressDCtx(zstd, section->bytes.items, size, frame.next,
                                           tc_span_size(frame)) != size;
    section->bytes.count = span->failed ? 0 : size;
    return TC_OK;
}

/* A blind change to a packed log only ever breaks a checksum. This one changes a packet's header or
 * the content of one of its sections, and then makes the sizes and checksums right again. */
#include "formats/packed/packed.h"
#include "fuzz.h"
#include "io/output.h"

enum { MAX_CONTENT_BYTES = 16 << 10 };

struct packet {
    uint8_t *start;
    struct tc_packet_header header;
};

static void seal_header(uint8_t *header) {
    memcpy(header, TC_PACKET_MAGIC, sizeof TC_PACKET_MAGIC - 1);
    const uint32_t checksum = htole32(tc_packet_checksum(header, TC_PACKET_CHECKED_BYTES));
    memcpy(header + TC_PACKET_CHECKED_BYTES, &checksum, sizeof checksum);
}

/* Any whole packet is as likely. `start` is NULL if there is none. */
static struct packet choose_packet(uint8_t *data, size_t size) {
    struct packet chosen = {0};
    struct tc_packet_header header;
    for (size_t at = 0, seen = 0; at + TC_PACKET_HEADER_BYTES <= size; at++)
        if (tc_packet_header_load(data + at, &header) &&
            header.size <= size - at - TC_PACKET_HEADER_BYTES && one_in(++seen))
            chosen = (struct packet){data + at, header};
    return chosen;
}

/* Any section is as likely. The result includes its count, and is empty if there is none. */
static struct tc_span choose_section(struct tc_span body) {
    struct tc_span chosen = {0};
    for (size_t seen = 1; tc_span_size(body) > 0 && !body.failed; seen++) {
        const uint8_t *start = body.next;
        tc_span_counted(&body);
        if (!body.failed && one_in(seen))
            chosen = (struct tc_span){start, body.next, false};
    }
    return chosen;
}

/* Half of the changes keep the size, since a block's columns must be equally long. */
static void write_mutated_section(struct tc_span section, uint16_t type, struct tc_output *out) {
    uint8_t content[MAX_CONTENT_BYTES] = {0};
    const struct tc_span frame = tc_span_counted(&section);
    size_t size = ZSTD_decompress(content, sizeof content, frame.next, tc_span_size(frame));
    size = ZSTD_isError(size) ? 0 : size;
    if (size > 0 && one_in(2))
        LLVMFuzzerMutate(content, size, size);
    else
        size = LLVMFuzzerMutate(content, size, sizeof content);
    for (size_t end = TC_INDEX_ENTRY_BYTES; type == TC_PACKET_INDEX && end <= size;
         end += TC_INDEX_ENTRY_BYTES)
        seal_header(content + end - TC_PACKET_HEADER_BYTES);

    uint8_t compressed[ZSTD_COMPRESSBOUND(MAX_CONTENT_BYTES)];
    size = ZSTD_compress(compressed, sizeof compressed, content, size, 1);
    tc_output_varint(out, size);
    tc_output_bytes(out, compressed, size);
}

size_t mutate_packed(uint8_t *data, size_t size, size_t capacity) {
    struct packet packet = choose_packet(data, size);
    if (packet.start == NULL)
        return LLVMFuzzerMutate(data, size, capacity);
    uint8_t *body = packet.start + TC_PACKET_HEADER_BYTES;
    const struct tc_span section =
        choose_section((struct tc_span){body, body + packet.header.size, false});
    if (tc_span_size(section) == 0 || one_in(4)) {
        LLVMFuzzerMutate(packet.start, TC_PACKET_CHECKED_BYTES, TC_PACKET_CHECKED_BYTES);
        seal_header(packet.start);
        return size;
    }

    struct tc_output *buffer = create_buffer();
    write_mutated_section(section, packet.header.type, buffer);
    const struct bytes replacement = bytes_of(buffer);
    const size_t growth = replacement.size - tc_span_size(section); /* modulo 2^64 */
    if (size + growth <= capacity) {
        const size_t offset = (size_t)(section.next - body);
        memmove(body + offset + replacement.size, section.end, (size_t)(data + size - section.end));
        memcpy(body + offset, replacement.data, replacement.size);
        size += growth;
        packet.header.size += (uint32_t)growth;
        packet.header.outline_offset +=
            offset < packet.header.outline_offset ? (uint32_t)growth : 0;
        packet.header.body_checksum = tc_packet_checksum(body, packet.header.size);
        tc_packet_header_store(&packet.header, packet.start);
    }
    tc_output_destroy(buffer);
    return size;
}

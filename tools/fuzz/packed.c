/* A blind change to a packed log only ever breaks a checksum. This one changes a chunk's header or
 * the content of one of its sections, and then makes the sizes and checksums right again. */
#include "read/packed.h"
#include "base/output.h"
#include "fuzz.h"

enum { MAX_CONTENT_BYTES = 16 << 10 };

struct chunk {
    uint8_t *start;
    struct tc_chunk_header header;
};

static void seal_header(uint8_t *header) {
    memcpy(header, TC_CHUNK_MAGIC, sizeof TC_CHUNK_MAGIC - 1);
    const uint32_t checksum = htole32(tc_chunk_checksum(header, TC_CHUNK_CHECKED_BYTES));
    memcpy(header + TC_CHUNK_CHECKED_BYTES, &checksum, sizeof checksum);
}

/* Any whole chunk is as likely. `start` is NULL if there is none. */
static struct chunk choose_chunk(uint8_t *data, size_t size) {
    struct chunk chosen = {0};
    struct tc_chunk_header header;
    for (size_t at = 0, seen = 0; at + TC_CHUNK_HEADER_BYTES <= size; at++)
        if (tc_chunk_header_load(data + at, &header) &&
            header.size <= size - at - TC_CHUNK_HEADER_BYTES && one_in(++seen))
            chosen = (struct chunk){data + at, header};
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
    for (size_t end = TC_INDEX_ENTRY_BYTES; type == TC_CHUNK_INDEX && end <= size;
         end += TC_INDEX_ENTRY_BYTES)
        seal_header(content + end - TC_CHUNK_HEADER_BYTES);

    uint8_t compressed[ZSTD_COMPRESSBOUND(MAX_CONTENT_BYTES)];
    size = ZSTD_compress(compressed, sizeof compressed, content, size, 1);
    tc_output_varint(out, size);
    tc_output_bytes(out, compressed, size);
}

size_t mutate_packed(uint8_t *data, size_t size, size_t capacity) {
    struct chunk chunk = choose_chunk(data, size);
    if (chunk.start == NULL)
        return LLVMFuzzerMutate(data, size, capacity);
    uint8_t *body = chunk.start + TC_CHUNK_HEADER_BYTES;
    const struct tc_span section =
        choose_section((struct tc_span){body, body + chunk.header.size, false});
    if (tc_span_size(section) == 0 || one_in(4)) {
        LLVMFuzzerMutate(chunk.start, TC_CHUNK_CHECKED_BYTES, TC_CHUNK_CHECKED_BYTES);
        seal_header(chunk.start);
        return size;
    }

    struct tc_output *buffer = create_buffer();
    write_mutated_section(section, chunk.header.type, buffer);
    const struct bytes replacement = bytes_of(buffer);
    const size_t growth = replacement.size - tc_span_size(section); /* modulo 2^64 */
    if (size + growth <= capacity) {
        const size_t offset = (size_t)(section.next - body);
        memmove(body + offset + replacement.size, section.end, (size_t)(data + size - section.end));
        memcpy(body + offset, replacement.data, replacement.size);
        size += growth;
        chunk.header.size += (uint32_t)growth;
        chunk.header.outline_offset += offset < chunk.header.outline_offset ? (uint32_t)growth : 0;
        chunk.header.body_checksum = tc_chunk_checksum(body, chunk.header.size);
        tc_chunk_header_store(&chunk.header, chunk.start);
    }
    tc_output_destroy(buffer);
    return size;
}

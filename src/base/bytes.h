/* Integers from bytes. */
#ifndef TC_BASE_BYTES_H
#define TC_BASE_BYTES_H

#include "base/common.h"

#include <endian.h>
#include <string.h>

/* Unaligned, and of either byte order. The caller has checked that the bytes are there. */

TC_INLINE uint16_t tc_load16(const uint8_t *bytes, bool big_endian) {
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian ? be16toh(value) : le16toh(value);
}

TC_INLINE uint32_t tc_load32(const uint8_t *bytes, bool big_endian) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian ? be32toh(value) : le32toh(value);
}

TC_INLINE uint64_t tc_load64(const uint8_t *bytes, bool big_endian) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian ? be64toh(value) : le64toh(value);
}

/* Bytes being parsed. Reading past their end sets `failed`, and gives zeros. */
struct tc_span {
    const uint8_t *next, *end;
    bool failed;
};

static inline size_t tc_span_size(struct tc_span span) {
    return (size_t)((uintptr_t)span.end - (uintptr_t)span.next);
}

static inline uint64_t tc_span_varint(struct tc_span *span) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && span->next < span->end; shift += 7) {
        value |= (uint64_t)(*span->next & 0x7f) << shift;
        if (*span->next++ < 0x80)
            return value;
    }
    span->failed = true;
    return 0;
}

/* A varint size and that many bytes. */
static inline struct tc_span tc_span_counted(struct tc_span *span) {
    uint64_t size = tc_span_varint(span);
    span->failed |= size > tc_span_size(*span);
    size = span->failed ? 0 : size;
    span->next += size;
    return (struct tc_span){span->next - size, span->next, span->failed};
}

#endif

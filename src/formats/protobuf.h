/* Protocol buffers, written into room that the caller has reserved. Each function returns the end.
 */
#ifndef TC_FORMATS_PROTOBUF_H
#define TC_FORMATS_PROTOBUF_H

#include "base/digits.h"

#include <endian.h>

/* The most that a field takes, besides the bytes or the fields that it holds. */
enum { TC_PROTO_FIELD_BYTES = 12 };

TC_INLINE char *tc_proto_key(char *at, unsigned field, unsigned wire_type) {
    return tc_put_varint(at, field << 3 | wire_type);
}

TC_INLINE char *tc_proto_number(char *at, unsigned field, uint64_t value) {
    return tc_put_varint(tc_proto_key(at, field, 0), value);
}

static inline char *tc_proto_double(char *at, unsigned field, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    return tc_put_bytes(tc_proto_key(at, field, 1), &bits, sizeof bits);
}

static inline char *tc_proto_bytes(char *at, unsigned field, const void *bytes, size_t size) {
    return tc_put_bytes(tc_put_varint(tc_proto_key(at, field, 2), size), bytes, size);
}

static inline char *tc_proto_string(char *at, unsigned field, const char *text) {
    return tc_proto_bytes(at, field, text, strlen(text));
}

/* Starts a nested message; give the result to tc_proto_close with the message's end. */
TC_INLINE char *tc_proto_open(char *at, unsigned field) {
    return tc_proto_key(at, field, 2) + 1;
}

/* One byte was left for the size, so a long message has to move. */
TC_INLINE char *tc_proto_close(char *start, char *end) {
    const size_t size = (size_t)(end - start);
    if (TC_LIKELY(size < 0x80)) {
        start[-1] = (char)size;
        return end;
    }
    char digits[TC_PROTO_FIELD_BYTES];
    const size_t more = (size_t)(tc_put_varint(digits, size) - digits) - 1;
    memmove(start + more, start, size);
    memcpy(start - 1, digits, more + 1);
    return end + more;
}

#endif

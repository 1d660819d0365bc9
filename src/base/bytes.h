/* Unaligned integers of either byte order. The caller has checked that the bytes are there. */
#ifndef TC_BASE_BYTES_H
#define TC_BASE_BYTES_H

#include "base/common.h"

#include <endian.h>
#include <string.h>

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

#endif

#include "event/xray_header.h"

#include "base/bytes.h"

#include <inttypes.h>

enum { HIGHEST_LIKELY_VERSION = 31, NEWEST_VERSION = 5 };

/* Versions are small, so only a big-endian one starts with a zero. */
static bool is_big_endian(const uint8_t *bytes) {
    return bytes[0] == 0;
}

bool tc_xray_header_recognizes(const uint8_t *head, size_t size, enum tc_xray_mode mode) {
    if (size < 4)
        return false;
    const uint16_t version = tc_load16(head, is_big_endian(head));
    return version >= 1 && version <= HIGHEST_LIKELY_VERSION &&
           tc_load16(head + 2, is_big_endian(head)) == mode;
}

/* Basic-mode runtimes leave the other flag bits and the last 16 bytes uninitialised. */
static struct tc_xray_header parse(const uint8_t bytes[TC_XRAY_HEADER_BYTES]) {
    const bool big_endian = is_big_endian(bytes);
    /* A big-endian compiler packs the two flags from the top of their byte. */
    const unsigned flags = big_endian ? (bytes[4] >> 7 | (bytes[4] >> 5 & 2) | bytes[7]) : bytes[4];
    return (struct tc_xray_header){.version = tc_load16(bytes, big_endian),
                                   .mode = tc_load16(bytes + 2, big_endian),
                                   .big_endian = big_endian,
                                   .constant_tsc = (flags & 1) != 0,
                                   .nonstop_tsc = (flags & 2) != 0,
                                   .hz = tc_load64(bytes + 8, big_endian),
                                   .buffer_bytes = tc_load64(bytes + 16, big_endian)};
}

enum tc_status tc_xray_header_read(const struct tc_input *input, uint16_t newest_version,
                                   struct tc_xray_header *header, struct tc_error *err) {
    uint8_t bytes[TC_XRAY_HEADER_BYTES];
    TC_TRY(tc_input_read_header(input, bytes, sizeof bytes, err));
    *header = parse(bytes);
    if (header->version > newest_version)
        return TC_FAIL(
            err, TC_MALFORMED, "byte 0: unknown version %u of XRay's %s log (1 to %u are read)",
            header->version, header->mode == TC_XRAY_FDR ? "FDR" : "basic-mode", newest_version);
    return TC_OK;
}

enum tc_status tc_xray_header_check_appended(const struct tc_xray_header *first,
                                             const uint8_t bytes[TC_XRAY_HEADER_BYTES],
                                             uint64_t offset, bool *found, struct tc_error *err) {
    const struct tc_xray_header other = parse(bytes);
    *found = other.version == first->version && other.mode == first->mode &&
             other.big_endian == first->big_endian && other.hz == first->hz;
    /* Damage must not pass for a header. Every runtime sets both flags and a round frequency. */
    const bool from_a_runtime = other.version >= 3 && other.version <= NEWEST_VERSION &&
                                other.mode <= TC_XRAY_FDR && other.constant_tsc &&
                                other.nonstop_tsc && other.hz % 1000 == 0 &&
                                other.hz / 1000000 >= 100 && other.hz / 1000000 <= 100000;
    if (!*found && from_a_runtime)
        return TC_FAIL(err, TC_MALFORMED,
                       "byte %" PRIu64 ": a log of another mode, version or frequency is appended "
                       "here; pass the two as separate files",
                       offset);
    return TC_OK;
}

#include "formats/xray/header.h"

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
static struct tc_xray_header parse(const uint8_t bytes[TC_XRAY_HEADER_BYTES],
                                   struct tc_timer *timer) {
    const bool big_endian = is_big_endian(bytes);
    /* A big-endian compiler packs the two flags from the top of their byte. */
    const unsigned flags = big_endian ? (bytes[4] >> 7 | (bytes[4] >> 5 & 2) | bytes[7]) : bytes[4];
    *timer = (struct tc_timer){.hz = tc_load64(bytes + 8, big_endian),
                               .is_constant = (flags & 1) != 0,
                               .is_nonstop = (flags & 2) != 0};
    return (struct tc_xray_header){.presence = TC_OWN_XRAY_HEADER,
                                   .version = tc_load16(bytes, big_endian),
                                   .mode = tc_load16(bytes + 2, big_endian),
                                   .big_endian = big_endian,
                                   .buffer_bytes = tc_load64(bytes + 16, big_endian)};
}

enum tc_status tc_xray_header_read(struct tc_log *log, uint16_t newest_version,
                                   struct tc_error *err) {
    uint8_t bytes[TC_XRAY_HEADER_BYTES];
    TC_TRY(tc_input_read_header(&log->input, bytes, sizeof bytes, err));
    log->header = parse(bytes, &log->timer);
    if (log->header.version > newest_version)
        return TC_FAIL(err, TC_MALFORMED,
                       "byte 0: unknown version %u of XRay's %s log (1 to %u are read)",
                       log->header.version, log->header.mode == TC_XRAY_FDR ? "FDR" : "basic-mode",
                       newest_version);
    return TC_OK;
}

enum tc_status tc_xray_header_check_appended(const struct tc_log *log,
                                             const uint8_t bytes[TC_XRAY_HEADER_BYTES],
                                             uint64_t offset, bool *found, struct tc_error *err) {
    struct tc_timer timer;
    const struct tc_xray_header other = parse(bytes, &timer);
    *found = other.version == log->header.version && other.mode == log->header.mode &&
             other.big_endian == log->header.big_endian && timer.hz == log->timer.hz;
    /* Damage must not pass for a header. Every runtime sets both flags and a round frequency. */
    const bool from_a_runtime = other.version >= 3 && other.version <= NEWEST_VERSION &&
                                other.mode <= TC_XRAY_FDR && timer.is_constant &&
                                timer.is_nonstop && timer.hz % 1000 == 0 &&
                                timer.hz / 1000000 >= 100 && timer.hz / 1000000 <= 100000;
    if (!*found && from_a_runtime)
        return TC_FAIL(err, TC_MALFORMED,
                       "byte %" PRIu64 ": a log of another mode, version or frequency is appended "
                       "here; pass the two as separate files",
                       offset);
    return TC_OK;
}

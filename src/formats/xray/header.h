/* The 32 bytes that open XRay's basic-mode and flight data recorder (FDR) logs. */
#ifndef TC_FORMATS_XRAY_HEADER_H
#define TC_FORMATS_XRAY_HEADER_H

#include "event/log.h"

enum { TC_XRAY_HEADER_BYTES = 32 };
enum tc_xray_mode { TC_XRAY_BASIC, TC_XRAY_FDR };

/* Goes by the first four bytes alone, so that a cut header or a new version gets its own message.
 */
bool tc_xray_header_recognizes(const uint8_t *head, size_t size, enum tc_xray_mode mode);

/* Sets the log's header and timer. */
enum tc_status tc_xray_header_read(struct tc_log *log, uint16_t newest_version,
                                   struct tc_error *err);

/* Sets `found` if the bytes are the header of another log that was appended to this one. Fails if
 * that log cannot be read as more of the same. */
enum tc_status tc_xray_header_check_appended(const struct tc_log *log,
                                             const uint8_t bytes[TC_XRAY_HEADER_BYTES],
                                             uint64_t offset, bool *found, struct tc_error *err);

#endif

/* XRay's flight data recorder: buffers that each belong to one thread and decode on their own.
 * A buffer is 8-byte function records, which log a step in time, among 16-byte metadata records:
 *
 *     version 1    NewBuffer WallTime NewCPU ... EndOfBuffer, then junk up to the buffer size
 *     version 2    Extents NewBuffer WallTime NewCPU ...
 *     from 3       Extents NewBuffer WallTime Pid NewCPU ...
 *
 * Event payloads are not padded, so a record can start at any byte.
 */
#ifndef TC_FORMATS_XRAY_FDR_H
#define TC_FORMATS_XRAY_FDR_H

#include "base/bytes.h"
#include "event/reader.h"
#include "formats/xray/header.h"

enum { TC_FDR_FUNCTION_BYTES = 8, TC_FDR_METADATA_BYTES = 16, TC_FDR_VERSION = 5 };

/* Metadata kinds are numbered as in the log. */
enum tc_fdr_kind {
    TC_FDR_NEW_BUFFER,
    TC_FDR_END_OF_BUFFER,
    TC_FDR_NEW_CPU,
    TC_FDR_TSC_WRAP,
    TC_FDR_WALL_TIME,
    TC_FDR_CUSTOM_EVENT,
    TC_FDR_ARGUMENT,
    TC_FDR_EXTENTS,
    TC_FDR_TYPED_EVENT,
    TC_FDR_PID,
    TC_FDR_FUNCTION,
    TC_FDR_DAMAGED,
    TC_FDR_CUT, /* the bytes end inside the record */
};

struct tc_fdr_record {
    enum tc_fdr_kind kind;
    size_t size;    /* without the payload */
    uint64_t value; /* tid, pid, seconds, argument, buffer size or function id */
    uint64_t ticks; /* absolute, or the step if `relative` */
    bool relative;
    uint32_t microseconds;
    uint32_t payload_size;
    uint16_t cpu;
    uint16_t type; /* of a typed event; of a function record, its tc_event_kind */
};

/* Compilers fill a bit field from the low end on little-endian machines, from the top on others. */
TC_INLINE uint8_t tc_fdr_metadata_byte(enum tc_fdr_kind kind, bool big_endian) {
    return (uint8_t)(big_endian ? 0x80 | kind : kind << 1 | 1);
}

/* Sets the function and kind of `event`, and returns whether the word opens a sound function
 * record.
 */
TC_INLINE bool tc_fdr_parse_function(uint32_t word, bool big_endian, struct tc_event *event) {
    const uint32_t metadata_or_unused_kind = big_endian ? 0xc0000000 : 0x9;
    event->function = big_endian ? word & 0x0fffffff : word >> 4;
    event->kind = (uint8_t)((big_endian ? word >> 28 : word >> 1) & 3);
    return (word & metadata_or_unused_kind) == 0 && event->function != 0;
}

struct tc_fdr_record tc_fdr_parse(const struct tc_xray_header *header, const uint8_t *bytes,
                                  size_t size);

/* Consumes the window's next record and its payload, which is lent until the window moves. A cut
 * record takes the rest of the range with it. */
enum tc_status tc_fdr_read(const struct tc_xray_header *header, struct tc_window *window,
                           struct tc_fdr_record *record, const char **payload,
                           struct tc_error *err);

tc_index_fn tc_fdr_index;
extern const struct tc_reader tc_fdr_reader;

#endif

/* XRay's basic mode: 32-byte records that each name their thread. Threads append whole buffers of
 * them, with no framing, so a thread's events are the runs of records that carry its id.
 *
 *     offset     0      2     3      4          8            16           24
 *     function   0      cpu   kind   function   ticks        tid, pid     padding
 *     argument   1      padding      function   tid, pid     value        padding
 */
#ifndef TC_FORMATS_XRAY_BASIC_H
#define TC_FORMATS_XRAY_BASIC_H

#include "base/bytes.h"
#include "event/reader.h"
#include "formats/xray/header.h"

enum { TC_BASIC_RECORD_BYTES = 32, TC_BASIC_VERSION = 3 };
enum tc_basic_type { TC_BASIC_FUNCTION, TC_BASIC_ARGUMENT, TC_BASIC_DAMAGED };

struct tc_basic_record {
    enum tc_basic_type type;
    uint64_t thread; /* as tc_basic_thread_key makes it */
    struct tc_event event;
};

/* A thread's id as one word, which compares faster. */
TC_INLINE uint64_t tc_basic_thread_key(struct tc_thread_id id) {
    return (uint64_t)id.pid << 32 | id.tid;
}

TC_INLINE struct tc_thread_id tc_basic_thread_id(uint64_t key) {
    return (struct tc_thread_id){.pid = (uint32_t)(key >> 32), .tid = (uint32_t)key};
}

/* The bits of a key that a log holds: before version 3 the pid's bytes are padding. */
TC_INLINE uint64_t tc_basic_key_mask(const struct tc_xray_header *header) {
    return header->version >= 3 ? UINT64_MAX : UINT32_MAX;
}

TC_INLINE uint64_t tc_basic_load_key(const uint8_t *bytes, bool big_endian) {
    const uint64_t word = tc_load64(bytes, big_endian);
    return big_endian ? word << 32 | word >> 32 : word;
}

TC_INLINE bool tc_basic_is_function(const uint8_t *bytes) {
    const uint64_t type_and_unused_kinds = 0xfc00ffff;
    const uint64_t word = tc_load64(bytes, false); /* zero is zero in either byte order */
    return (word & type_and_unused_kinds) == 0 && word > UINT32_MAX;
}

TC_INLINE bool tc_basic_is_function_of(const uint8_t *bytes, uint64_t thread, bool big_endian,
                                       uint64_t key_mask) {
    return tc_basic_is_function(bytes) &&
           (tc_basic_load_key(bytes + 16, big_endian) & key_mask) == thread;
}

TC_INLINE void tc_basic_load_function(const uint8_t *bytes, bool big_endian,
                                      struct tc_event *event) {
    memcpy(event, bytes, sizeof *event);
    if (big_endian != (BYTE_ORDER == BIG_ENDIAN)) {
        event->function = tc_load32(bytes + 4, big_endian);
        event->ticks = tc_load64(bytes + 8, big_endian);
    }
}

TC_INLINE struct tc_basic_record tc_basic_parse(const struct tc_xray_header *header,
                                                const uint8_t *bytes) {
    const bool big_endian = header->big_endian;
    const uint64_t key_mask = tc_basic_key_mask(header);
    const uint16_t type = tc_load16(bytes, big_endian);
    const uint32_t function = tc_load32(bytes + 4, big_endian);
    if (tc_basic_is_function(bytes)) {
        struct tc_basic_record record = {.type = TC_BASIC_FUNCTION,
                                         .thread =
                                             tc_basic_load_key(bytes + 16, big_endian) & key_mask};
        tc_basic_load_function(bytes, big_endian, &record.event);
        return record;
    }
    if (type == TC_BASIC_ARGUMENT)
        return (struct tc_basic_record){
            TC_BASIC_ARGUMENT,
            tc_basic_load_key(bytes + 8, big_endian) & key_mask,
            {.value = tc_load64(bytes + 16, big_endian), .function = function}};
    return (struct tc_basic_record){.type = TC_BASIC_DAMAGED};
}

tc_index_fn tc_basic_index, tc_basic_sample;

/* Cuts the records that forked children wrote again out of the thread's segments from `first` on,
 * and counts the repeats. A fine clock is one that ticks between any two records of a thread. */
enum tc_status tc_basic_drop_repeats(struct tc_log *log, struct tc_log_thread *thread, size_t first,
                                     bool has_fine_clock, struct tc_error *err);

#endif

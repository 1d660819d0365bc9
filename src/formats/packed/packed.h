/* The packed log, as its reader and its writer share it. docs/packed.md is the specification. */
#ifndef TC_FORMATS_PACKED_PACKED_H
#define TC_FORMATS_PACKED_PACKED_H

#include "base/bytes.h"
#include "event/reader.h"

#include <zstd.h>

#define TC_PACKED_MAGIC "\x89trie\r\n\x1a"
#define TC_PACKET_MAGIC "\xc4\x8e\x1b\xf7"

enum {
    TC_PACKED_VERSION = 2,
    TC_PACKED_HEADER_BYTES = 16,
    TC_PACKET_HEADER_BYTES = 56,
    TC_PACKET_CHECKED_BYTES = TC_PACKET_HEADER_BYTES - 4,
    TC_INDEX_ENTRY_BYTES = 8 + TC_PACKET_HEADER_BYTES,

    TC_MAX_SECTION_BYTES = 64 << 20, /* decompressed */
    TC_JUMP_SHIFT = 16, /* a symbol has an exit's jump above its cpu, which older readers ignore */
    TC_LONG_STEP = 0xffff, /* the time is among the extras */
};

enum tc_packet_type {
    TC_PACKET_CLOCK = 1,
    TC_PACKET_THREADS,
    TC_PACKET_FUNCTIONS,
    TC_PACKET_EVENTS,
    TC_PACKET_INDEX,
    TC_PACKET_END,
    TC_PACKET_OMISSIONS,
    TC_PACKET_ADDRESSES,
    TC_PACKET_EXITS,
    TC_PACKET_SPARE, /* a second copy of the facts just before it, whose type is its `number` */
    TC_PACKET_TYPES
};
enum { TC_PACKET_AFTER_GAP = 1, TC_PACKET_AFTER_BREAK = 2, TC_PACKET_STEPS_BACK = 4 };

/* Whether a packet of the type is one section of entries that say something of the log. */
static inline bool tc_packet_holds_facts(unsigned type) {
    return type < TC_PACKET_EVENTS || type == TC_PACKET_OMISSIONS || type == TC_PACKET_ADDRESSES;
}

/* The sections of a list of events, each compressed on its own. */
enum tc_column {
    TC_COLUMN_SYMBOLS,
    TC_COLUMN_CODES,
    TC_COLUMN_LOW_STEPS,
    TC_COLUMN_HIGH_STEPS,
    TC_COLUMN_EXTRAS,
    TC_COLUMNS
};

struct tc_packet_header {
    uint16_t type, flags;
    uint32_t size; /* of the body */
    /* These are for events. */
    struct tc_thread_id thread;
    uint32_t number;         /* among the thread's blocks, from 0 */
    uint32_t outline_offset; /* in the body */
    uint64_t first_ticks, latest_ticks;
    uint32_t event_count;
    uint32_t body_checksum;
};

void tc_packet_header_store(const struct tc_packet_header *header,
                            uint8_t bytes[TC_PACKET_HEADER_BYTES]);
/* False if the magic or the checksum is wrong. */
bool tc_packet_header_load(const uint8_t bytes[TC_PACKET_HEADER_BYTES],
                           struct tc_packet_header *header);
uint32_t tc_packet_checksum(const void *bytes, size_t size);

struct tc_section {
    TC_VECTOR(uint8_t) bytes;
};

/* Decompresses the counted zstd frame at `span`, or marks that as failed. */
enum tc_status tc_section_load(struct tc_section *section, struct tc_span *span, ZSTD_DCtx *zstd,
                               struct tc_error *err);

static inline struct tc_span tc_section_span(const struct tc_section *section) {
    return (struct tc_span){section->bytes.items, section->bytes.items + section->bytes.count,
                            false};
}

tc_index_fn tc_packed_index;

#endif

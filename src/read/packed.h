/* The packed log, as its reader and its writer share it. docs/packed.md is the specification. */
#ifndef TC_READ_PACKED_H
#define TC_READ_PACKED_H

#include "base/bytes.h"
#include "read/reader.h"

#include <zstd.h>

#define TC_PACKED_MAGIC "\x89trie\r\n\x1a"
#define TC_CHUNK_MAGIC "\xc4\x8e\x1b\xf7"

enum {
    TC_PACKED_VERSION = 2,
    TC_PACKED_HEADER_BYTES = 16,
    TC_CHUNK_HEADER_BYTES = 56,
    TC_CHUNK_CHECKED_BYTES = TC_CHUNK_HEADER_BYTES - 4,
    TC_INDEX_ENTRY_BYTES = 8 + TC_CHUNK_HEADER_BYTES,

    TC_MAX_SECTION_BYTES = 64 << 20, /* decompressed */
    TC_LONG_STEP = 0xffff,           /* the time is among the extras */
};

enum tc_chunk_type {
    TC_CHUNK_CLOCK = 1,
    TC_CHUNK_THREADS,
    TC_CHUNK_FUNCTIONS,
    TC_CHUNK_EVENTS,
    TC_CHUNK_INDEX,
    TC_CHUNK_END,
    TC_CHUNK_OMISSIONS,
    TC_CHUNK_ADDRESSES,
    TC_CHUNK_TYPES
};
enum { TC_CHUNK_AFTER_GAP = 1, TC_CHUNK_AFTER_BREAK = 2 };

/* Whether a chunk of the type is one section of entries that say something of the log. */
static inline bool tc_chunk_holds_facts(unsigned type) {
    return type < TC_CHUNK_EVENTS || (type > TC_CHUNK_END && type < TC_CHUNK_TYPES);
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

struct tc_chunk_header {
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

void tc_chunk_header_store(const struct tc_chunk_header *header,
                           uint8_t bytes[TC_CHUNK_HEADER_BYTES]);
/* False if the magic or the checksum is wrong. */
bool tc_chunk_header_load(const uint8_t bytes[TC_CHUNK_HEADER_BYTES],
                          struct tc_chunk_header *header);
uint32_t tc_chunk_checksum(const void *bytes, size_t size);

/* Bytes being parsed. Reading past their end sets `failed`, and gives zeros. */
struct tc_span {
    const uint8_t *next, *end;
    bool failed;
};

uint64_t tc_span_varint(struct tc_span *span);
/* A varint size and that many bytes. */
struct tc_span tc_span_counted(struct tc_span *span);

static inline size_t tc_span_size(struct tc_span span) {
    return (size_t)((uintptr_t)span.end - (uintptr_t)span.next);
}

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

enum tc_status tc_packed_index(struct tc_log *log, const struct tc_work *work,
                               struct tc_error *err);

#endif

/* One input, indexed: for each thread, the segments of the file that hold its events, in order. */
#ifndef TC_EVENT_LOG_H
#define TC_EVENT_LOG_H

#include "base/table.h"
#include "base/vector.h"
#include "event/clock.h"
#include "event/repairs.h"
#include "event/store.h"
#include "io/input.h"

/* A range of the input that decodes with no outside state. */
struct tc_segment {
    uint64_t offset;
    uint32_t size;
    /* Not 0 if a buffer or more was lost just before. While indexing it says only that this thread
     * may be the loser: it is the least pause, in ticks, in which it could have written the loss.
     * Or TC_RESTART. */
    uint32_t gap;
};

/* A gap where nothing was lost: a new thread takes over the id. While indexing it says only that
 * the buffer before was written out before it was full. See trace/restarts.h. */
#define TC_RESTART UINT32_MAX

struct tc_thread_id {
    uint32_t pid, tid;
};

static inline int tc_thread_id_compare(struct tc_thread_id a, struct tc_thread_id b) {
    return a.pid != b.pid ? tc_compare(a.pid, b.pid) : tc_compare(a.tid, b.tid);
}

/* Where a log keeps the exits that were inferred for a thread when it was written. */
struct tc_stored_exits {
    uint64_t event_count; /* of the thread, then; 0 if nothing is kept */
    uint64_t count;
    TC_VECTOR(struct tc_segment) packets;
};

struct tc_log_thread {
    struct tc_thread_id id;
    TC_VECTOR(struct tc_segment) segments;
    uint64_t bytes; /* of all segments */
    uint64_t first_ticks;
    const char *name, *process_name; /* NULL or "" unless the log holds them */
    struct tc_trie *sums;            /* owned; a profile's, in place of segments */
    uint64_t event_count;            /* 0 unless the index tells it */
    struct tc_stored_exits exits;
    uint64_t latest_ticks; /* this and the next are for the reader, while it indexes */
    uint32_t next_block;
    bool may_be_set_back; /* so the times of its blocks do not tell which are wanted */
};

/* The effort to replay a thread, as bytes of an FDR log. */
static inline uint64_t tc_thread_work(const struct tc_log_thread *thread) {
    return tc_max(thread->bytes, 8 * thread->event_count);
}

enum tc_naming {
    TC_NAMED_BY_MAPS,
    TC_NAMED_BY_STORE, /* an id is a name's number in the store */
    TC_NAMED_BY_LOG,   /* `own_names` leads from an id to such a number */
};

#define TC_NO_CALLS_ADVICE                                                                         \
    "no instrumented function ran. Build the code to be recorded with -finstrument-functions "     \
    "(gcc, clang), -fxray-instrument -fxray-instruction-threshold=1 (clang) or -Z "                \
    "instrument-xray=always (Rust)"

/* Something that the recorder, or the reader, knows it left out. */
struct tc_omission {
    uint64_t count;
    const char *text; /* says what, how many and why */
};

/* Where a function is that the recorder found no symbol for. */
struct tc_function_address {
    uint32_t id;
    uint64_t address;     /* as in its file */
    const char *build_id; /* of that file; NULL once the function is named */
};

/* How an XRay log is laid out. The formats that carry records pass its version and mode on. */
struct tc_xray_header {
    enum { TC_NO_XRAY_HEADER, TC_QUOTED_XRAY_HEADER, TC_OWN_XRAY_HEADER } presence;
    bool big_endian;
    uint16_t version, mode;
    uint64_t buffer_bytes; /* FDR only */
};

/* What a file of records says before them. */
struct tc_records_header {
    struct tc_timer timer;
    uint16_t xray_version, xray_mode;
    bool has_all_exits, has_jump_marks;
    uint64_t granularity_ns; /* timelines leave out shorter calls; totals count them */
};

/* The version to state for records that come from no XRay log. */
enum { TC_NEUTRAL_XRAY_VERSION = 3 };

struct tc_log {
    const char *name; /* for messages */
    const struct tc_reader *reader;
    struct tc_input input;
    const struct tc_input *source; /* what the segments are in: the input, or the store */
    struct tc_store *store;
    enum tc_naming naming;
    uint32_t id_space; /* the same for logs whose ids mean the same */
    struct tc_table own_names;
    TC_VECTOR(struct tc_function_address) addresses;
    TC_VECTOR(struct tc_omission) omissions;
    struct tc_table texts; /* one copy of each that the log keeps */
    struct tc_arena strings;
    struct tc_timer timer;
    bool has_all_exits;  /* unlike XRay's events, these skip no frame, so no exit is inferred */
    bool has_jump_marks; /* it was recorded, or packed with its program */
    bool is_recording;   /* also packed: it names its own functions, and calls may have details */
    uint64_t least_step; /* of a basic log: 1 if its clock ticks between any two records, or 0 */
    bool is_no_trace;    /* other JSON, which is skipped */
    bool has_totals;     /* in the store */
    uint64_t granularity_ns; /* the least that its timelines show */
    struct tc_xray_header header;
    TC_VECTOR(struct tc_log_thread) threads; /* by pid and tid; each has an event */
    struct tc_table thread_numbers;
    size_t last_thread;        /* that was asked for */
    struct tc_repairs repairs; /* those found by indexing */
    uint8_t *index_entries;    /* owned; a packed log's, as stored */
    size_t index_entry_count;
    bool is_sampled; /* the index is a guess, which decoding checks */
    struct tc_clock clock;
};

void tc_log_close(struct tc_log *log);

/* For readers, while they index: finds or adds a thread, lent until the next call. */
enum tc_status tc_log_thread(struct tc_log *log, struct tc_thread_id id,
                             struct tc_log_thread **thread, struct tc_error *err);

/* Drops all that indexing has found. */
void tc_log_forget_index(struct tc_log *log);

/* Puts the bytes in the store, as the thread's next segment. */
enum tc_status tc_log_store_segment(struct tc_log *log, struct tc_log_thread *thread,
                                    const void *bytes, size_t size, struct tc_error *err);
/* The last symbol given for an id stands. */
enum tc_status tc_log_name_function(struct tc_log *log, uint32_t id, const struct tc_symbol *symbol,
                                    struct tc_error *err);

#endif

/* A reader is an input format. A new one is a constant of this type and a row in reader.c. */
#ifndef TC_EVENT_READER_H
#define TC_EVENT_READER_H

#include "event/cursor.h"

struct tc_reader {
    const char *name;
    /* Formats are told by content. `head` is as for tc_accept_fn. */
    bool (*recognizes)(const uint8_t *head, size_t size);
    /* Sets the log's header, and gives each thread its segments in order of time. */
    enum tc_status (*index)(struct tc_log *log, const struct tc_work *work, struct tc_error *err);
    /* Adds events from the cursor's window until the batch is full or the window needs to slide.
     * Every call gets somewhere. NULL for a format of sums: see sums.h. */
    enum tc_status (*decode)(struct tc_cursor *cursor, struct tc_batch *batch,
                             struct tc_error *err);
    bool indexes_times; /* `index` sets each thread's first time, and its gaps are certain */
    bool stands_alone;  /* its pids are its own, and without real time it starts at 0 */
    bool lacks_counts;  /* it has times alone */
};

#define TC_BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline bool tc_starts_with(const void *bytes, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* 0 unless the bytes start with a byte-order mark. */
static inline size_t tc_mark_size(const void *bytes, size_t size) {
    return tc_starts_with(bytes, size, TC_BYTE_ORDER_MARK) ? strlen(TC_BYTE_ORDER_MARK) : 0;
}

static inline bool tc_log_holds_sums(const struct tc_log *log) {
    return log->reader->decode == NULL;
}

extern const struct tc_reader tc_basic_reader, tc_fdr_reader, tc_packed_reader, tc_profiling_reader,
    tc_yaml_reader, tc_json_reader, tc_folded_reader;

/* Whether it is a packed log whose events were balanced when it was written, as those of
 * `trieconv record` are. Such a log names its own functions. */
static inline bool tc_log_is_recording(const struct tc_log *log) {
    return log->reader == &tc_packed_reader && log->header.has_all_exits;
}

/* On failure, says what the input seems to be instead. */
enum tc_status tc_reader_choose(const uint8_t *head, size_t size, const struct tc_reader **reader,
                                struct tc_error *err);

#endif

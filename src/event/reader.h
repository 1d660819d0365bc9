/* A reader is an input format: a constant of this type, and a row in src/registry.c. It reports
 * what its log says, and leaves the pairing of entries with exits to the replay. */
#ifndef TC_EVENT_READER_H
#define TC_EVENT_READER_H

#include "event/cursor.h"
#include "io/spill.h"

/* An index was a guess, and the log shows that it is wrong. Whoever asked for the guess indexes the
 * log in full and starts over, so no public function returns this. */
#define TC_WRONG_GUESS ((enum tc_status)127)

typedef enum tc_status tc_index_fn(struct tc_log *log, const struct tc_work *work,
                                   struct tc_error *err);

struct tc_reader {
    const char *name;
    /* Formats are told by content. `head` is as for tc_accept_fn. */
    bool (*recognizes)(const uint8_t *head, size_t size);
    /* Sets the log's timer, and gives each thread its segments in order of time. */
    tc_index_fn *index;
    /* Optional: guesses the same from a few records. While the log `is_sampled`, `decode` checks
     * the guess. Either may fail with TC_WRONG_GUESS. */
    tc_index_fn *sample;
    /* Adds events from the cursor's window until the batch is full or the window needs to slide.
     * Every call gets somewhere. NULL for a format of sums: see sums.h. */
    enum tc_status (*decode)(struct tc_cursor *cursor, struct tc_batch *batch,
                             struct tc_error *err);
    /* For a format that stores them: appends the exits, as in unwind/exits.h, that are not damaged.
     */
    enum tc_status (*read_exits)(const struct tc_log *log, const struct tc_stored_exits *stored,
                                 struct tc_spill *exits, struct tc_error *err);
    bool indexes_times; /* `index` sets each thread's first time, and its gaps are certain */
    bool stands_alone;  /* its pids are its own, and without real time it starts at 0 */
    bool lacks_counts;  /* it has times alone */
    /* A segment decodes only from its start, and one outside the cursor's `wanted` may leave out
     * its whole calls. */
    bool has_blocks;
    bool truncates_objects; /* an id keeps only four bits of its shared object's number */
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

#endif

/* Divides a basic-mode log into runs. */
#ifndef TC_READ_BASIC_RUNS_H
#define TC_READ_BASIC_RUNS_H

#include "read/basic.h"

enum { TC_FLUSH_BYTES = 1024 * TC_BASIC_RECORD_BYTES }; /* a thread's buffer, by default */

/* Records of one thread in which time never steps back, or something else. */
struct tc_run {
    enum { TC_RUN_OF_RECORDS, TC_RUN_OF_DAMAGE, TC_RUN_OF_HEADERS } kind;
    uint32_t size;
    uint64_t offset;
    uint64_t thread;
    uint64_t first_ticks, last_ticks;
    bool starts_with_argument; /* and so has no first time */
};

/* All zero is empty. */
struct tc_scanner {
    struct tc_window window;
    TC_VECTOR(struct tc_run) runs;
};

void tc_scanner_deinit(struct tc_scanner *scanner);

/* Both replace the scanner's runs. This one reads the whole range. */
enum tc_status tc_scanner_read(struct tc_scanner *scanner, const struct tc_log *log,
                               uint64_t offset, uint64_t size, struct tc_error *err);
/* This one goes on from `*offset`, where a flush starts, and advances it, at most to `end`. A flush
 * with the same thread at both ends is taken for one run, unread; `*read_bytes` counts the others.
 */
enum tc_status tc_scanner_skim(struct tc_scanner *scanner, const struct tc_log *log,
                               uint64_t *offset, uint64_t end, uint64_t *read_bytes,
                               struct tc_error *err);

#endif

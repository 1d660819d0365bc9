/* Divides a basic-mode log into runs. */
#ifndef TC_FORMATS_XRAY_BASIC_RUNS_H
#define TC_FORMATS_XRAY_BASIC_RUNS_H

#include "formats/xray/basic.h"

enum { TC_FLUSH_BYTES = 1024 * TC_BASIC_RECORD_BYTES }; /* a thread's buffer, by default */

/* Records of one thread in which time goes on by the least step or more, or something else. */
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

/* Replaces the scanner's runs by those of the range. Unless `stride` is 0 it guesses: so many bytes
 * with the same thread at both ends are taken for one run, unread. */
enum tc_status tc_scanner_scan(struct tc_scanner *scanner, const struct tc_log *log,
                               uint64_t offset, uint64_t size, uint32_t stride,
                               struct tc_error *err);

/* Whether a sample suggests a real clock that is finer than a record takes. An equal time is then
 * as sure a sign of a repeat as an earlier one. */
enum tc_status tc_scanner_has_fine_clock(const struct tc_log *log, uint64_t end, bool *is_fine,
                                         struct tc_error *err);

/* One flush, or more if a sample of the records before `end` are all of one thread. */
enum tc_status tc_scanner_choose_stride(const struct tc_log *log, uint64_t end, uint32_t *stride,
                                        struct tc_error *err);

#endif

/* Inputs that hold sums per stack and no events. Their readers build a trie per thread, in which a
 * node's `total_ns` is its self time in ticks, and put it in the store until a profile wants it.
 */
#ifndef TC_EVENT_SUMS_H
#define TC_EVENT_SUMS_H

#include "base/bounds.h"
#include "event/log.h"

#define TC_FAIL_TOO_DEEP(err)                                                                      \
    TC_FAIL((err), TC_LIMIT, "a stack is more than %d calls deep", TC_MAX_DEPTH)
#define TC_FAIL_SUM_TOO_LARGE(err) TC_FAIL((err), TC_LIMIT, "the values come to more than 2^63")

/* A thread may be stored in several tries, which add up. */
enum tc_status tc_sums_store(struct tc_log *log, struct tc_thread_id thread,
                             const struct tc_trie *trie, struct tc_error *err);

/* Adds the thread to an empty trie, with true totals. With `as_counts`, the times of a format that
 * has one number a stack are taken for calls. */
enum tc_status tc_sums_load(const struct tc_log *log, const struct tc_log_thread *thread,
                            const struct tc_clock *clock, bool as_counts, struct tc_trie *trie,
                            struct tc_error *err);

#endif

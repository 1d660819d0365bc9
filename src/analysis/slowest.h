/* The calls behind a row's statistics: its slowest that are not partial. */
#ifndef TC_ANALYSIS_SLOWEST_H
#define TC_ANALYSIS_SLOWEST_H

#include "analysis/rows.h"

struct tc_slow_call {
    const struct tc_thread *thread;
    const struct tc_node *node;
    uint64_t start_ns, duration_ns;
    uint64_t *arguments;
    size_t argument_count;
};

struct tc_slow_calls {
    TC_VECTOR(struct tc_slow_call) list; /* slowest first, then earliest */
    uint64_t least_ns;                   /* a shorter call has no chance */
};

/* Gives each row the options' `slowest` calls. Destroy the result even on failure. */
enum tc_status tc_slowest_find(const struct tc_profile *profile, const struct tc_rows *rows,
                               struct tc_slow_calls **by_row, struct tc_error *err);
void tc_slowest_destroy(struct tc_slow_calls *by_row, size_t row_count);

#endif

/* The statistics of each function, or of each caller and callee: what `account`, `graph` and the
 * comparisons show. */
#ifndef TC_ANALYSIS_ROWS_H
#define TC_ANALYSIS_ROWS_H

#include "backend/writing.h"
#include "trie/groups.h"
#include "trie/histogram.h"

struct tc_row {
    size_t stacks; /* index of those that it is about */
    const struct tc_function *function;
    const struct tc_function *caller; /* NULL for a root, and in rows of functions */
    struct tc_total total;
    struct tc_percentiles percentiles;
    bool has_count;
};

/* All zero is empty. */
struct tc_rows {
    TC_VECTOR(struct tc_row) list; /* in order of stacks, function and caller, until sorted */
};

/* Percentiles need tc_histogram_payload. The caller frees the list, even on failure. */
enum tc_status tc_rows_gather(const struct tc_profile *profile, enum tc_grouping grouping,
                              struct tc_rows *rows, struct tc_error *err);
/* Rows of functions, of only the calls that have their own function above or below them. */
enum tc_status tc_rows_gather_recursive(const struct tc_profile *profile, struct tc_rows *rows,
                                        struct tc_error *err);

/* False if the row lacks it. TC_STAT_NAME gives the function's rank. */
bool tc_row_value(const struct tc_row *row, enum tc_statistic statistic, uint64_t *value);

/* Within each thread. Rows that lack the statistic come last, and ties go by id. */
void tc_rows_sort(struct tc_rows *rows, enum tc_statistic statistic, bool descending);
/* Keeps the first `top` of each thread, or all if that is 0. */
void tc_rows_keep_top(struct tc_rows *rows, uint64_t top);

/* 0 if there is no row, or it lacks the statistic. */
static inline uint64_t tc_row_value_or_zero(const struct tc_row *row, enum tc_statistic statistic) {
    uint64_t value;
    return row != NULL && tc_row_value(row, statistic, &value) ? value : 0;
}

#endif

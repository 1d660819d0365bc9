/* The rows of a profile beside those of its baseline. */
#ifndef TC_ANALYSIS_COMPARISON_H
#define TC_ANALYSIS_COMPARISON_H

#include "analysis/rows.h"

/* The same function, or edge, before and after. */
struct tc_row_pair {
    const struct tc_row *before, *after; /* either may be NULL */
};

struct tc_comparison {
    struct tc_rows before, after;
    TC_VECTOR(struct tc_row_pair) pairs; /* in order of label */
};

/* Matches the profile's rows with its baseline's by label. Deinit even on failure. */
enum tc_status tc_comparison_init(struct tc_comparison *comparison,
                                  const struct tc_profile *profile, enum tc_grouping grouping,
                                  struct tc_error *err);
void tc_comparison_deinit(struct tc_comparison *comparison);

/* Fails unless the profile has a baseline that it can be compared with. */
enum tc_status tc_check_baseline(const struct tc_profile *profile, struct tc_error *err);

static inline const struct tc_row *tc_pair_either(const struct tc_row_pair *pair) {
    return pair->after != NULL ? pair->after : pair->before;
}

#endif

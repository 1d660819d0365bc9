/* The table that `account` writes in three formats. */
#ifndef TC_REPORTS_ACCOUNT_H
#define TC_REPORTS_ACCOUNT_H

#include "analysis/slowest.h"
#include "backend/writing.h"

enum {
    TC_ACCOUNT_TRAITS = TC_POOLS_PAYLOADS | TC_OFFERS_THREADS | TC_KEEPS_IDS | TC_WANTS_LOCATIONS
};

struct tc_account {
    const struct tc_profile *profile;
    struct tc_rows rows;           /* sorted, and cut to the top */
    struct tc_slow_calls *slowest; /* by row; NULL unless asked for */
    TC_VECTOR(const struct tc_node *) stack;
};

typedef enum tc_status tc_write_account_fn(struct tc_account *account, struct tc_output *out,
                                           struct tc_error *err);

/* Makes the table, by `default_sort` unless the options say otherwise, and has it written. */
enum tc_status tc_account_write(const struct tc_profile *profile, enum tc_statistic default_sort,
                                tc_write_account_fn *write, struct tc_output *out,
                                struct tc_error *err);

/* Fills `account->stack` with the node's path, the node first. */
enum tc_status tc_account_trace_stack(struct tc_account *account, const struct tc_node *node,
                                      struct tc_error *err);

/* NULL unless the rows are per thread. */
static inline const struct tc_thread *tc_row_thread(const struct tc_account *account,
                                                    const struct tc_row *row) {
    return tc_profile_stacks(account->profile, row->stacks)->thread;
}

#endif

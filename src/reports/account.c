#include "reports/account.h"

static enum tc_status make_table(struct tc_account *self, enum tc_statistic default_sort,
                                 struct tc_error *err) {
    const struct tc_options *options = tc_profile_options(self->profile);
    TC_TRY(options->recursive_only
               ? tc_rows_gather_recursive(self->profile, &self->rows, err)
               : tc_rows_gather(self->profile, TC_BY_FUNCTION, &self->rows, err));
    /* A key that the user names goes up, as in llvm-xray; left to us, the longest comes first. */
    const bool is_chosen = options->sort != TC_STAT_NONE;
    const bool descending = options->order == TC_ORDER_DEFAULT
                                ? !is_chosen && default_sort == TC_STAT_TOTAL
                                : options->order == TC_ORDER_DESCENDING;
    tc_rows_sort(&self->rows, is_chosen ? options->sort : default_sort, descending);
    tc_rows_keep_top(&self->rows, options->top);
    return options->slowest > 0 ? tc_slowest_find(self->profile, &self->rows, &self->slowest, err)
                                : TC_OK;
}

enum tc_status tc_account_write(const struct tc_profile *profile, enum tc_statistic default_sort,
                                tc_write_account_fn *write, struct tc_output *out,
                                struct tc_error *err) {
    struct tc_account account = {.profile = profile};
    enum tc_status status = make_table(&account, default_sort, err);
    if (status == TC_OK)
        status = write(&account, out, err);
    tc_slowest_destroy(account.slowest, account.rows.list.count);
    free(account.rows.list.items);
    free(account.stack.items);
    return status;
}

enum tc_status tc_account_trace_stack(struct tc_account *account, const struct tc_node *node,
                                      struct tc_error *err) {
    for (account->stack.count = 0; node->parent != NULL; node = node->parent)
        TC_TRY(TC_PUSH(&account->stack, node, err));
    return TC_OK;
}

#include "analysis/rows.h"

static enum tc_status add_row(const struct tc_profile *profile, size_t stacks,
                              const struct tc_groups *groups, const struct tc_group *group,
                              struct tc_bins *durations, struct tc_rows *rows,
                              struct tc_error *err) {
    durations->list.count = 0;
    durations->lacks_calls = false;
    if (tc_profile_backend(profile)->payload == &tc_histogram_payload)
        for (const struct tc_node *node = group->first; node != NULL;
             node = groups->next[node->index])
            TC_TRY(tc_bins_append(durations, tc_node_payload(node), err));
    const struct tc_row row = {.stacks = stacks,
                               .function = tc_profile_function(profile, group->total.function),
                               .caller = group->caller == TC_NO_CALLER
                                             ? NULL
                                             : tc_profile_function(profile, group->caller),
                               .total = group->total,
                               .percentiles = tc_bins_percentiles(durations),
                               .has_count = tc_profile_has_counts(profile)};
    return TC_PUSH(&rows->list, row, err);
}

enum tc_status tc_rows_gather(const struct tc_profile *profile, enum tc_grouping grouping,
                              struct tc_rows *rows, struct tc_error *err) {
    struct tc_bins durations = {0};
    enum tc_status status = TC_OK;
    for (size_t stacks = 0; stacks < tc_profile_stacks_count(profile) && status == TC_OK;
         stacks++) {
        struct tc_groups groups;
        status = tc_groups_init(&groups, tc_profile_stacks(profile, stacks)->trie, grouping, err);
        for (size_t i = 0; i < groups.list.count && status == TC_OK; i++)
            status =
                add_row(profile, stacks, &groups, &groups.list.items[i], &durations, rows, err);
        tc_groups_deinit(&groups);
    }
    free(durations.list.items);
    return status;
}

bool tc_row_value(const struct tc_row *row, enum tc_statistic statistic, uint64_t *value) {
    const struct tc_percentiles *percentiles = &row->percentiles;
    const uint64_t values[] = {
        [TC_STAT_COUNT] = row->total.calls,        [TC_STAT_MIN] = percentiles->min_ns,
        [TC_STAT_MEDIAN] = percentiles->median_ns, [TC_STAT_P90] = percentiles->p90_ns,
        [TC_STAT_P99] = percentiles->p99_ns,       [TC_STAT_MAX] = percentiles->max_ns,
        [TC_STAT_TOTAL] = row->total.total_ns,     [TC_STAT_SELF] = row->total.self_ns,
        [TC_STAT_ID] = row->function->id,          [TC_STAT_NAME] = row->total.function};
    *value = values[statistic];
    if (statistic >= TC_STAT_MIN && statistic <= TC_STAT_MAX)
        return percentiles->known;
    return statistic == TC_STAT_COUNT ? row->has_count : statistic != TC_STAT_NONE;
}

struct ordering {
    enum tc_statistic statistic;
    bool descending;
};

static int compare_rows(const void *first, const void *second, void *context) {
    const struct ordering *by = context;
    const struct tc_row *a = first;
    const struct tc_row *b = second;
    uint64_t a_value;
    uint64_t b_value;
    const bool a_known = tc_row_value(a, by->statistic, &a_value);
    const bool b_known = tc_row_value(b, by->statistic, &b_value);
    if (a->stacks != b->stacks)
        return tc_compare(a->stacks, b->stacks);
    if (a_known != b_known)
        return b_known - a_known;
    if (a_value != b_value)
        return by->descending ? tc_compare(b_value, a_value) : tc_compare(a_value, b_value);
    return tc_compare(a->function->id, b->function->id);
}

void tc_rows_sort(struct tc_rows *rows, enum tc_statistic statistic, bool descending) {
    if (rows->list.count > 1)
        qsort_r(rows->list.items, rows->list.count, sizeof *rows->list.items, compare_rows,
                &(struct ordering){statistic, descending});
}

void tc_rows_keep_top(struct tc_rows *rows, uint64_t top) {
    size_t kept = 0;
    for (size_t i = 0; i < rows->list.count; i++) {
        const struct tc_row *row = &rows->list.items[i];
        if (top == 0 || kept < top || rows->list.items[kept - top].stacks != row->stacks)
            rows->list.items[kept++] = *row;
    }
    rows->list.count = kept;
}

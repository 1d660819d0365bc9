#include "analysis/comparison.h"
#include "base/digits.h"

enum tc_status tc_check_baseline(const struct tc_profile *profile, struct tc_error *err) {
    const struct tc_profile *baseline = tc_profile_options(profile)->baseline;
    if (baseline == NULL || tc_profile_backend(baseline) != tc_profile_backend(profile))
        return TC_FAIL(err, TC_INVALID, "%s needs a baseline made for the same backend",
                       tc_profile_backend(profile)->name);
    const bool both_have_calls = tc_trace_thread_count(tc_profile_trace(profile)) > 0 &&
                                 tc_trace_thread_count(tc_profile_trace(baseline)) > 0;
    if (both_have_calls && tc_in_ticks(baseline) != tc_in_ticks(profile))
        return TC_FAIL(err, TC_MALFORMED,
                       "one side is in ticks of unknown frequency and the other in nanoseconds; "
                       "give --frequency");
    return TC_OK;
}

/* The order that rows are gathered in. A root's edge comes after the others to its function. */
static int compare_labels(const struct tc_row *a, const struct tc_row *b) {
    const int order = strcmp(a->function->label, b->function->label);
    if (order != 0 || a->caller == NULL || b->caller == NULL)
        return order != 0 ? order : (a->caller == NULL) - (b->caller == NULL);
    return strcmp(a->caller->label, b->caller->label);
}

enum tc_status tc_comparison_init(struct tc_comparison *comparison,
                                  const struct tc_profile *profile, enum tc_grouping grouping,
                                  struct tc_error *err) {
    *comparison = (struct tc_comparison){0};
    TC_TRY(tc_check_baseline(profile, err));
    TC_TRY(
        tc_rows_gather(tc_profile_options(profile)->baseline, grouping, &comparison->before, err));
    TC_TRY(tc_rows_gather(profile, grouping, &comparison->after, err));
    for (size_t i = 0, j = 0;
         i < comparison->before.list.count || j < comparison->after.list.count;) {
        struct tc_row_pair pair = {
            i < comparison->before.list.count ? &comparison->before.list.items[i] : NULL,
            j < comparison->after.list.count ? &comparison->after.list.items[j] : NULL};
        const int order =
            pair.before != NULL && pair.after != NULL ? compare_labels(pair.before, pair.after) : 0;
        pair =
            (struct tc_row_pair){order <= 0 ? pair.before : NULL, order >= 0 ? pair.after : NULL};
        i += pair.before != NULL;
        j += pair.after != NULL;
        TC_TRY(TC_PUSH(&comparison->pairs, pair, err));
    }
    return TC_OK;
}

void tc_comparison_deinit(struct tc_comparison *comparison) {
    free(comparison->before.list.items);
    free(comparison->after.list.items);
    free(comparison->pairs.items);
}

static struct tc_short_text value_text(const struct tc_profile *profile, const struct tc_row *row,
                                       enum tc_statistic statistic) {
    const uint64_t value = tc_row_value_or_zero(row, statistic);
    return statistic == TC_STAT_COUNT ? tc_count_text(value)
                                      : tc_duration_text(value, tc_in_ticks(profile));
}

enum tc_status tc_diff_check(const struct tc_profile *profile, enum tc_statistic statistic,
                             double percent, uint64_t least, struct tc_error *err) {
    struct tc_comparison comparison;
    enum tc_status status = tc_comparison_init(&comparison, profile, TC_BY_FUNCTION, err);
    if (status == TC_OK && statistic == TC_STAT_COUNT &&
        !(tc_profile_has_counts(profile) &&
          tc_profile_has_counts(tc_profile_options(profile)->baseline)))
        status = TC_FAIL(err, TC_MALFORMED, "folded stacks hold no counts to compare");
    const struct tc_row_pair *worst = NULL;
    uint64_t worst_growth = 0;
    size_t count = 0;
    for (size_t i = 0; status == TC_OK && i < comparison.pairs.count; i++) {
        const struct tc_row_pair *pair = &comparison.pairs.items[i];
        const uint64_t before = tc_row_value_or_zero(pair->before, statistic);
        const uint64_t growth =
            tc_max(tc_row_value_or_zero(pair->after, statistic), before) - before;
        if (growth < least || (double)growth * 100 <= (double)before * percent)
            continue;
        count++;
        worst = growth > worst_growth ? pair : worst;
        worst_growth = tc_max(worst_growth, growth);
    }
    if (worst != NULL)
        status = TC_FAIL(
            err, TC_REGRESSION, "%zu function%s grew by more than %g%%; most, from %s to %s: %s",
            count, tc_plural(count), percent, value_text(profile, worst->before, statistic).text,
            value_text(profile, worst->after, statistic).text, worst->after->function->name);
    tc_comparison_deinit(&comparison);
    return status;
}

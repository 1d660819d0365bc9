/* Two profiles function by function, as a table or as JSON, the greatest change first. */
#include "analysis/comparison.h"
#include "io/text.h"
#include "reports/json.h"
#include "reports/table.h"

#include <stdio.h>

typedef void write_pairs_fn(const struct tc_profile *profile, const struct tc_row_pair *pairs,
                            size_t count, struct tc_output *out);

static enum tc_statistic compared_statistic(const struct tc_profile *profile) {
    return tc_profile_options(profile)->sort != TC_STAT_NONE ? tc_profile_options(profile)->sort
                                                             : TC_STAT_TOTAL;
}

static uint64_t size_of_change(const struct tc_row_pair *pair, enum tc_statistic statistic) {
    const uint64_t before = tc_row_value_or_zero(pair->before, statistic);
    const uint64_t after = tc_row_value_or_zero(pair->after, statistic);
    return tc_max(before, after) - tc_min(before, after);
}

static int compare_changes(const void *a, const void *b, void *statistic) {
    const int order = tc_compare(size_of_change(b, *(enum tc_statistic *)statistic),
                                 size_of_change(a, *(enum tc_statistic *)statistic));
    return order != 0
               ? order
               : strcmp(tc_pair_either(a)->function->label, tc_pair_either(b)->function->label);
}

static enum tc_status write_comparison(const struct tc_profile *profile, write_pairs_fn *write,
                                       struct tc_output *out, struct tc_error *err) {
    struct tc_comparison comparison;
    enum tc_statistic statistic = compared_statistic(profile);
    const enum tc_status status = tc_comparison_init(&comparison, profile, TC_BY_FUNCTION, err);
    if (status == TC_OK && comparison.pairs.count > 1)
        qsort_r(comparison.pairs.items, comparison.pairs.count, sizeof *comparison.pairs.items,
                compare_changes, &statistic);
    if (status == TC_OK)
        write(profile, comparison.pairs.items, tc_top_count(profile, comparison.pairs.count), out);
    tc_comparison_deinit(&comparison);
    return status;
}

static struct tc_short_text change_text(const struct tc_row_pair *pair,
                                        enum tc_statistic statistic) {
    const double before = (double)tc_row_value_or_zero(pair->before, statistic);
    const double after = (double)tc_row_value_or_zero(pair->after, statistic);
    struct tc_short_text result = {"-"};
    if (pair->before == NULL || pair->after == NULL)
        snprintf(result.text, sizeof result.text, "%s", pair->before == NULL ? "new" : "gone");
    else if (before > 0)
        snprintf(result.text, sizeof result.text, "%+.1f%%", 100 * (after - before) / before);
    return result;
}

static struct tc_cells cells_of(const struct tc_profile *profile, const struct tc_row_pair *pair) {
    static const enum tc_statistic shown[] = {TC_STAT_TOTAL, TC_STAT_SELF, TC_STAT_COUNT};
    struct tc_cells line = {.count = 1};
    line.cells[0] = change_text(pair, compared_statistic(profile));
    for (size_t i = 0; i < TC_COUNT(shown); i++) {
        line.cells[line.count++] =
            tc_statistic_text(tc_profile_options(profile)->baseline, pair->before, shown[i]);
        line.cells[line.count++] = tc_statistic_text(profile, pair->after, shown[i]);
    }
    return line;
}

static void write_table(const struct tc_profile *profile, const struct tc_row_pair *pairs,
                        size_t count, struct tc_output *out) {
    const struct tc_cells heading = {
        {{"change"}, {"total A"}, {"total B"}, {"self A"}, {"self B"}, {"count A"}, {"count B"}},
        7};
    struct tc_columns columns = {0};
    tc_columns_widen(&columns, &heading);
    for (size_t i = 0; i < count; i++) {
        const struct tc_cells line = cells_of(profile, &pairs[i]);
        tc_columns_widen(&columns, &line);
    }
    tc_columns_write(&columns, &heading, profile, out);
    tc_output_string(out, "function\n");
    for (size_t i = 0; i < count; i++) {
        const struct tc_cells line = cells_of(profile, &pairs[i]);
        const struct tc_function *function = tc_pair_either(&pairs[i])->function;
        tc_text_write_fitted(out, function->label, function->label_size,
                             tc_columns_write(&columns, &line, profile, out));
        tc_output_string(out, "\n");
    }
}

static void write_side(const char *key, const struct tc_row *row, struct tc_output *out) {
    tc_output_format(out, ",\"%s\":%s", key, row == NULL ? "null" : "");
    if (row == NULL)
        return;
    tc_json_write_statistic(row, TC_STAT_COUNT, "{", out);
    tc_json_write_statistic(row, TC_STAT_TOTAL, ",", out);
    tc_json_write_statistic(row, TC_STAT_SELF, ",", out);
    tc_output_string(out, "}");
}

static void write_objects(const struct tc_profile *profile, const struct tc_row_pair *pairs,
                          size_t count, struct tc_output *out) {
    tc_output_string(out, "{\"functions\":[");
    for (size_t i = 0; i < count; i++) {
        tc_output_format(out, "%s\n{\"name\":\"%s\"", i > 0 ? "," : "",
                         tc_pair_either(&pairs[i])->function->label);
        write_side("before", pairs[i].before, out);
        write_side("after", pairs[i].after, out);
        tc_output_string(out, "}");
    }
    tc_json_end_functions(profile, out);
}

static enum tc_status write_text(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    return write_comparison(profile, write_table, out, err);
}

static enum tc_status write_json(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    return write_comparison(profile, write_objects, out, err);
}

const struct tc_backend tc_diff_text_backend = {
    .name = "diff-text",
    .summary = "a table for people, the greatest change first",
    .write = write_text,
};

const struct tc_backend tc_diff_json_backend = {
    .name = "diff-json",
    .summary = "the same in integer nanoseconds",
    .escape = tc_escape_json,
    .write = write_json,
};

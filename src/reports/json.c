#include "reports/json.h"

void tc_json_write_statistic(const struct tc_row *row, enum tc_statistic statistic,
                             const char *before, struct tc_output *out) {
    static const char *const keys[] = {
        [TC_STAT_COUNT] = "count",    [TC_STAT_MIN] = "min_ns",  [TC_STAT_MEDIAN] = "median_ns",
        [TC_STAT_P90] = "p90_ns",     [TC_STAT_P99] = "p99_ns",  [TC_STAT_MAX] = "max_ns",
        [TC_STAT_TOTAL] = "total_ns", [TC_STAT_SELF] = "self_ns"};
    uint64_t value;
    tc_output_format(out, "%s\"%s\":", before, keys[statistic]);
    if (tc_row_value(row, statistic, &value))
        tc_output_number(out, value);
    else
        tc_output_string(out, "null");
}

void tc_json_end_functions(const struct tc_profile *profile, struct tc_output *out) {
    tc_output_string(out, tc_in_ticks(profile) ? "\n],\"unit\":\"ticks\"}\n" : "\n]}\n");
}

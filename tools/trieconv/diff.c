#include "options.h"
#include "run.h"
#include "values.h"

#include <string.h>

static const struct option_spec diff_options[] = {
    {"by", "total|self|count", parse_statistic, FIELD(options.sort),
     "what to compare; total by default"},
    {"top", "N", parse_count, FIELD(options.top), "only the N greatest changes"},
    {"threshold", "PERCENT", parse_percent, FIELD(threshold),
     "exit with status 1 if a function grows by more"},
    {"ignore-below", "DURATION", parse_duration, FIELD(ignore_below_ns),
     "growth that is too small to pass the threshold"},
    {0},
};

static void adjust_diff(const char *format, struct tc_options *options) {
    if (options->sort == TC_STAT_COUNT && strcmp(format, "folded") == 0)
        options->weight = TC_WEIGHT_COUNT;
}

static enum tc_status run_diff(struct request *request, struct tc_error *err) {
    enum tc_statistic *by = &request->options.sort;
    if (*by == TC_STAT_NONE)
        *by = TC_STAT_TOTAL;
    if (*by != TC_STAT_TOTAL && *by != TC_STAT_SELF && *by != TC_STAT_COUNT)
        return tc_error_set(err, TC_INVALID, "--by takes total, self or count");
    if (*by == TC_STAT_COUNT && request->ignore_below_ns > 0)
        return tc_error_set(err, TC_INVALID,
                            "--ignore-below is a time, and --by count compares calls");
    return run_comparison(request, err);
}

const struct command diff_command = {
    .name = "diff",
    .operands = "A B",
    .summary = "compare two logs, function by function",
    .examples =
        "  trieconv diff old.bin new.bin -m1 ./old -m2 ./new --top 20\n"
        "  trieconv diff old.bin new.bin -m ./prog --format folded | flamegraph.pl > diff.svg\n"
        "  trieconv diff base.folded new.bin -m ./prog --threshold 10% --ignore-below 5ms\n",
    .formats = (const char *const[]){"text", "json", "folded", NULL},
    .backend_prefix = "diff-",
    .options = (const struct option_spec *const[]){format_options, diff_options, width_options,
                                                   side_options, log_options, output_options, NULL},
    .adjust = adjust_diff,
    .run = run_diff,
};

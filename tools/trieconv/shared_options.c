/* The options that several commands have. */
#include "options.h"
#include "values.h"

#define NAME_OPTIONS                                                                               \
    {"names", "full|short|mangled", parse_choice, FIELD(options.names),                            \
     "short drops template arguments and parameters"},                                             \
        {"demangle", NULL, parse_demangle, FIELD(options.names), NULL},                            \
        {"no-demangle", NULL, parse_demangle, FIELD(options.names), NULL}, {                       \
        "debug-file", "[N=]FILE", parse_map, FIELD(debug_files),                                   \
            "a stripped program's symbols and lines"                                               \
    }

const struct option_spec format_options[] = {
    {"f|format|output-format", "FORMAT", parse_another, FIELD(formats),
     "one of the formats above; repeat -f and -o for more"},
    {0},
};

const struct option_spec name_options[] = {NAME_OPTIONS, {0}};

const struct option_spec log_options[] = {
    {"m|instr-map|instr_map", "[N=]FILE", parse_map, FIELD(maps[0]),
     "the traced program or its map; N= for shared object N"},
    NAME_OPTIONS,
    {"detail", NULL, parse_switch, FIELD(options.detail), "tell scopes apart by their detail too"},
    {"from", "TIME", parse_duration, FIELD(options.filter.from_ns),
     "clip calls to the time from here, as 1.5s"},
    {"to", "TIME", parse_later_time, FIELD(options.filter.to_ns), "and up to here"},
    {"thread", "TID|PID/TID|NAME", parse_another, FIELD(threads),
     "only this thread; may be repeated"},
    {"focus", "REGEX", parse_another, FIELD(focus), "only calls that match, and their callees"},
    {"hide", "REGEX", parse_another, FIELD(hide),
     "give the time of calls that match to their callers"},
    {"max-depth", "N", parse_positive, FIELD(options.filter.max_depth),
     "likewise for calls more than N deep"},
    {"frequency", "HZ", parse_frequency, FIELD(frequency_hz),
     "the clock's frequency, where the log's is wrong"},
    {"no-inference", NULL, parse_switch, FIELD(options.no_inference),
     "do not work out where exceptions were caught"},
    {"tail-calls", "nested|flat", parse_choice, FIELD(options.tail_calls),
     "put a tail call inside its caller, or after it"},
    {"strict", NULL, parse_switch, FIELD(options.strict), "fail rather than repair a log"},
    {"j|jobs", "N", parse_positive, FIELD(jobs), "threads to work with (default: one per core)"},
    {"k|keep-going|d|deduce-sibling-calls", NULL, parse_switch, FIELD(llvm.ignored), NULL},
    {0},
};

const struct option_spec side_options[] = {
    {"m1|instr-map-1", "[N=]FILE", parse_map, FIELD(maps[1]), "-m for A alone"},
    {"m2|instr-map-2", "[N=]FILE", parse_map, FIELD(maps[2]), "-m for B alone"},
    {"k1|k2|keep-going-1|keep-going-2|d1|d2|deduce-sibling-calls-1|deduce-sibling-calls-2", NULL,
     parse_switch, FIELD(llvm.ignored), NULL},
    {0},
};

const struct option_spec stack_options[] = {
    {"merge-threads", NULL, parse_switch, FIELD(options.merge_threads),
     "add up the stacks of all threads"},
    {"weight", "time|count", parse_choice, FIELD(options.weight),
     "weigh a stack by self nanoseconds or by calls"},
    {0},
};

const struct option_spec width_options[] = {
    {"width", "N", parse_positive, FIELD(width), "fit text to N columns (default: the terminal)"},
    {0},
};

const struct option_spec graph_options[] = {
    {"e|edge-label", "STATISTIC", parse_statistic, FIELD(options.edges.label),
     "none, count, min, med, 90p, 99p, max, sum or self"},
    {"v|vertex-label", "STATISTIC", parse_statistic, FIELD(options.vertices.label), "likewise"},
    {"c|color-edges|edge-color", "STATISTIC", parse_statistic, FIELD(options.edges.color),
     "likewise"},
    {"b|color-vertices|vertex-color", "STATISTIC", parse_statistic, FIELD(options.vertices.color),
     "likewise"},
    {"t|vertex-label-trun", "N", parse_positive, FIELD(options.name_columns),
     "cut names after N columns, not 40"},
    {0},
};

const struct option_spec output_options[] = {
    {"o|output", "FILE", parse_another, FIELD(paths), "write here; .gz or .zst compresses"},
    {"q|quiet", NULL, parse_switch, FIELD(quiet), "no notices and no progress"},
    {"h|help", NULL, parse_switch, FIELD(help), "show this help"},
    {0},
};

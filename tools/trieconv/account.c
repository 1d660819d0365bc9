#include "options.h"
#include "run.h"
#include "values.h"

static const struct option_spec account_options[] = {
    {"s|sort", "KEY", parse_statistic, FIELD(options.sort),
     "count, min, med, 90p, 99p, max, sum, self, funcid or func"},
    {"r|sortorder", "asc|dsc", parse_order, FIELD(options.order),
     "the order; asc if --sort is given"},
    {"p|top", "N", parse_count, FIELD(options.top), "only the first N rows"},
    {"per-thread", NULL, parse_switch, FIELD(options.per_thread), "rows for each thread"},
    {"slowest", "N", parse_count, FIELD(options.slowest),
     "each row's N slowest calls: time, thread, stack, arguments"},
    {"recursive-calls-only", NULL, parse_switch, FIELD(options.recursive_only),
     "count only calls that are part of a recursion"},
    {0},
};

const struct command account_command = {
    .name = "account",
    .operands = "[LOG...]",
    .summary = "count, percentiles, total and self time of each function",
    .examples = "  trieconv account log.bin -m ./prog --top 20\n"
                "  trieconv account log.bin -m ./prog -s 99p -r dsc --top 5 --slowest 3\n"
                "  trieconv account log.bin -m ./prog --format csv -o latency.csv\n",
    .formats = (const char *const[]){"text", "csv", "json", NULL},
    .backend_prefix = "account-",
    .options = (const struct option_spec *const[]){format_options, account_options, width_options,
                                                   log_options, output_options, NULL},
    .run = run_backend,
};

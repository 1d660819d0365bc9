#include "options.h"
#include "run.h"
#include "values.h"

static const struct option_spec timeline_options[] = {
    {"events", "duration|complete", parse_choice, FIELD(options.events),
     "B and E events with stack frames, or X events"},
    {"granularity", "DURATION", parse_duration, FIELD(options.granularity_ns),
     "leave out shorter calls: 80ns, 1.5ms; plain is us"},
    {"max-size", "SIZE", parse_size, FIELD(options.max_bytes),
     "take the finest granularity that fits, as 200M"},
    {"resolution", "ns|us", parse_choice, FIELD(options.resolution),
     "us writes whole microseconds"},
    {"totals", NULL, parse_switch, FIELD(options.totals), "add the totals tracks to the timeline"},
    {"top", "N", parse_count, FIELD(options.top), "only the N longest totals tracks"},
    {"s|sort", NULL, parse_negated_switch, FIELD(options.file_order),
     "=false keeps yaml and raw in file order"},
    {"y|symbolize", NULL, parse_negated_switch, FIELD(options.ids_only), NULL},
    {0},
};

const struct command convert_command = {
    .name = "convert",
    .operands = "[LOG...]",
    .summary = "write logs as a timeline, as totals, or in another log format",
    .examples =
        "  trieconv convert log.bin -m ./prog > trace.json\n"
        "  trieconv convert log.bin -m ./prog --max-size 200M --names short -o trace.json.gz\n"
        "  trieconv convert log.bin -m ./prog -f perfetto --from 1s --to 1.2s -o trace.pftrace\n"
        "  trieconv convert log.bin -m ./prog -f folded -o stacks.txt -f chrome -o trace.json\n"
        "  trieconv convert log.bin -m ./prog --format totals --top 50 > totals.json\n",
    .formats = (const char *const[]){"chrome", "totals", "folded", "perfetto", "speedscope",
                                     "pprof", "packed", "yaml", "raw", NULL},
    .options = (const struct option_spec *const[]){format_options, timeline_options, stack_options,
                                                   log_options, output_options, NULL},
    .run = run_backend,
};

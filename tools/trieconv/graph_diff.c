#include "options.h"
#include "run.h"

const struct command graph_diff_command = {
    .name = "graph-diff",
    .operands = "A B",
    .summary = "compare the call graphs of two logs, for Graphviz",
    .examples = "  trieconv graph-diff old.bin new.bin -m1 ./old -m2 ./new -e sum -c sum | dot "
                "-Tsvg > diff.svg\n",
    .formats = (const char *const[]){"graph-diff", NULL},
    .options = (const struct option_spec *const[]){graph_options, side_options, log_options,
                                                   output_options, NULL},
    .run = run_comparison,
};

#include "options.h"
#include "run.h"

const struct command graph_command = {
    .name = "graph",
    .operands = "[LOG...]",
    .summary = "write the call graph for Graphviz",
    .examples =
        "  trieconv graph log.bin -m ./prog -e sum -c sum -v count | dot -Tsvg > graph.svg\n",
    .formats = (const char *const[]){"graph", NULL},
    .options =
        (const struct option_spec *const[]){graph_options, log_options, output_options, NULL},
    .run = run_backend,
};

#include "options.h"
#include "run.h"
#include "values.h"

static const struct option_spec tree_options[] = {
    {"width", "N", parse_positive, FIELD(width),
     "fit the tree to N columns (default: the terminal)"},
    {0},
};

const struct command stack_command = {
    .name = "stack",
    .operands = "[LOG...]",
    .summary = "add up time by call stack, for a flame graph or to read",
    .examples = "  trieconv stack --merge-threads log.bin -m ./prog | flamegraph.pl > flame.svg\n"
                "  trieconv stack --format tree --names short log.bin -m ./prog | less -S\n"
                "  trieconv stack --weight count run1.bin.zst run2.bin.zst -m ./prog\n",
    .formats = (const char *const[]){"folded", "tree", NULL},
    .options = (const struct option_spec *const[]){format_options, stack_options, tree_options,
                                                   log_options, output_options, NULL},
    .run = run_backend,
};

#include "options.h"
#include "run.h"
#include "values.h"

static const struct option_spec dump_options[] = {
    {"verify", NULL, parse_switch, FIELD(options.verify),
     "group by buffer, and fail if a record is out of place"},
    {0},
};

const struct command fdr_dump_command = {
    .name = "fdr-dump",
    .operands = "[LOG...]",
    .summary = "print every record of a flight data recorder log",
    .examples = "  trieconv fdr-dump log.bin | less\n",
    .formats = (const char *const[]){"fdr-dump", NULL},
    .options = (const struct option_spec *const[]){dump_options, output_options, NULL},
    .run = run_backend,
};

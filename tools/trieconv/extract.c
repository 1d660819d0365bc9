#include "options.h"
#include "run.h"
#include "values.h"

static const struct option_spec extract_options[] = {
    {"s|symbolize", NULL, parse_negated_switch, FIELD(options.ids_only), "fill in the names"},
    {0},
};

static enum tc_status run_extract(struct request *request, struct tc_error *err) {
    if (request->operand_count != 1)
        return tc_error_set(err, TC_INVALID, "extract takes one program");
    request->maps[0].paths[0] = request->operands[0];
    request->operand_count = 0;
    return run_without_logs(request, err);
}

const struct command extract_command = {
    .name = "extract",
    .operands = "PROGRAM",
    .summary = "write a program's instrumentation map as YAML, for -m",
    .examples = "  trieconv extract --symbolize ./prog -o prog.yaml\n",
    .formats = (const char *const[]){"map", NULL},
    .defaults = {.ids_only = true},
    .options =
        (const struct option_spec *const[]){extract_options, name_options, output_options, NULL},
    .run = run_extract,
};

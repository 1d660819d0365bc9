#include "options.h"
#include "run.h"

static enum tc_status run_info(struct request *request, struct tc_error *err) {
    request->result_has_notices = true;
    return run_backend(request, err);
}

const struct command info_command = {
    .name = "info",
    .operands = "[LOG...]",
    .summary = "tell what logs hold, and what is wrong with them",
    .examples = "  trieconv info log.bin\n"
                "  trieconv info log.bin -m ./prog    # does this build fit the log?\n",
    .formats = (const char *const[]){"info", NULL},
    .options = (const struct option_spec *const[]){log_options, output_options, NULL},
    .run = run_info,
};

#include "options.h"
#include "run.h"
#include "values.h"

#include <string.h>

static const struct option_spec report_options[] = {
    {"top", "N", parse_count, FIELD(options.top), "rank N stacks in the report, not 10"},
    {"aggregation-type", "time|count", parse_choice, FIELD(options.weight), NULL},
    {"stack-format", "human|flame", parse_text, FIELD(llvm.stack_format),
     "as in llvm-xray: the report, or folded stacks"},
    {"all-stacks|all", NULL, parse_switch, FIELD(llvm.all_stacks),
     "as in llvm-xray: folded stacks"},
    {"aggregate-threads", NULL, parse_switch, FIELD(llvm.aggregate_threads),
     "as in llvm-xray: merge threads; alone, the report"},
    {"per-thread-stacks", NULL, parse_switch, FIELD(options.per_thread),
     "as in llvm-xray: a report for each thread"},
    {0},
};

static enum tc_status run_stack(struct request *request, struct tc_error *err) {
    const char *style = request->llvm.stack_format;
    struct tc_options *options = &request->options;
    if (style != NULL && strcmp(style, "human") != 0 && strcmp(style, "flame") != 0)
        return tc_error_set(err, TC_INVALID, "--stack-format takes human|flame, not '%s'", style);
    options->merge_threads |= request->llvm.aggregate_threads;
    if (options->merge_threads && options->per_thread)
        return tc_error_set(err, TC_INVALID, "threads cannot be both merged and reported apart");
    const bool wants_report =
        style != NULL
            ? strcmp(style, "human") == 0
            : !request->llvm.all_stacks && (request->llvm.aggregate_threads || options->per_thread);
    for (size_t i = 0; wants_report && request->formats.count == 0 && i < request->result_count;
         i++)
        request->results[i].format = "report";
    return run_backend(request, err);
}

const struct command stack_command = {
    .name = "stack",
    .operands = "[LOG...]",
    .summary = "add up time by call stack, for a flame graph or to read",
    .examples = "  trieconv stack --merge-threads log.bin -m ./prog | flamegraph.pl > flame.svg\n"
                "  trieconv stack --format html --names short log.bin -m ./prog -o flame.html\n"
                "  trieconv stack --format tree --names short log.bin -m ./prog | less -S\n"
                "  trieconv stack --weight count run1.bin.zst run2.bin.zst -m ./prog\n",
    .formats = (const char *const[]){"folded", "tree", "html", "report", NULL},
    .options =
        (const struct option_spec *const[]){format_options, stack_options, width_options,
                                            report_options, log_options, output_options, NULL},
    .run = run_stack,
};

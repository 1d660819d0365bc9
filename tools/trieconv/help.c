#include "help.h"

#include <string.h>

enum { HELP_COLUMN = 34 };

const char overview_summary[] = "turns function-call logs into timelines, totals and flame graphs";
const char overview_examples[] =
    "  trieconv convert log.bin -m ./prog > trace.json\n"
    "  trieconv stack --merge-threads log.bin -m ./prog | flamegraph.pl > flame.svg\n";
const char log_operand_help[] =
    "A LOG may be compressed with gzip or zstd. None, or -, is standard input.";

void print_overview(const struct command *const *commands, FILE *stream) {
    fprintf(stream, "trieconv %s.\n\nUsage: trieconv COMMAND [OPTION...] [LOG...]\n\nCommands:\n",
            overview_summary);
    for (; *commands != NULL; commands++)
        fprintf(stream, "  %-12s%s\n", (*commands)->name, (*commands)->summary);
    fprintf(stream, "\nExamples:\n%s\n", overview_examples);
    fputs(
        "'trieconv COMMAND --help' describes a command; 'trieconv --version' gives the version.\n",
        stream);
}

static void print_option(const struct option_spec *spec) {
    const char *name = long_name(spec);
    int used = name == spec->names ? printf("      ") : printf("  -%c, ", spec->names[0]);
    used += printf("--%.*s", (int)strcspn(name, "|"), name);
    if (spec->value != NULL)
        used += printf(" %s", spec->value);
    if (used + 2 > HELP_COLUMN) {
        putchar('\n');
        used = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - used, "", spec->help);
}

void print_command_help(const struct command *command) {
    printf("trieconv %s: %s\n\nUsage: trieconv %s [OPTION...] %s\n", command->name,
           command->summary, command->name, command->operands);
    if (strstr(command->operands, "LOG...") != NULL)
        puts(log_operand_help);
    if (command->formats[1] != NULL) {
        puts("\nFormats (the first is the default):");
        for (const char *const *format = command->formats; *format != NULL; format++)
            printf("  %-12s%s\n", *format, find_backend(command, *format)->summary);
    }
    puts("\nOptions:");
    for (const struct option_spec *const *list = command->options; *list != NULL; list++)
        for (const struct option_spec *spec = *list; spec->names != NULL; spec++)
            if (spec->help != NULL)
                print_option(spec);
    printf("\nExamples:\n%s", command->examples);
}

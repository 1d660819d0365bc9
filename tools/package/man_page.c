/* Prints the part of the man page that the command's tables give: all before EXIT STATUS.
 * A list of options that several commands take is described once, after the commands. */
#include "../trieconv/commands.h"
#include "../trieconv/help.h"

#include <string.h>

static void print_escaped(const char *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '-')
            fputs("\\-", stdout);
        else if (text[i] == '\\')
            fputs("\\e", stdout);
        else
            putchar(text[i]);
    }
}

/* `before` and `after` are roff; `text` is not. */
static void print_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_escaped(text, strlen(text));
    fputs(after, stdout);
}

static void print_long_name(const struct option_spec *spec) {
    fputs("\\fB\\%\\-\\-", stdout);
    print_escaped(long_name(spec), strcspn(long_name(spec), "|"));
    fputs("\\fR", stdout);
}

static void print_options(const struct option_spec *list) {
    for (const struct option_spec *spec = list; spec->names != NULL; spec++) {
        if (spec->help == NULL)
            continue;
        puts(".TP");
        if (long_name(spec) != spec->names)
            printf("\\fB\\-%c\\fR, ", spec->names[0]);
        print_long_name(spec);
        if (spec->value != NULL)
            print_between(" \\fI", spec->value, "\\fR");
        print_between("\n\\&", spec->help, "\n");
    }
}

static bool takes(const struct command *command, const struct option_spec *list) {
    for (const struct option_spec *const *own = command->options; *own != NULL; own++)
        if (*own == list)
            return true;
    return false;
}

/* Counts the commands that take `list`, up to `end` or, if that is NULL, all of them. */
static size_t count_takers(const struct option_spec *list, const struct command *end) {
    size_t count = 0;
    for (const struct command *const *command = commands; *command != end; command++)
        count += takes(*command, list);
    return count;
}

static bool is_shared(const struct option_spec *list) {
    return count_takers(list, NULL) > 1;
}

static void print_shared_names(const struct command *command) {
    bool is_first = true;
    for (const struct option_spec *const *list = command->options; *list != NULL; list++) {
        for (const struct option_spec *spec = *list; spec->names != NULL; spec++) {
            if (spec->help == NULL || !is_shared(*list))
                continue;
            fputs(is_first ? ".PP\nShared options:\n" : ",\n", stdout);
            print_long_name(spec);
            is_first = false;
        }
    }
    if (!is_first)
        puts(".");
}

static void print_formats(const struct command *command) {
    puts(".PP\nFormats (the first is the default):\n.RS 2\n.PD 0");
    for (const char *const *format = command->formats; *format != NULL; format++) {
        print_between(".TP 12\n.B ", *format, "\n");
        print_between("\\&", find_backend(command, *format)->summary, "\n");
    }
    puts(".PD\n.RE");
}

static void print_command(const struct command *command) {
    print_between(".SS trieconv ", command->name, " [OPTION...] ");
    print_between("", command->operands, "\n");
    print_between("\\&", command->summary, "\n");
    if (command->formats[1] != NULL)
        print_formats(command);
    for (const struct option_spec *const *list = command->options; *list != NULL; list++)
        if (!is_shared(*list))
            print_options(*list);
    print_shared_names(command);
    print_between(".PP\nExamples:\n.EX\n", command->examples, ".EE\n");
}

static void print_shared_list(const struct option_spec *list) {
    const char *separator = ".SS For ";
    for (const struct command *const *command = commands; *command != NULL; command++) {
        if (takes(*command, list)) {
            print_between(separator, (*command)->name, "");
            separator = ", ";
        }
    }
    putchar('\n');
    print_options(list);
}

int main(void) {
    puts(".TH TRIECONV 1 \"\" \"trieconv " TC_VERSION "\"\n.ad l\n.nh");
    print_between(".SH NAME\ntrieconv \\- ", overview_summary, "\n");
    puts(".SH SYNOPSIS\n\\fBtrieconv\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...] [\\fILOG\\fR...]");
    print_between(".SH DESCRIPTION\n", log_operand_help, "\n");
    print_between(".PP\n.EX\n", overview_examples, ".EE\n");
    puts(".SH COMMANDS");
    for (const struct command *const *command = commands; *command != NULL; command++)
        print_command(*command);
    puts(".SH SHARED OPTIONS");
    for (const struct command *const *command = commands; *command != NULL; command++)
        for (const struct option_spec *const *list = (*command)->options; *list != NULL; list++)
            if (is_shared(*list) && count_takers(*list, *command) == 0)
                print_shared_list(*list);
    return fflush(stdout) == 0 && !ferror(stdout) ? STATUS_DONE : STATUS_FAILED;
}

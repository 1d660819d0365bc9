/* Prints the command's tables as the bash variables that completion.bash describes. */
#include "../trieconv/commands.h"

#include <stdio.h>
#include <string.h>

/* Whether `text` is like "asc|dsc", rather than a placeholder or a sentence. */
static bool lists_words(const char *text) {
    return text != NULL && strchr(text, '|') != NULL &&
           text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-|")] == '\0';
}

/* The words that an option takes, as "a|b|c", or NULL. Where the help has only a placeholder, the
 * option's parser names them when it refuses an empty value. */
static const char *find_choices(const struct option_spec *spec) {
    if (lists_words(spec->value))
        return spec->value;
    struct request scratch = {0};
    const char *expected = spec->parse(spec, "", (char *)&scratch + spec->field);
    return lists_words(expected) ? expected : NULL;
}

static void print_values(const struct command *command, const struct option_spec *spec) {
    const char *choices = find_choices(spec);
    if (choices != NULL) {
        for (; *choices != '\0'; choices++)
            putchar(*choices == '|' ? ' ' : *choices);
    } else if (spec->field == FIELD(formats)) {
        for (const char *const *format = command->formats; *format != NULL; format++)
            printf("%s%s", format == command->formats ? "" : " ", *format);
    } else if (strstr(spec->value, "FILE") != NULL) {
        fputs("FILE", stdout);
    }
}

static void print_option(const struct command *command, const struct option_spec *spec) {
    if (spec->help != NULL)
        printf("_trieconv_options[%s]+=' --%.*s'\n", command->name,
               (int)strcspn(long_name(spec), "|"), long_name(spec));
    if (spec->value == NULL)
        return;
    for (const char *name = spec->names; *name != '\0'; name += *name == '|') {
        const size_t size = strcspn(name, "|");
        printf("_trieconv_values[%s/%.*s]='", command->name, (int)size, name);
        print_values(command, spec);
        puts("'");
        name += size;
    }
}

int main(void) {
    puts("# Bash completion for trieconv " TC_VERSION ". The tables are generated.\n"
         "declare -gA _trieconv_options=() _trieconv_values=() _trieconv_runs_program=()");
    for (const struct command *const *command = commands; *command != NULL; command++) {
        if ((*command)->runs_program)
            printf("_trieconv_runs_program[%s]=1\n", (*command)->name);
        for (const struct option_spec *const *list = (*command)->options; *list != NULL; list++)
            for (const struct option_spec *spec = *list; spec->names != NULL; spec++)
                print_option(*command, spec);
    }
    putchar('\n');
    return fflush(stdout) == 0 && !ferror(stdout) ? STATUS_DONE : STATUS_FAILED;
}

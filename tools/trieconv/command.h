/* A command is a constant: its help, its formats and its options. One file defines each. */
#ifndef TRIECONV_COMMAND_H
#define TRIECONV_COMMAND_H

#include <trieconv/trieconv.h>

enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE };
enum { MAX_MAPS = 256 };

struct map_list {
    struct tc_map_file files[MAX_MAPS];
    size_t count;
};

/* All that a command line can say. Strings point into argv. */
struct request {
    const struct command *command;
    const char *const *operands;
    size_t operand_count;
    const char *format, *output;
    struct map_list maps;
    uint64_t frequency_hz, jobs, width;
    bool quiet, help;
    bool result_has_notices; /* so they need not be printed */
    struct tc_options options;
};

struct option_spec;

/* Stores an option's value in `field`. Returns NULL, or what a valid value looks like. */
typedef const char *parse_fn(const struct option_spec *spec, const char *text, void *field);

struct option_spec {
    const char
        *names; /* "m|instr-map|instr_map": one-letter names first; help shows one long one */
    const char *value; /* its name in the help; NULL for a switch */
    parse_fn *parse;
    size_t field; /* offset in struct request */
    const char *help;
};

#define FIELD(member) offsetof(struct request, member)

/* The first long name, which ends at '|' or NUL. */
static inline const char *long_name(const struct option_spec *spec) {
    return spec->names + (spec->names[1] == '|' ? 2 : 0);
}

struct command {
    const char *name, *operands, *summary;
    const char *examples;
    const char *const *formats;               /* backends, the default first; ends with NULL */
    const struct option_spec *const *options; /* lists that end with a zero row; ends with NULL */
    enum tc_status (*run)(struct request *request, struct tc_error *err);
};

extern const struct command convert_command, stack_command, info_command;

#endif

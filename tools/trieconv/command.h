/* A command is a constant: its help, its formats and its options. One file defines each. */
#ifndef TRIECONV_COMMAND_H
#define TRIECONV_COMMAND_H

#include <trieconv/trieconv.h>

enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE };
enum { MAX_MAPS = 256, MAX_REPEATS = 256 };

/* By object number. */
struct map_files {
    const char *paths[MAX_MAPS];
};

/* The values of an option that may be repeated. */
struct text_list {
    const char *items[MAX_REPEATS];
    size_t count;
};

struct threshold {
    bool given;
    double percent;
};

/* One thing that a command writes. */
struct result {
    const char *format;
    const char *path; /* NULL for standard output */
};

/* All that a command line can say. Strings point into argv. */
struct request {
    const struct command *command;
    const char *const *operands;
    size_t operand_count;
    struct text_list formats, paths; /* as -f and -o give them */
    struct result results[MAX_REPEATS];
    size_t result_count;
    struct map_files maps[3]; /* for all logs; for a comparison's first; for its second */
    struct map_files debug_files;
    struct threshold threshold;
    struct text_list threads, focus, hide;
    uint64_t frequency_hz, jobs, width, ignore_below_ns;
    bool quiet, help, no_wait;
    bool result_has_notices; /* so they need not be printed */
    struct {
        const char *stack_format;
        bool all_stacks, aggregate_threads;
        bool ignored; /* takes the switches for what we always do */
    } llvm;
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
    size_t field;     /* offset in struct request */
    const char *help; /* NULL to leave it out */
};

#define FIELD(member) offsetof(struct request, member)

/* The first long name, which ends at '|' or NUL. */
static inline const char *long_name(const struct option_spec *spec) {
    return spec->names + (spec->names[1] == '|' ? 2 : 0);
}

struct command {
    const char *name, *operands, *summary;
    const char *examples;
    const char *const *formats; /* the default first; ends with NULL */
    const char *backend_prefix; /* before a format's name in its backend's, or NULL */
    struct tc_options defaults;
    const struct option_spec *const *options; /* lists that end with a zero row; ends with NULL */
    bool runs_program; /* the operands are its command line, so options end at the first */
    /* Optional: what a format implies for the options. */
    void (*adjust)(const char *format, struct tc_options *options);
    enum tc_status (*run)(struct request *request, struct tc_error *err);
};

extern const struct command convert_command, stack_command, account_command, graph_command,
    diff_command, graph_diff_command, info_command, extract_command, fdr_dump_command,
    record_command;

const struct tc_backend *find_backend(const struct command *command, const char *format);

#endif

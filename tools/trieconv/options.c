#include "options.h"

#include "values.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAMES = 128, MAX_NAME_BYTES = 32, FIRST_LONG_CODE = 256 };

/* A command's options in getopt's form. A one-letter name is a long one too, so "-f=csv" works. */
struct tables {
    struct option longs[MAX_NAMES + 1];
    const struct option_spec *specs[MAX_NAMES];
    char names[MAX_NAMES][MAX_NAME_BYTES];
    char shorts[2 * MAX_NAMES + 3];
    size_t count;
};

static void add_option(struct tables *tables, const struct option_spec *spec) {
    const int code = FIRST_LONG_CODE + (int)tables->count;
    for (const char *name = spec->names; *name != '\0'; name += *name == '|') {
        const size_t size = strcspn(name, "|");
        const size_t i = tables->count++;
        memcpy(tables->names[i], name, size);
        tables->specs[i] = spec;
        tables->longs[i] = (struct option){
            tables->names[i], spec->value != NULL ? required_argument : optional_argument, NULL,
            code};
        if (size == 1)
            sprintf(strchr(tables->shorts, '\0'), "%c%s", *name, spec->value != NULL ? ":" : "");
        name += size;
    }
}

static const struct option_spec *find_spec(const struct tables *tables, int code) {
    for (size_t i = 0; i < tables->count; i++)
        if (tables->longs[i].val == code || (tables->names[i][0] == code && !tables->names[i][1]))
            return tables->specs[i];
    return NULL;
}

const struct tc_backend *find_backend(const struct command *command, const char *format) {
    char name[MAX_NAME_BYTES];
    snprintf(name, sizeof name, "%s%s",
             command->backend_prefix != NULL ? command->backend_prefix : "", format);
    return tc_backend_find(name);
}

static enum tc_status check_format(const struct command *command, const char *format,
                                   struct tc_error *err) {
    const char *const *formats = command->formats;
    char known[256] = "";
    for (size_t i = 0, used = 0; formats[i] != NULL; i++) {
        if (strcmp(formats[i], format) == 0)
            return TC_OK;
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", i > 0 ? ", " : "",
                                 formats[i]);
    }
    return tc_error_set(err, TC_INVALID, "%s has no format '%s'; choose from %s", command->name,
                        format, known);
}

/* The first -f goes with the first -o, and so on; a single format goes with every -o. */
static enum tc_status pair_results(struct request *request, struct tc_error *err) {
    const struct text_list *formats = &request->formats;
    const struct text_list *paths = &request->paths;
    if (formats->count > 1 && formats->count != paths->count)
        return tc_error_set(err, TC_INVALID,
                            "%zu formats need %zu outputs, not %zu; give each -f its -o, with - "
                            "for standard output",
                            formats->count, formats->count, paths->count);
    request->result_count = paths->count > 0 ? paths->count : 1;
    for (size_t i = 0; i < request->result_count; i++) {
        const char *format = formats->count == 0 ? request->command->formats[0]
                                                 : formats->items[formats->count > 1 ? i : 0];
        if (strcmp(format, "trace_event") == 0) /* llvm-xray's name */
            format = "chrome";
        if (check_format(request->command, format, err) != TC_OK)
            return err->code;
        request->results[i] = (struct result){format, paths->items[i]};
    }
    return TC_OK;
}

typedef enum tc_status take_option_fn(const struct option_spec *spec, struct request *request,
                                      struct tc_error *err);

static enum tc_status store_value(const struct option_spec *spec, struct request *request,
                                  struct tc_error *err) {
    const char *expected = spec->parse(spec, optarg, (char *)request + spec->field);
    const char *name = long_name(spec);
    return expected == NULL ? TC_OK
                            : tc_error_set(err, TC_INVALID, "--%.*s takes %s, not '%s'",
                                           (int)strcspn(name, "|"), name, expected, optarg);
}

/* Once all values are stored, storing one again changes something only if a later one replaced it.
 */
static enum tc_status check_value_stands(const struct option_spec *spec, struct request *request,
                                         struct tc_error *err) {
    if (spec->parse == parse_another || spec->field == FIELD(llvm.ignored))
        return TC_OK;
    unsigned char before[sizeof *request];
    memcpy(before, request, sizeof before);
    spec->parse(spec, optarg, (char *)request + spec->field);
    if (memcmp(before, (const unsigned char *)request, sizeof before) == 0)
        return TC_OK;
    const char *name = long_name(spec);
    return tc_error_set(err, TC_INVALID,
                        "--%.*s has two values, but it holds for every result; give it once, or "
                        "run the command for each value",
                        (int)strcspn(name, "|"), name);
}

static enum tc_status read_options(int argc, char **argv, const struct tables *tables,
                                   take_option_fn *take, struct request *request,
                                   struct tc_error *err) {
    optind = 0; /* getopt starts over */
    for (int code;
         (code = getopt_long_only(argc, argv, tables->shorts, tables->longs, NULL)) != -1;) {
        const struct option_spec *spec = find_spec(tables, code);
        const char *word = argv[optind - 1];
        if (code == ':')
            return tc_error_set(err, TC_INVALID, "%s needs a value", word);
        if (spec == NULL && optopt != 0)
            return tc_error_set(err, TC_INVALID, "unknown option -%c", optopt);
        if (spec == NULL)
            return tc_error_set(err, TC_INVALID, "unknown or ambiguous option %s", word);
        if (take(spec, request, err) != TC_OK)
            return err->code;
    }
    return TC_OK;
}

enum tc_status parse_command_line(int argc, char **argv, struct request *request,
                                  struct tc_error *err) {
    struct tables tables = {0};
    sprintf(tables.shorts, "%s:", request->command->runs_program ? "+" : "");
    for (const struct option_spec *const *list = request->command->options; *list != NULL; list++)
        for (const struct option_spec *spec = *list; spec->names != NULL; spec++)
            add_option(&tables, spec);

    if (read_options(argc, argv, &tables, store_value, request, err) != TC_OK)
        return err->code;
    request->operands = (const char *const *)argv + optind;
    request->operand_count = (size_t)(argc - optind);
    if (request->help)
        return TC_OK;
    if (pair_results(request, err) != TC_OK)
        return err->code;
    return request->result_count > 1
               ? read_options(argc, argv, &tables, check_value_stands, request, err)
               : TC_OK;
}

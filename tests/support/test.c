#include "support/test.h"

#include "base/arena.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct tc_error last_error;

static struct tc_arena strings;
static char scratch[PATH_MAX];

void require_ok(enum tc_status status) {
    cr_assert_eq(status, TC_OK, "%s", last_error.text);
}

static char *keep(const void *bytes, size_t size) {
    char *copy = tc_arena_copy(&strings, bytes, size);
    if (copy == NULL)
        abort();
    return copy;
}

__attribute__((format(printf, 1, 0))) static const char *text_from(const char *format,
                                                                   va_list arguments) {
    char *made;
    const int size = vasprintf(&made, format, arguments);
    if (size < 0)
        abort();
    const char *kept = keep(made, (size_t)size);
    free(made);
    return kept;
}

/* The formatted text of a variadic function's arguments. */
#define FORMAT_ARGUMENTS(result, format)                                                           \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (result) = text_from((format), arguments);                                                 \
        va_end(arguments);                                                                         \
    } while (0)

const char *text(const char *format, ...) {
    const char *result;
    FORMAT_ARGUMENTS(result, format);
    return result;
}

void enter_scratch(void) {
    const char *build = getenv("TRIECONV_BUILD");
    char fixtures[PATH_MAX];
    cr_assert(build != NULL && realpath("fixtures", fixtures) != NULL, "run the tests with make");
    snprintf(scratch, sizeof scratch, "%s/scratch-XXXXXX", build);
    cr_assert(mkdtemp(scratch) != NULL && chdir(scratch) == 0 &&
              symlink(fixtures, "fixtures") == 0);
    setenv("PATH", text("%s:%s/examples:%s", build, build, getenv("PATH")), 1);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)file, (void)kind, (void)place;
    return remove(path);
}

void leave_scratch(void) {
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    tc_arena_deinit(&strings);
}

struct tc_output *new_buffer(void) {
    struct tc_output *buffer = NULL;
    require_ok(tc_output_create_memory(&buffer, &last_error));
    return buffer;
}

const char *text_of(struct tc_output *buffer) {
    size_t size;
    const char *bytes = tc_output_text(buffer, &size);
    const char *kept = keep(bytes, size);
    tc_output_destroy(buffer);
    return kept;
}

const char *repeated(const char *piece, size_t times) {
    struct tc_output *buffer = new_buffer();
    while (times-- > 0)
        tc_output_string(buffer, piece);
    return text_of(buffer);
}

struct bytes read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    cr_assert(file != NULL && fseek(file, 0, SEEK_END) == 0, "cannot read %s", path);
    const size_t size = (size_t)ftell(file);
    uint8_t *data = tc_arena_allocate(&strings, size + 1);
    rewind(file);
    cr_assert(data != NULL && fread(data, 1, size, file) == size);
    fclose(file);
    return (struct bytes){data, size};
}

void rewrite_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    cr_assert(file != NULL && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

const char *write_file(const void *data, size_t size) {
    static unsigned written;
    const char *path = text("file%u", ++written);
    rewrite_file(path, data, size);
    return path;
}

struct outcome shell(const char *format, ...) {
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    setenv("SCRIPT", text("head() { command head \"$@\" && cat >/dev/null; }; %s", command), 1);
    const int status = system("bash -eo pipefail -c \"$SCRIPT\" </dev/null >.out 2>.err");
    return (struct outcome){WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
                            (const char *)read_file(".out").data,
                            (const char *)read_file(".err").data};
}

const char *output_of(const char *format, ...) {
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    const struct outcome outcome = shell("%s", command);
    cr_assert_eq(outcome.status, 0, "%s\n%s", command, outcome.err);
    return outcome.out;
}

struct outcome convert(const struct tc_trace_options *sources, const struct tc_backend *backend,
                       const struct tc_options *options) {
    struct tc_output *out = new_buffer();
    struct tc_output *messages = new_buffer();
    struct tc_trace *trace = NULL;
    struct tc_profile *profile = NULL;
    struct tc_error err;
    enum tc_status status = tc_trace_open(sources, &trace, &err);
    if (status == TC_OK)
        status = tc_profile_create(trace, backend, options, &profile, &err);
    if (status == TC_OK)
        status = tc_profile_write(profile, out, &err);
    for (size_t i = 0; status == TC_OK && tc_profile_notice(profile, i) != NULL; i++)
        tc_output_format(messages, "%s\n", tc_profile_notice(profile, i));
    if (status != TC_OK)
        tc_output_string(messages, err.text);
    tc_profile_destroy(profile);
    tc_trace_close(trace);
    return (struct outcome){(int)status, text_of(out), text_of(messages)};
}

struct outcome convert_log(const char *log, const char *format) {
    return convert(&(struct tc_trace_options){.logs = &log, .log_count = 1},
                   tc_backend_find(format), NULL);
}

static const char *folded_by(const char *log, enum tc_weight weight) {
    const struct outcome outcome =
        convert(&(struct tc_trace_options){.logs = &log, .log_count = 1}, tc_backend_find("folded"),
                &(struct tc_options){.merge_threads = true, .weight = weight});
    cr_assert_eq(outcome.status, TC_OK, "%s", outcome.err);
    return outcome.out;
}

const char *folded(const char *log) {
    return folded_by(log, TC_WEIGHT_TIME);
}

const char *folded_counts(const char *log) {
    return folded_by(log, TC_WEIGHT_COUNT);
}

uint64_t random_below(uint64_t bound) {
    static unsigned short state[3] = {1, 2, 3};
    return (uint64_t)nrand48(state) % bound;
}

size_t count_of(const char *haystack, const char *needle) {
    const char *end = strchr(haystack, '\0');
    size_t count = 0;
    for (; (haystack = memmem(haystack, (size_t)(end - haystack), needle, strlen(needle))) != NULL;
         haystack++)
        count++;
    return count;
}

void expect_text_at(const char *actual, const char *expected, bool may_be_empty, const char *file,
                    int line) {
    cr_assert(may_be_empty || expected[0] != '\0', "%s:%d: nothing to compare with", file, line);
    size_t same = 0;
    while (actual[same] != '\0' && actual[same] == expected[same])
        same++;
    const size_t from = same - tc_min(same, 300);
    cr_assert(actual[same] == expected[same], "%s:%d: at byte %zu, got\n%.900s\nexpected\n%.900s",
              file, line, same, actual + from, expected + from);
}

void expect_part_at(const char *actual, const char *part, const char *file, int line) {
    cr_assert(strstr(actual, part) != NULL, "%s:%d: got\n%.2000s\nwhich lacks\n%s", file, line,
              actual, part);
}

void expect_failure_at(struct outcome outcome, int status, const char *part, const char *file,
                       int line) {
    cr_assert_eq(outcome.status, status, "%s:%d: status %d: %s", file, line, outcome.status,
                 outcome.err);
    expect_part_at(outcome.err, part, file, line);
}

/* What the tests share. Each test is a process of its own that works in a scratch directory, where
 * `fixtures` leads to the real logs. Strings from here live until the test ends. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "base/common.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <trieconv/trieconv.h>

void enter_scratch(void);
void leave_scratch(void);
#define SUITE(name) TestSuite(name, .init = enter_scratch, .fini = leave_scratch)

/* Scratch for calls that the test expects to succeed. */
extern struct tc_error last_error;
void require_ok(enum tc_status status);

const char *text(const char *format, ...) TC_PRINTF(1);
struct tc_output *new_buffer(void);
/* Destroys the buffer. */
const char *text_of(struct tc_output *buffer);
const char *repeated(const char *piece, size_t times);

struct bytes {
    uint8_t *data; /* followed by a NUL */
    size_t size;
};

struct bytes read_file(const char *path);
void rewrite_file(const char *path, const void *data, size_t size);
/* Returns the name of a new file. */
const char *write_file(const void *data, size_t size);

struct outcome {
    int status;
    const char *out, *err;
};

/* Runs a bash script, with the command and the examples on its PATH. It stops at the first command
 * that fails, also inside a pipe. Its `head` reads to the end, so that no writer gets SIGPIPE. */
struct outcome shell(const char *format, ...) TC_PRINTF(1);
/* The standard output of a shell command that must succeed. */
const char *output_of(const char *format, ...) TC_PRINTF(1);

/* A conversion through the library. `status` is an enum tc_status; `err` holds the error or the
 * notices. */
struct outcome convert(const struct tc_trace_options *sources, const struct tc_backend *backend,
                       const struct tc_options *options);
/* The same for one log and the default options. */
struct outcome convert_log(const char *log, const char *format);
/* Folded stacks of a log that must be readable, threads merged. */
const char *folded(const char *log);
const char *folded_counts(const char *log);

/* Seeded, so that a failure repeats. */
uint64_t random_below(uint64_t bound);

size_t count_of(const char *haystack, const char *needle);

void expect_text_at(const char *actual, const char *expected, bool may_be_empty, const char *file,
                    int line);
void expect_part_at(const char *actual, const char *part, const char *file, int line);
void expect_failure_at(struct outcome outcome, int status, const char *part, const char *file,
                       int line);
/* Two runs that both write nothing would agree, so only a literal "" may be empty. */
#define EXPECT_TEXT(actual, expected)                                                              \
    expect_text_at((actual), (expected), #expected[0] == '"', __FILE__, __LINE__)
#define EXPECT_PART(actual, part) expect_part_at((actual), (part), __FILE__, __LINE__)
#define EXPECT_FAILURE(outcome, status, part)                                                      \
    expect_failure_at((outcome), (status), (part), __FILE__, __LINE__)

#endif

/* A buffered byte sink. Writes return nothing: the first failure sticks, later writes are dropped,
 * and tc_output_check or tc_output_finish reports it. One thread uses an output at a time. */
#ifndef TRIECONV_OUTPUT_H
#define TRIECONV_OUTPUT_H

#include <stddef.h>
#include <stdint.h>
#include <trieconv/error.h>

struct tc_output;

/* Writes to `path`, compressed if it ends in ".gz" or ".zst". A regular file is replaced only by
 * tc_output_finish; until then the bytes go to a temporary file beside it. */
TC_API enum tc_status tc_output_create_file(const char *path, struct tc_output **out,
                                            struct tc_error *err);
/* Writes to a descriptor that stays the caller's. `name` is for messages. */
TC_API enum tc_status tc_output_create_descriptor(int descriptor, const char *name,
                                                  struct tc_output **out, struct tc_error *err);
/* Collects the bytes for tc_output_text. */
TC_API enum tc_status tc_output_create_memory(struct tc_output **out, struct tc_error *err);
/* Removes the temporary file of an unfinished output. */
TC_API void tc_output_destroy(struct tc_output *out);

/* Flushes, and puts a file in its place. Nothing may be written afterwards. */
TC_API enum tc_status tc_output_finish(struct tc_output *out, struct tc_error *err);
/* Reports the first failure so far. */
TC_API enum tc_status tc_output_check(const struct tc_output *out, struct tc_error *err);
/* The bytes that have left the buffer, before any compression. */
TC_API uint64_t tc_output_written(const struct tc_output *out);
/* What a signal handler should unlink, or NULL. Lent until tc_output_destroy. */
TC_API const char *tc_output_temporary_path(const struct tc_output *out);
/* All that a memory output holds, NUL-terminated and lent until the next write. `size` may be NULL.
 */
TC_API const char *tc_output_text(const struct tc_output *out, size_t *size);

TC_API void tc_output_bytes(struct tc_output *out, const void *bytes, size_t size);
TC_API void tc_output_string(struct tc_output *out, const char *text);
TC_API void tc_output_number(struct tc_output *out, uint64_t value);
TC_API void tc_output_format(struct tc_output *out, const char *format, ...) TC_PRINTF(2);

/* Writes untrusted bytes so that they stay text in some format. The result is valid UTF-8. */
typedef void tc_escape_fn(struct tc_output *out, const char *bytes, size_t size);

/* The inside of a JSON string. A byte that is not UTF-8 reads back as the four characters \xNN. */
TC_API void tc_escape_json(struct tc_output *out, const char *bytes, size_t size);
/* One line for a terminal: control characters and bytes that are not UTF-8 become \xNN. */
TC_API void tc_escape_text(struct tc_output *out, const char *bytes, size_t size);

#endif

/* The inside of an output: a buffer, and a sink that takes the buffer's bytes when it is full. */
#ifndef TC_IO_OUTPUT_H
#define TC_IO_OUTPUT_H

#include "base/vector.h"

#include <sys/uio.h>
#include <trieconv/output.h>

struct tc_sink_ops {
    /* May change `pieces`. */
    enum tc_status (*write)(void *sink, struct iovec *pieces, size_t count, struct tc_error *err);
    enum tc_status (*finish)(void *sink, struct tc_error *err); /* optional */
    void (*destroy)(void *sink);                                /* optional */
};

struct tc_output {
    char *begin, *next, *end;      /* one more byte follows `end`, for a NUL */
    const struct tc_sink_ops *ops; /* NULL in memory: the buffer grows instead */
    void *sink;
    TC_VECTOR(struct iovec) pieces; /* what precedes `unlisted`: the buffer's ranges, and loans */
    char *unlisted;
    uint64_t written;
    const char *temporary_path;
    struct tc_error failure;
};

/* Owns `sink` from here on, even on failure. */
enum tc_status tc_output_create(const struct tc_sink_ops *ops, void *sink, size_t buffer_bytes,
                                struct tc_output **out, struct tc_error *err);

/* Hands the buffered bytes to the sink. */
void tc_output_flush(struct tc_output *out);

/* Hands the buffered bytes, and then the pieces, to the sink. */
void tc_output_send(struct tc_output *out, struct iovec *pieces, size_t count);

enum { TC_LEAST_LOAN_BYTES = 512 }; /* below this, a copy costs less than a piece of its own */

/* Writes bytes that last until the next flush without copying them, if they are many. */
void tc_output_lend(struct tc_output *out, const void *bytes, size_t size);

char *tc_output_make_room(struct tc_output *out, size_t size);

/* Where to write up to `size` bytes, or NULL after a failure. Then set `next` to their end. */
TC_INLINE char *tc_output_reserve(struct tc_output *out, size_t size) {
    return TC_LIKELY(out->end - out->next >= (ptrdiff_t)size) ? out->next
                                                              : tc_output_make_room(out, size);
}

static inline size_t tc_output_buffered(const struct tc_output *out) {
    return (size_t)(out->next - out->begin);
}

/* Keeps only the first `size` bytes of a memory output. */
static inline void tc_output_truncate(struct tc_output *out, size_t size) {
    out->next = out->begin + tc_min(size, tc_output_buffered(out));
}

void tc_output_varint(struct tc_output *out, uint64_t value);

#endif

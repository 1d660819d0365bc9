/* A buffer that slides forward over a range of an input. Readers ask for as many bytes as a record
 * needs, compare with tc_window_available, and advance `next`. All zero is an empty window. */
#ifndef TC_IO_WINDOW_H
#define TC_IO_WINDOW_H

#include "io/input.h"

/* Few system calls, yet the bytes stay in the second-level cache. */
enum { TC_WINDOW_BYTES = 128 << 10 };

struct tc_window {
    const uint8_t *next, *end; /* read, and not yet consumed */
    const struct tc_input *input;
    uint64_t end_offset; /* of `end` in the input */
    uint64_t limit;      /* where the range ends */
    size_t read_ahead;   /* TC_WINDOW_BYTES if 0 */
    uint8_t *buffer;
    size_t capacity;
};

void tc_window_deinit(struct tc_window *window);

void tc_window_seek(struct tc_window *window, const struct tc_input *input, uint64_t offset,
                    uint64_t size);

enum tc_status tc_window_slide(struct tc_window *window, size_t wanted, struct tc_error *err);

/* Makes the next line available, and gives its size with the line feed. If it is longer than
 * `most`, that may be only a start of it, of more than `most` bytes. */
enum tc_status tc_window_want_line(struct tc_window *window, size_t most, size_t *size,
                                   struct tc_error *err);

static inline size_t tc_window_available(const struct tc_window *window) {
    return (size_t)((uintptr_t)window->end - (uintptr_t)window->next);
}

/* Makes at least `wanted` bytes available, or all that the range has left. May move them. */
static inline enum tc_status tc_window_want(struct tc_window *window, size_t wanted,
                                            struct tc_error *err) {
    return tc_window_available(window) >= wanted ? TC_OK : tc_window_slide(window, wanted, err);
}

/* The offset of `next` in the input. */
static inline uint64_t tc_window_offset(const struct tc_window *window) {
    return window->end_offset - tc_window_available(window);
}

/* The bytes left in the range, read or not. */
static inline uint64_t tc_window_remaining(const struct tc_window *window) {
    return window->limit - tc_window_offset(window);
}

static inline void tc_window_skip_rest(struct tc_window *window) {
    tc_window_seek(window, window->input, window->limit, 0);
}

#endif

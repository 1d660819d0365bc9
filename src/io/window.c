#include "io/window.h"

#include <stdlib.h>
#include <string.h>

void tc_window_deinit(struct tc_window *window) {
    free(window->buffer);
}

void tc_window_seek(struct tc_window *window, const struct tc_input *input, uint64_t offset,
                    uint64_t size) {
    window->input = input;
    window->next = window->end = window->buffer;
    window->end_offset = offset;
    window->limit = offset + size;
}

enum tc_status tc_window_slide(struct tc_window *window, size_t wanted, struct tc_error *err) {
    const size_t kept = tc_window_available(window);
    const size_t ahead = window->read_ahead != 0 ? window->read_ahead : TC_WINDOW_BYTES;
    const size_t size = tc_min(tc_max(wanted, ahead), tc_window_remaining(window));
    if (size <= kept)
        return TC_OK;
    if (kept > 0)
        memmove(window->buffer, window->next, kept);
    if (size > window->capacity) {
        uint8_t *buffer = realloc(window->buffer, size);
        if (buffer == NULL)
            return TC_FAIL_NOMEM(err);
        window->buffer = buffer;
        window->capacity = size;
    }
    window->next = window->buffer;
    window->end = window->buffer + kept;
    TC_TRY(
        tc_input_read(window->input, window->end_offset, window->buffer + kept, size - kept, err));
    window->end = window->buffer + size;
    window->end_offset += size - kept;
    return TC_OK;
}

enum tc_status tc_window_want_line(struct tc_window *window, size_t most, size_t *size,
                                   struct tc_error *err) {
    for (size_t searched = 0;; searched = *size) {
        TC_TRY(tc_window_want(window, tc_min(2 * searched, most) + 1, err));
        *size = tc_window_available(window);
        const uint8_t *newline =
            *size > searched ? memchr(window->next + searched, '\n', *size - searched) : NULL;
        if (newline != NULL)
            *size = (size_t)(newline + 1 - window->next);
        if (newline != NULL || *size > most || *size == tc_window_remaining(window))
            return TC_OK;
    }
}

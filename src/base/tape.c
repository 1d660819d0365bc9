#include "base/tape.h"

#include <string.h>

enum { HEAD_BYTES = 512 << 10 };

void tc_tape_deinit(struct tc_tape *tape) {
    free(tape->head.items);
    if (tape->has_rest)
        tc_input_close(&tape->rest);
    *tape = (struct tc_tape){0};
}

static size_t bytes_in_head(uint64_t offset, size_t size) {
    return offset < HEAD_BYTES ? tc_min(size, HEAD_BYTES - offset) : 0;
}

enum tc_status tc_tape_write(struct tc_tape *tape, uint64_t offset, const void *bytes, size_t size,
                             struct tc_error *err) {
    const size_t held = bytes_in_head(offset, size);
    if (held > 0) {
        TC_TRY(TC_RESERVE(&tape->head, offset + held, err));
        memcpy(tape->head.items + offset, bytes, held);
    }
    if (held < size && !tape->has_rest) {
        tape->has_rest = true;
        TC_TRY(tc_input_open_spool(&tape->rest, err));
    }
    if (held < size)
        TC_TRY(tc_input_write(&tape->rest, offset + held - HEAD_BYTES, (const char *)bytes + held,
                              size - held, err));
    tape->size = tc_max(tape->size, offset + size);
    return TC_OK;
}

enum tc_status tc_tape_read(const struct tc_tape *tape, uint64_t offset, void *buffer, size_t size,
                            struct tc_error *err) {
    const size_t held = bytes_in_head(offset, size);
    if (held > 0)
        memcpy(buffer, tape->head.items + offset, held);
    return held == size ? TC_OK
                        : tc_input_read(&tape->rest, offset + held - HEAD_BYTES,
                                        (char *)buffer + held, size - held, err);
}

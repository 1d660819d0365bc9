/* A run of bytes that may outgrow memory: its start is held, and the rest goes to a spool. All zero
 * is empty. Any number of threads may read while none writes. */
#ifndef TC_BASE_TAPE_H
#define TC_BASE_TAPE_H

#include "base/input.h"
#include "base/vector.h"

struct tc_tape {
    uint64_t size; /* may be lowered */
    TC_VECTOR(char) head;
    struct tc_input rest;
    bool has_rest;
};

/* Leaves the tape empty. */
void tc_tape_deinit(struct tc_tape *tape);

/* Writes over what is there, or on from the end. Few large writes are quicker than many small. */
enum tc_status tc_tape_write(struct tc_tape *tape, uint64_t offset, const void *bytes, size_t size,
                             struct tc_error *err);
/* The range must lie within the tape's size. */
enum tc_status tc_tape_read(const struct tc_tape *tape, uint64_t offset, void *buffer, size_t size,
                            struct tc_error *err);

static inline enum tc_status tc_tape_append(struct tc_tape *tape, const void *bytes, size_t size,
                                            struct tc_error *err) {
    return tc_tape_write(tape, tape->size, bytes, size, err);
}

#endif

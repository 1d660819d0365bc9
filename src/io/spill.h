/* A run of bytes that may outgrow memory: its start is held, and the rest goes to a spool. All zero
 * is empty. Any number of threads may read while none writes. */
#ifndef TC_IO_SPILL_H
#define TC_IO_SPILL_H

#include "base/vector.h"
#include "io/input.h"

struct tc_spill {
    uint64_t size;     /* may be lowered */
    size_t head_bytes; /* how much is held; 0 for half a megabyte */
    TC_VECTOR(char) head;
    struct tc_input rest;
    bool has_rest;
};

/* Leaves the spill buffer empty. */
void tc_spill_deinit(struct tc_spill *spill);

/* Writes over what is there, or on from the end. Few large writes are quicker than many small. */
enum tc_status tc_spill_write(struct tc_spill *spill, uint64_t offset, const void *bytes,
                              size_t size, struct tc_error *err);
/* The range must lie within the spill buffer's size. */
enum tc_status tc_spill_read(const struct tc_spill *spill, uint64_t offset, void *buffer,
                             size_t size, struct tc_error *err);

static inline enum tc_status tc_spill_append(struct tc_spill *spill, const void *bytes, size_t size,
                                             struct tc_error *err) {
    return tc_spill_write(spill, spill->size, bytes, size, err);
}

#endif

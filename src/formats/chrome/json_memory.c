#include "formats/chrome/json_memory.h"

#include "base/bounds.h"

#include <stdalign.h>
#include <string.h>

/* Precedes each allocation. */
struct header {
    alignas(max_align_t) size_t size;
};

/* yajl doubles a buffer that is too small, so the ones left behind cost no more than the last. */
static void *reallocate(void *context, void *old, size_t size) {
    struct tc_json_memory *self = context;
    if (size > TC_MAX_VALUE_BYTES) {
        tc_error_set(self->err, TC_LIMIT, "a JSON value is longer than %d MiB",
                     TC_MAX_VALUE_BYTES >> 20);
        longjmp(self->exhausted, 1);
    }
    struct header *header = tc_arena_allocate(&self->arena, sizeof *header + size);
    if (header == NULL) {
        (void)TC_FAIL_NOMEM(self->err);
        longjmp(self->exhausted, 1);
    }
    header->size = size;
    self->largest_bytes = tc_max(self->largest_bytes, size);
    if (old != NULL)
        memcpy(header + 1, old, tc_min(((struct header *)old - 1)->size, size));
    return header + 1;
}

static void *allocate(void *context, size_t size) {
    return reallocate(context, NULL, size);
}

static void keep(void *context, void *memory) {
    (void)context, (void)memory;
}

yajl_alloc_funcs tc_json_memory_reset(struct tc_json_memory *memory, struct tc_error *err) {
    tc_arena_deinit(&memory->arena);
    memory->err = err;
    return (yajl_alloc_funcs){allocate, reallocate, keep, memory};
}

/* Many small allocations that never move and are freed together. All zero is empty. Blocks start
 * small, since there may be an arena for each of 100,000 threads. */
#ifndef TC_BASE_ARENA_H
#define TC_BASE_ARENA_H

#include "base/common.h"

struct tc_arena {
    struct tc_arena_block *newest;
    size_t used, capacity; /* of the newest block */
};

void tc_arena_deinit(struct tc_arena *arena);

/* All three give NULL when memory runs out. */

/* Zeroed, and aligned for any type. */
void *tc_arena_allocate(struct tc_arena *arena, size_t size);
/* Adds a NUL. */
char *tc_arena_copy(struct tc_arena *arena, const void *bytes, size_t size);
char *tc_arena_format(struct tc_arena *arena, const char *format, ...) TC_PRINTF(2);

#endif

/* Typed growable arrays. All zero is empty; free(vector.items) ends one. */
#ifndef TC_BASE_VECTOR_H
#define TC_BASE_VECTOR_H

#include "base/common.h"

#include <stdlib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is not an expression
#define TC_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Makes room for `extra` more items, which may move the others. */
#define TC_RESERVE(vector, extra, err)                                                             \
    ((vector)->items != NULL && (vector)->capacity - (vector)->count >= (extra)                    \
         ? TC_OK                                                                                   \
         : tc_vector_grow(&(vector)->items, &(vector)->capacity, (vector)->count + (extra),        \
                          sizeof *(vector)->items, (err)))

#define TC_PUSH(vector, item, err)                                                                 \
    (TC_RESERVE((vector), 1, (err)) == TC_OK                                                       \
         ? ((vector)->items[(vector)->count++] = (item), (enum tc_status)TC_OK)                    \
         : (enum tc_status)TC_NOMEM)

#define TC_SORT(vector, compare)                                                                   \
    ((vector)->count > 1                                                                           \
         ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, (compare))             \
         : (void)0)

enum tc_status tc_vector_grow(void *items_address, size_t *capacity, size_t wanted,
                              size_t item_size, struct tc_error *err);

/* As calloc, for a table that is read before it is written. Its pages are touched now: the first
 * write to one that has only been read would interrupt every other thread. */
void *tc_allocate_table(size_t count, size_t item_size);

#endif

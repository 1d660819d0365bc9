#include "base/vector.h"

#include <string.h>

enum tc_status tc_vector_grow(void *items_address, size_t *capacity, size_t wanted,
                              size_t item_size, struct tc_error *err) {
    const size_t grown = tc_max(tc_max(wanted, 2 * *capacity), 1);
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (items == NULL)
        return TC_FAIL_NOMEM(err);
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return TC_OK;
}

void *tc_allocate_table(size_t count, size_t item_size) {
    void *table = reallocarray(NULL, count, item_size);
    if (table != NULL)
        explicit_bzero(table, count * item_size); /* compilers would turn memset into calloc */
    return table;
}

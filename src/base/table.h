/* A hash table from byte strings to numbers. All zero is empty. Keys must have no padding. */
#ifndef TC_BASE_TABLE_H
#define TC_BASE_TABLE_H

#include "base/arena.h"

struct tc_table {
    struct tc_table_item *items;
    struct tc_arena arena;
};

/* Entries never move. */
struct tc_entry {
    const char *key; /* the table's copy, followed by a NUL */
    size_t value;
};

void tc_table_deinit(struct tc_table *table);

/* NULL if absent. */
struct tc_entry *tc_table_find(const struct tc_table *table, const void *key, size_t key_size);
/* Finds the key's entry, or adds one that holds `value`. */
enum tc_status tc_table_intern(struct tc_table *table, const void *key, size_t key_size,
                               size_t value, struct tc_entry **entry, struct tc_error *err);

#endif

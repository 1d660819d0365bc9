#include "base/table.h"

#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Each step along a chain is a cache miss, so the table grows when one reaches 5, and not 10. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 5U

struct tc_table_item {
    struct tc_entry entry;
    UT_hash_handle hh;
    char key[];
};

void tc_table_deinit(struct tc_table *table) {
    HASH_CLEAR(hh, table->items);
    tc_arena_deinit(&table->arena);
}

static unsigned hash_key(const void *key, size_t key_size) {
    return (unsigned)XXH3_64bits(key, key_size);
}

static struct tc_table_item *find_item(const struct tc_table *table, const void *key,
                                       size_t key_size, unsigned hash) {
    struct tc_table_item *item;
    HASH_FIND_BYHASHVALUE(hh, table->items, key, key_size, hash, item);
    return item;
}

struct tc_entry *tc_table_find(const struct tc_table *table, const void *key, size_t key_size) {
    struct tc_table_item *item = find_item(table, key, key_size, hash_key(key, key_size));
    return item == NULL ? NULL : &item->entry;
}

enum tc_status tc_table_intern(struct tc_table *table, const void *key, size_t key_size,
                               size_t value, struct tc_entry **entry, struct tc_error *err) {
    const unsigned hash = hash_key(key, key_size);
    struct tc_table_item *item = find_item(table, key, key_size, hash);
    if (item == NULL) {
        item = tc_arena_allocate(&table->arena, sizeof *item + key_size + 1);
        if (item == NULL)
            return TC_FAIL_NOMEM(err);
        item->entry = (struct tc_entry){memcpy(item->key, key, key_size), value};
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, table->items, item->key, (unsigned)key_size, hash, item);
        if (item->hh.tbl == NULL)
            return TC_FAIL_NOMEM(err);
    }
    *entry = &item->entry;
    return TC_OK;
}

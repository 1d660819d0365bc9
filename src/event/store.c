#include "event/store.h"

#include "base/bounds.h"

#include <string.h>

void tc_store_init(struct tc_store *store) {
    *store = (struct tc_store){.mutex = PTHREAD_MUTEX_INITIALIZER, .spool.descriptor = -1};
    for (size_t i = 0; i < TC_COUNT(store->shelves); i++)
        store->shelves[i] = (struct tc_shelf){.mutex = PTHREAD_MUTEX_INITIALIZER};
}

void tc_store_deinit(struct tc_store *store) {
    tc_input_close(&store->spool);
    for (size_t i = 0; i < TC_COUNT(store->shelves); i++) {
        tc_table_deinit(&store->shelves[i].numbers);
        free(store->shelves[i].key.items);
    }
    tc_table_deinit(&store->files);
    free(store->symbols.items);

    tc_table_deinit(&store->total_numbers);
    free(store->totals.items);
}

enum tc_status tc_store_append(struct tc_store *store, const void *bytes, size_t size,
                               uint64_t *offset, struct tc_error *err) {
    pthread_mutex_lock(&store->mutex);
    enum tc_status status =
        store->spool.descriptor < 0 ? tc_input_open_spool(&store->spool, err) : TC_OK;
    *offset = store->spool.size;
    if (status == TC_OK)
        status = tc_input_write(&store->spool, store->spool.size, bytes, size, err);
    pthread_mutex_unlock(&store->mutex);
    return status;
}

static enum tc_status add_to_key(struct tc_shelf *shelf, const void *bytes, size_t size,
                                 struct tc_error *err) {
    TC_TRY(TC_RESERVE(&shelf->key, size + 1, err));
    *(char *)mempcpy(shelf->key.items + shelf->key.count, bytes, size) = '\0';
    shelf->key.count += size + 1;
    return TC_OK;
}

/* Replaces the path by the store's one copy. */
static enum tc_status intern_file(struct tc_store *store, const char **path, struct tc_error *err) {
    struct tc_entry *entry;
    pthread_mutex_lock(&store->mutex);
    const enum tc_status status =
        tc_table_intern(&store->files, *path, strlen(*path), 0, &entry, err);
    pthread_mutex_unlock(&store->mutex);
    *path = status == TC_OK ? entry->key : NULL;
    return status;
}

static enum tc_status add_symbol(struct tc_store *store, struct tc_symbol symbol, size_t *number,
                                 struct tc_error *err) {
    pthread_mutex_lock(&store->mutex);
    const enum tc_status status = TC_PUSH(&store->symbols, symbol, err);
    *number = status == TC_OK ? store->symbols.count : 0;
    store->has_details |= symbol.detail != NULL;
    pthread_mutex_unlock(&store->mutex);
    return status;
}

/* The key is the name, the detail and the place, each followed by a NUL, and holds the strings. */
static enum tc_status shelve(struct tc_store *store, struct tc_shelf *shelf,
                             struct tc_symbol symbol, size_t name_size, size_t detail_size,
                             uint32_t *number, struct tc_error *err) {
    shelf->key.count = 0;
    TC_TRY(add_to_key(shelf, symbol.name, name_size, err));
    if (symbol.detail != NULL)
        TC_TRY(add_to_key(shelf, symbol.detail, detail_size, err));
    if (symbol.location.file != NULL) {
        TC_TRY(intern_file(store, &symbol.location.file, err));
        TC_TRY(add_to_key(shelf, &symbol.location, sizeof symbol.location, err));
    }
    if (symbol.in_map)
        TC_TRY(add_to_key(shelf, "", 0, err));
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&shelf->numbers, shelf->key.items, shelf->key.count, 0, &entry, err));
    symbol.name = entry->key;
    symbol.detail = symbol.detail != NULL ? entry->key + name_size + 1 : NULL;
    if (entry->value == 0)
        TC_TRY(add_symbol(store, symbol, &entry->value, err));
    *number = (uint32_t)entry->value;
    return TC_OK;
}

static enum tc_status intern(struct tc_store *store, const struct tc_symbol *symbol,
                             size_t name_size, uint32_t *number, struct tc_error *err) {
    name_size = tc_min(name_size, TC_MAX_NAME_BYTES);
    const size_t detail_size =
        symbol->detail != NULL ? strnlen(symbol->detail, TC_MAX_NAME_BYTES) : 0;
    struct tc_shelf *shelf = &store->shelves[(name_size + detail_size) % TC_COUNT(store->shelves)];
    pthread_mutex_lock(&shelf->mutex);
    const enum tc_status status =
        shelve(store, shelf, *symbol, name_size, detail_size, number, err);
    pthread_mutex_unlock(&shelf->mutex);
    return status;
}

enum tc_status tc_store_name(struct tc_store *store, const char *name, size_t size,
                             uint32_t *number, struct tc_error *err) {
    return intern(store, &(struct tc_symbol){.name = name}, size, number, err);
}

enum tc_status tc_store_symbol(struct tc_store *store, const struct tc_symbol *symbol,
                               uint32_t *number, struct tc_error *err) {
    return intern(store, symbol, strlen(symbol->name), number, err);
}

static enum tc_status add_total(struct tc_store *store, uint32_t function, uint64_t calls,
                                uint64_t ns, struct tc_error *err) {
    struct tc_entry *number;
    TC_TRY(tc_table_intern(&store->total_numbers, &function, sizeof function, store->totals.count,
                           &number, err));
    if (number->value >= store->totals.count)
        TC_TRY(TC_PUSH(&store->totals, ((struct tc_total){.function = function}), err));
    struct tc_total *total = &store->totals.items[number->value];
    total->outermost_calls += calls;
    total->total_ns = tc_min(total->total_ns + ns, TC_MAX_TIME_NS);
    return TC_OK;
}

enum tc_status tc_store_total(struct tc_store *store, const char *name, uint64_t calls, uint64_t ns,
                              struct tc_error *err) {
    uint32_t function;
    TC_TRY(tc_store_name(store, name, strlen(name), &function, err));
    pthread_mutex_lock(&store->mutex);
    const enum tc_status status = add_total(store, function, calls, ns, err);
    pthread_mutex_unlock(&store->mutex);
    return status;
}

#include "read/store.h"

#include "base/bounds.h"

void tc_store_init(struct tc_store *store) {
    *store = (struct tc_store){.mutex = PTHREAD_MUTEX_INITIALIZER, .spool.descriptor = -1};
}

void tc_store_deinit(struct tc_store *store) {
    tc_input_close(&store->spool);
    tc_table_deinit(&store->numbers);
    free(store->names.items);
}

enum tc_status tc_store_append(struct tc_store *store, const void *bytes, size_t size,
                               uint64_t *offset, struct tc_error *err) {
    pthread_mutex_lock(&store->mutex);
    enum tc_status status =
        store->spool.descriptor < 0 ? tc_input_open_spool(&store->spool, err) : TC_OK;
    *offset = store->spool.size;
    if (status == TC_OK)
        status = tc_input_append(&store->spool, bytes, size, err);
    pthread_mutex_unlock(&store->mutex);
    return status;
}

static enum tc_status intern(struct tc_store *store, const char *name, size_t size,
                             uint32_t *number, struct tc_error *err) {
    struct tc_entry *entry;
    TC_TRY(TC_RESERVE(&store->names, 1, err));
    TC_TRY(tc_table_intern(&store->numbers, name, size, store->names.count + 1, &entry, err));
    if (entry->value > store->names.count)
        store->names.items[store->names.count++] = entry->key;
    *number = (uint32_t)entry->value;
    return TC_OK;
}

enum tc_status tc_store_name(struct tc_store *store, const char *name, size_t size,
                             uint32_t *number, struct tc_error *err) {
    pthread_mutex_lock(&store->mutex);
    const enum tc_status status = intern(store, name, tc_min(size, TC_MAX_NAME_BYTES), number, err);
    pthread_mutex_unlock(&store->mutex);
    return status;
}

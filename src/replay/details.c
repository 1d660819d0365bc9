#include "replay/details.h"

#include "base/bounds.h"
#include "base/table.h"
#include "base/vector.h"

#include <pthread.h>
#include <string.h>

static const uint32_t first_key = UINT32_C(1) << 31;

/* A pair is the bytes of a function's id, and then a detail. */
struct tc_details {
    pthread_mutex_t mutex;
    struct tc_table numbers;
    TC_VECTOR(const char *) pairs; /* by number */
    TC_VECTOR(char) scratch;
};

enum tc_status tc_details_create(struct tc_details **details, struct tc_error *err) {
    struct tc_details *self = malloc(sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    *self = (struct tc_details){.mutex = PTHREAD_MUTEX_INITIALIZER};
    *details = self;
    return TC_OK;
}

void tc_details_destroy(struct tc_details *details) {
    if (details == NULL)
        return;
    tc_table_deinit(&details->numbers);
    free(details->pairs.items);
    free(details->scratch.items);
    free(details);
}

static enum tc_status intern(struct tc_details *self, uint32_t function, const char *detail,
                             uint32_t *key, struct tc_error *err) {
    const size_t size = sizeof function + strnlen(detail, TC_MAX_NAME_BYTES);
    if (self->pairs.count == TC_MAX_NODES)
        return TC_FAIL(err, TC_LIMIT, "more than %d different details", TC_MAX_NODES);
    TC_TRY(TC_RESERVE(&self->scratch, size, err));
    TC_TRY(TC_RESERVE(&self->pairs, 1, err));
    memcpy(mempcpy(self->scratch.items, &function, sizeof function), detail,
           size - sizeof function);
    struct tc_entry *entry;
    TC_TRY(
        tc_table_intern(&self->numbers, self->scratch.items, size, self->pairs.count, &entry, err));
    if (entry->value == self->pairs.count)
        self->pairs.items[self->pairs.count++] = entry->key;
    *key = first_key + (uint32_t)entry->value;
    return TC_OK;
}

enum tc_status tc_details_key(struct tc_details *details, uint32_t function, const char *detail,
                              uint32_t *key, struct tc_error *err) {
    pthread_mutex_lock(&details->mutex);
    const enum tc_status status = intern(details, function, detail, key, err);
    pthread_mutex_unlock(&details->mutex);
    return status;
}

void tc_details_resolve(struct tc_details *details, uint32_t *id, const char **detail) {
    pthread_mutex_lock(&details->mutex);
    if (*id >= first_key && *id - first_key < details->pairs.count) {
        const char *pair = details->pairs.items[*id - first_key];
        memcpy(id, pair, sizeof *id);
        *detail = pair + sizeof *id;
    }
    pthread_mutex_unlock(&details->mutex);
}

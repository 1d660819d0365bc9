/* Where readers of text formats put what they have parsed, so that it is parsed once and never held
 * in memory: a temporary file for events, and one copy of each name. The logs of a trace share it,
 * from any thread. */
#ifndef TC_EVENT_STORE_H
#define TC_EVENT_STORE_H

#include "base/table.h"
#include "io/input.h"

#include <pthread.h>
#include <trieconv/profile.h>

/* What an input says of a function. */
struct tc_symbol {
    const char *name;   /* mangled or not; "" if unknown */
    const char *detail; /* NULL if none */
    bool in_map;
    struct tc_location location;
};

/* Names are spread over shelves with a lock each, so that readers seldom wait for each other. */
struct tc_shelf {
    pthread_mutex_t mutex;
    struct tc_table numbers;
    TC_VECTOR(char) key; /* scratch */
};

struct tc_store {
    struct tc_shelf shelves[64];
    pthread_mutex_t mutex; /* for the rest */
    struct tc_input spool; /* opened on first use */
    struct tc_table files;
    bool has_details;
    struct tc_table total_numbers;
    TC_VECTOR(struct tc_total)
    totals; /* that logs state themselves; `function` is a symbol's number */
    TC_VECTOR(struct tc_symbol) symbols; /* number 1 first */
};

void tc_store_init(struct tc_store *store);
void tc_store_deinit(struct tc_store *store);

enum tc_status tc_store_append(struct tc_store *store, const void *bytes, size_t size,
                               uint64_t *offset, struct tc_error *err);
/* Numbers names from 1. */
enum tc_status tc_store_name(struct tc_store *store, const char *name, size_t size,
                             uint32_t *number, struct tc_error *err);

/* Likewise. Copies its strings. */
enum tc_status tc_store_symbol(struct tc_store *store, const struct tc_symbol *symbol,
                               uint32_t *number, struct tc_error *err);

/* Adds to a name's total. */
enum tc_status tc_store_total(struct tc_store *store, const char *name, uint64_t calls, uint64_t ns,
                              struct tc_error *err);

#endif

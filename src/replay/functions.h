/* A profile's functions. Each logged id is named, demangled and escaped once, when it is first met.
 * Ids with the same label are one function, unless `keeps_ids`. */
#ifndef TC_REPLAY_FUNCTIONS_H
#define TC_REPLAY_FUNCTIONS_H

#include "base/table.h"
#include "read/names.h"
#include "replay/filter.h"

struct tc_known_id {
    struct tc_scoped_id id;
    const char *detail;
    struct tc_entry *function; /* its value is the function's index */
};

/* All zero but the first six fields is empty. */
struct tc_functions {
    const struct tc_trace *trace;
    enum tc_names style;
    tc_escape_fn *escape;
    bool keeps_ids;
    bool with_details;
    const struct tc_sieve *sieve;

    TC_VECTOR(struct tc_function) list;
    TC_VECTOR(struct tc_known_id) ids;
    struct tc_table by_id, by_label, files;
    struct tc_entry *by_number; /* by_id for the store's ids, which are dense; no key if absent */
    struct tc_arena strings;
    struct tc_output *name, *label; /* scratch */
};

void tc_functions_deinit(struct tc_functions *functions);

/* The index of the id's function, which is added if it is new. */
enum tc_status tc_functions_resolve(struct tc_functions *functions, struct tc_scoped_id id,
                                    uint32_t *index, struct tc_error *err);
/* False for an id that was never resolved. */
bool tc_functions_find(const struct tc_functions *functions, struct tc_scoped_id id,
                       uint32_t *index);

/* Puts the functions in order of label, which does not depend on who met them first. Nothing may be
 * resolved afterwards. `*renumbered`, which the caller frees, gives each old index its new one. */
enum tc_status tc_functions_sort(struct tc_functions *functions, uint32_t **renumbered,
                                 struct tc_error *err);

/* Once sorted: finds each function's place in the source. */
enum tc_status tc_functions_locate(struct tc_functions *functions, struct tc_error *err);

#endif

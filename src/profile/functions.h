/* A profile's functions. Each logged id is named, demangled and escaped once, when it is first met.
 * Ids with the same label are one function; with `keeps_ids`, only if they are known to have the
 * same place in the source too. */
#ifndef TC_PROFILE_FUNCTIONS_H
#define TC_PROFILE_FUNCTIONS_H

#include "base/table.h"
#include "profile/filter.h"
#include "program/lines.h"
#include "replay/details.h"
#include "trace/names.h"

struct tc_known_id {
    struct tc_logged_id about; /* its function is set by the sorting */
    uint32_t space;
    struct tc_entry *function; /* its value is the function's index */
};

static inline struct tc_qualified_id tc_known_id_qualified(const struct tc_known_id *known) {
    return (struct tc_qualified_id){known->space, known->about.id};
}

/* All zero but the first seven fields is empty. */
struct tc_functions {
    const struct tc_trace *trace;
    enum tc_names style;
    tc_escape_fn *escape;
    bool keeps_ids;
    bool with_details;
    struct tc_details *details; /* owned; NULL unless `with_details` */
    const struct tc_call_filter *filter;

    TC_VECTOR(struct tc_function) list;
    TC_VECTOR(struct tc_known_id) ids;
    struct tc_table by_id, by_label, files;
    struct tc_table by_place; /* with `keeps_ids`, for labels that several ids have */
    struct tc_lines *lines[TC_OBJECT_COUNT]; /* each opened when first needed */
    struct tc_entry *by_number; /* by_id for the store's ids, which are dense; no key if absent */
    struct tc_arena strings;
};

/* An id's name and label, before they are added. All zero is empty. */
struct tc_spelled_id {
    struct tc_qualified_id key; /* of a replay's node */
    struct tc_qualified_id id;  /* as logged: the same, unless a detail sets the call apart */
    struct tc_output *name, *label;
};

void tc_functions_deinit(struct tc_functions *functions);

void tc_spelled_id_deinit(struct tc_spelled_id *spelled);

/* Demangling is slow, so an id is added in three steps, of which the second needs no lock. The
 * first is optional: `*is_first` tells one worker, and only one, that the id is its to spell. */
enum tc_status tc_functions_claim(struct tc_functions *functions, struct tc_qualified_id id,
                                  bool *is_first, struct tc_error *err);
enum tc_status tc_functions_spell(const struct tc_functions *functions, struct tc_qualified_id id,
                                  struct tc_spelled_id *spelled, struct tc_error *err);
/* Does nothing if the id is there. */
enum tc_status tc_functions_add(struct tc_functions *functions, struct tc_spelled_id *spelled,
                                struct tc_error *err);

/* False for an id that was never added. */
bool tc_functions_find(const struct tc_functions *functions, struct tc_qualified_id id,
                       uint32_t *index);

/* Puts the functions in order of label, which does not depend on who met them first. Nothing may be
 * added afterwards. `*renumbered`, which the caller frees, gives each old index its new one. */
enum tc_status tc_functions_sort(struct tc_functions *functions, uint32_t **renumbered,
                                 struct tc_error *err);

/* Appends what tells an id's function from others of its label: its place in the source, or if that
 * is unknown the id. */
enum tc_status tc_functions_write_place(struct tc_functions *functions, struct tc_qualified_id id,
                                        struct tc_output *key, struct tc_error *err);

/* Once sorted: finds each function's place in the source. */
enum tc_status tc_functions_locate(struct tc_functions *functions, struct tc_error *err);
void tc_functions_close_lines(struct tc_functions *functions);

#endif

/* Which steps of a replay a timeline shows. */
#ifndef TC_TIMELINE_SELECTION_H
#define TC_TIMELINE_SELECTION_H

#include "profile/profile.h"
#include "replay/state.h"

#include <trieconv/timeline.h>

/* The payload that the replay must have. */
extern const struct tc_payload_ops tc_link_payload;

struct tc_selector {
    const struct tc_profile *profile;
    uint64_t granularity_ns;
    size_t *shown_in; /* by function: the last thread that has shown it, counted from 1 */
    size_t threads_started;
    /* The current thread's: */
    const struct tc_trie *trie;
    uint32_t space;
    struct tc_time_window window;
};

/* What goes with one chunk's steps. All zero is empty. */
struct tc_selection {
    TC_VECTOR(uint32_t) new_functions;
};

enum tc_status tc_selector_init(struct tc_selector *selector, const struct tc_profile *profile,
                                uint64_t granularity_ns, struct tc_error *err);
void tc_selector_deinit(struct tc_selector *selector);

/* `track` is an index in the profile's query. */
void tc_selector_start_thread(struct tc_selector *selector, size_t track);
/* Adds the function to the selection's new ones, unless the thread has shown it before. */
enum tc_status tc_selector_show(struct tc_selector *self, uint32_t function,
                                struct tc_selection *selection, struct tc_error *err);
/* Keeps the steps that are shown, and points them at the profile's nodes. */
enum tc_status tc_select_steps(struct tc_selector *self, struct tc_steps *steps,
                               struct tc_selection *selection, struct tc_error *err);

#endif

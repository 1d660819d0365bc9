/* The inside of a profile. Backends do without it. */
#ifndef TC_PROFILE_PROFILE_H
#define TC_PROFILE_PROFILE_H

#include "profile/functions.h"
#include "trace/query.h"

#include <trieconv/backend.h>

struct tc_profile_track {
    struct tc_thread_summary summary;
    size_t stacks; /* index of those that it is part of */
};

struct tc_profile {
    struct tc_query query;
    struct tc_profile_track *tracks; /* one for each of the query's */
    const struct tc_backend *backend;
    struct tc_options options;
    struct tc_call_filter filter;
    struct tc_functions functions;
    TC_VECTOR(struct tc_stacks) stacks;
    struct tc_repairs *repairs; /* one for each log */

    /* These belong to src/backend/. */
    struct tc_trace *own_trace;          /* the query's, or NULL if that is borrowed */
    struct tc_stored_timeline *stored;   /* if not NULL, timelines read this and not the logs */
    uint64_t calls_kept, calls_left_out; /* by the size budget */
    TC_VECTOR(const char *) notices;
    size_t first_advice;
    struct tc_arena strings;
};

/* Makes the tries and names the functions. Of the profile, only `backend` and `options` are set.
 * Deinit it even on failure. */
enum tc_status tc_profile_init(struct tc_profile *profile, const struct tc_trace *trace,
                               struct tc_error *err);
void tc_profile_deinit(struct tc_profile *profile);

static inline bool tc_profile_has_trait(const struct tc_profile *profile,
                                        enum tc_backend_trait trait) {
    return (profile->backend->traits & trait) != 0;
}

static inline bool tc_profile_keeps_threads(const struct tc_profile *profile) {
    return !profile->options.merge_threads &&
           (tc_profile_has_trait(profile, TC_KEEPS_THREADS) ||
            (tc_profile_has_trait(profile, TC_OFFERS_THREADS) && profile->options.per_thread));
}

/* Whether a call's payload may be at another node of its function. Some filters show a function on
 * one stack and not on another, and so rule that out. */
static inline bool tc_profile_pools_payloads(const struct tc_profile *profile) {
    const struct tc_filter *filter = &profile->options.filter;
    return tc_profile_has_trait(profile, TC_POOLS_PAYLOADS) && filter->focus.count == 0 &&
           filter->max_depth == 0;
}

/* Whether the backend's records have to be made anew from the calls. */
static inline bool tc_profile_filters_records(const struct tc_profile *profile) {
    const struct tc_filter *filter = &profile->options.filter;
    return tc_profile_has_trait(profile, TC_WRITES_RECORDS) &&
           (tc_filter_changes_calls(filter) || filter->threads.count > 0 ||
            profile->query.trace->mixes_ids);
}

#endif

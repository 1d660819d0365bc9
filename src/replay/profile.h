/* The inside of a profile. */
#ifndef TC_REPLAY_PROFILE_H
#define TC_REPLAY_PROFILE_H

#include "replay/functions.h"
#include "replay/lookahead.h"
#include "replay/parts.h"

#include <trieconv/backend.h>

/* What the survey found in one thread. */
struct tc_thread_report {
    size_t stacks; /* index of those that it is part of */
    uint64_t events, calls;
    uint64_t start_ns, end_ns;
    uint64_t impossible_events;    /* of those sampled: the map has no sled that could log them */
    struct tc_lookahead lookahead; /* for timelines only */
};

struct tc_profile {
    const struct tc_trace *trace;
    const struct tc_backend *backend;
    struct tc_options options;
    struct tc_functions functions;
    TC_VECTOR(struct tc_stacks) stacks;
    struct tc_parts parts;
    struct tc_thread_report *threads; /* as many as the trace has */
    struct tc_repairs *repairs;       /* one for each log */
    TC_VECTOR(const char *) notices;
    size_t first_advice; /* the notices before it are about repairs */
    struct tc_arena strings;
};

/* Whether there will be a second pass. */
static inline bool tc_profile_has_timeline(const struct tc_profile *profile) {
    return (profile->backend->traits & TC_WRITES_TIMELINE) != 0 || profile->options.slowest > 0 ||
           profile->options.recursive_only;
}

static inline bool tc_profile_has_counts(const struct tc_profile *profile) {
    return !profile->trace->lacks_counts || profile->options.weight == TC_WEIGHT_COUNT;
}

/* The log's clock, or one that counts its ticks. */
struct tc_clock tc_profile_clock(const struct tc_profile *profile, const struct tc_log *log);

/* The first pass: replays every thread into its stacks. */
enum tc_status tc_profile_survey(struct tc_profile *profile, struct tc_error *err);
/* Words the notices, or fails if a repair is one that `strict` refuses. */
enum tc_status tc_profile_review(struct tc_profile *profile, struct tc_error *err);

#endif

/* The inside of a profile. */
#ifndef TC_PROFILE_PROFILE_H
#define TC_PROFILE_PROFILE_H

#include "profile/functions.h"
#include "replay/lookahead.h"
#include "trace/shards.h"
#include "unwind/unwind.h"

#include <trieconv/backend.h>
#include <trieconv/timeline.h>

/* What the survey found in one thread. */
struct tc_thread_report {
    size_t stacks; /* index of those that it is part of */
    uint64_t events, calls;
    uint64_t start_ns, end_ns;
    uint64_t impossible_events;    /* of those sampled: the map has no sled that could log them */
    struct tc_spill missing_exits; /* by rule 7 */
    struct tc_lookahead lookahead; /* for timelines only */
};

struct tc_profile {
    const struct tc_trace *trace;
    struct tc_trace *own_trace; /* the same, or NULL if that is borrowed */
    const struct tc_backend *backend;
    struct tc_options options;
    struct tc_call_filter filter;
    TC_VECTOR(const struct tc_track *) taken; /* by the filter */
    uint64_t calls_kept, calls_left_out;      /* by the size budget */
    struct tc_functions functions;
    TC_VECTOR(struct tc_stacks) stacks;
    uint64_t total_ns; /* of all threads: bounds every sum of times that a backend can make */
    struct tc_parts parts;
    struct tc_thread_report *threads; /* as many as the trace has */
    struct tc_repairs *repairs;       /* one for each log */
    TC_VECTOR(const char *) notices;
    size_t first_advice; /* the notices before it are about repairs */
    struct tc_arena strings;
};

static inline struct tc_thread_report *tc_report_of(const struct tc_profile *profile,
                                                    const struct tc_track *thread) {
    return &profile->threads[thread - profile->trace->threads.items];
}

/* Whether the records have to be made anew from the calls. */
static inline bool tc_profile_filters_records(const struct tc_profile *profile) {
    const struct tc_filter *filter = &profile->options.filter;
    return (profile->backend->traits & TC_WRITES_RECORDS) != 0 &&
           (tc_filter_changes_calls(filter) || filter->threads.count > 0 ||
            profile->trace->mixes_ids);
}

/* For the replay of the log's threads. */
struct tc_details *tc_profile_details(const struct tc_profile *profile, const struct tc_log *log);

/* Whether there will be a second pass. */
static inline bool tc_profile_has_timeline(const struct tc_profile *profile) {
    return (profile->backend->traits & TC_WRITES_TIMELINE) != 0 || profile->options.slowest > 0 ||
           profile->options.recursive_only || tc_profile_filters_records(profile);
}

static inline bool tc_profile_has_counts(const struct tc_profile *profile) {
    return !profile->trace->lacks_counts || profile->options.weight == TC_WEIGHT_COUNT;
}

/* As tc_trie_totals for merged threads, but the logs' own where they all have them and nothing is
 * filtered. Only `outermost_calls` and `total_ns` are then known. */
enum tc_status tc_profile_totals(const struct tc_profile *profile, struct tc_total **totals,
                                 size_t *count, struct tc_error *err);

/* The log's clock, or one that counts its ticks. */
struct tc_clock tc_profile_clock(const struct tc_profile *profile, const struct tc_log *log);

struct tc_time_window tc_profile_window(const struct tc_profile *profile, const struct tc_log *log);

enum tc_status tc_profile_open_with(const struct tc_trace_options *sources,
                                    const struct tc_reader *const *readers,
                                    const struct tc_backend *backend,
                                    const struct tc_options *options, struct tc_profile **profile,
                                    struct tc_error *err);
/* The first pass: replays every thread into its stacks. */
enum tc_status tc_profile_survey(struct tc_profile *profile, struct tc_error *err);
/* Raises the options' granularity until the output fits their `max_bytes`. */
enum tc_status tc_profile_fit_budget(struct tc_profile *profile, struct tc_error *err);
/* Words the notices, or fails if a repair is one that `strict` refuses. */
enum tc_status tc_profile_review(struct tc_profile *profile, struct tc_error *err);

/* Special cases of tc_timeline_write and tc_profile_write. */
enum tc_status tc_timeline_write_nanoseconds(const struct tc_profile *profile,
                                             tc_format_chunk_fn *format, const void *context,
                                             struct tc_output *out, struct tc_error *err);
enum tc_status tc_profile_write_filtered_records(const struct tc_profile *profile,
                                                 struct tc_output *out, struct tc_error *err);

#endif

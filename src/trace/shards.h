/* The units of a query's work. Of a resolved track it needs only the intervals that its window
 * touches. What is more than one worker's share is cut into shards between intervals. */
#ifndef TC_TRACE_SHARDS_H
#define TC_TRACE_SHARDS_H

#include "trace/query.h"

struct tc_shard {
    size_t track; /* in the query */
    struct tc_resolved_track *resolved;
    struct tc_range range;
    size_t checkpoints; /* how many come before it */
    uint64_t bytes;
    bool is_first, is_last; /* of its track's shards */
};

/* All zero is empty. */
struct tc_shards {
    uint64_t bytes;
    TC_VECTOR(struct tc_shard)
    list; /* in order of track and time; no track has more than `workers` */
};

enum tc_status tc_shards_divide(const struct tc_query *query, size_t workers,
                                struct tc_shards *shards, struct tc_error *err);

/* A replay that is ready for the shard's first batch; `steps` may gain the begins of open calls.
 * `plan` says what to yield, and gets the rest from the shard. Destroy the replay even on failure.
 */
enum tc_status tc_shard_create_replay(const struct tc_shard *shard, struct tc_replay_plan plan,
                                      struct tc_replay **replay, struct tc_steps *steps,
                                      struct tc_error *err);

#endif

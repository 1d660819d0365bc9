/* The units of a query's work. Of a resolved track it needs only what lies between the checkpoints
 * around its window. What is more than one worker's share is cut into shards: at checkpoints, or
 * before there are any, between intervals. */
#ifndef TC_TRACE_SHARDS_H
#define TC_TRACE_SHARDS_H

#include "trace/query.h"

struct tc_shard {
    size_t track; /* in the query */
    struct tc_resolved_track *resolved;
    struct tc_range range;
    size_t checkpoints; /* it starts after so many, or else with its range */
    uint64_t batches;   /* and ends after so many, or else with its range */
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

#endif

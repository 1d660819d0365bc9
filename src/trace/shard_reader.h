/* From a shard to its calls. */
#ifndef TC_TRACE_SHARD_READER_H
#define TC_TRACE_SHARD_READER_H

#include "replay/replay.h"
#include "trace/shards.h"
#include "unwind/exits.h"

/* A replay that is ready for the shard's first batch; `steps` may gain the begins of open calls.
 * `plan` says what to yield, and gets the rest from the shard. Destroy the replay even on failure.
 */
enum tc_status tc_shard_create_replay(const struct tc_shard *shard, struct tc_replay_plan plan,
                                      struct tc_replay **replay, struct tc_steps *steps,
                                      struct tc_error *err);

/* Yields a shard's events, with the exits that they lack. All zero is ready to start. */
struct tc_shard_reader {
    const struct tc_shard *shard;
    uint64_t batches_left;
    struct tc_cursor cursor;
    struct tc_exit_filter filter;
};

void tc_shard_reader_deinit(struct tc_shard_reader *reader);
enum tc_status tc_shard_reader_start(struct tc_shard_reader *reader, const struct tc_shard *shard,
                                     struct tc_error *err);
/* Only while `batches_left`. A batch is `last` at the end of each interval. */
enum tc_status tc_shard_reader_next(struct tc_shard_reader *reader, struct tc_batch *batch,
                                    struct tc_error *err);

/* tc_replay_batch, with a look into the next interval if the batch's last time is in doubt, or
 * its last event may be a tail call. */
enum tc_status tc_shard_replay_batch(const struct tc_shard *shard, struct tc_replay *replay,
                                     struct tc_batch *batch, struct tc_steps *steps,
                                     struct tc_error *err);

#endif

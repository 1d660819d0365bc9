/* A thread is resolved on several cores by replaying each of its shards as if nothing came before,
 * and joining the results. With the cut at the bar:
 *
 *     +main +a +b | +c -c -b -a +d
 *
 * The later shard takes b and a for calls that began before the log, so its trie has ?;?;c and d,
 * but it leaves those two calls to the join. That takes their exits, which brings the stack down to
 * main; merges the trie in, with each ? at the node that was innermost before its exit; and opens d
 * again. Calls that wait for a tail call thus end in the join, though the later shard never saw
 * them.
 */
#ifndef TC_REPLAY_JOIN_H
#define TC_REPLAY_JOIN_H

#include "replay/state.h"

/* Whether the later shard's unmatched exits end the innermost calls of `replay` one by one. Joining
 * then has the same result as taking its batches. */
bool tc_replay_can_join(const struct tc_replay *replay, const struct tc_replay *later);
/* `replay` must be at a checkpoint, and the steps of `later` must have been tallied. */
enum tc_status tc_replay_join(struct tc_replay *replay, struct tc_replay *later,
                              struct tc_steps *steps, struct tc_error *err);

#endif

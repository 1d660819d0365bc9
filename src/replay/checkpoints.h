/* Writing a history (history.h), and following one. */
#ifndef TC_REPLAY_CHECKPOINTS_H
#define TC_REPLAY_CHECKPOINTS_H

#include "replay/state.h"

/* After a batch, for the calls that it began and left open: gives each an ending in the history
 * that is being written, or completes its begin step from the one that is being followed. */
enum tc_status tc_replay_carry_calls(struct tc_replay *self, struct tc_steps *steps,
                                     struct tc_error *err);

/* Between two batches of a replay that resolves. */
enum tc_status tc_replay_checkpoint(struct tc_replay *self,
                                    const struct tc_cursor_position *position, uint64_t event,
                                    struct tc_error *err);
/* Takes a new replay past so many of its history's checkpoints. The calls open there begin, each at
 * its own time. */
enum tc_status tc_replay_resume(struct tc_replay *self, size_t checkpoints, struct tc_steps *steps,
                                struct tc_error *err);

#endif

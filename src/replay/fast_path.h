/* The loop that takes nearly all events. It does just what the rules would. */
#ifndef TC_REPLAY_FAST_PATH_H
#define TC_REPLAY_FAST_PATH_H

#include "replay/state.h"

/* Replays events for as long as they are in time order, and either an entry on a known path or the
 * exit of the innermost call, begun in this batch, with any that wait for it. Returns the first
 * other. */
const struct tc_event *tc_replay_fast(struct tc_replay *self, struct tc_steps *steps,
                                      const struct tc_event *event, const struct tc_event *end);

#endif

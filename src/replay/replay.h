/* Turns one thread's events into balanced calls, each at its node of a trie keyed by logged ids.
 *
 * A thread's first replay *resolves* it: it counts the repairs and writes a history (history.h).
 * Later ones follow that history, from its start or from any checkpoint. Gaps in the log divide a
 * thread into *stretches*, each of which starts with an empty stack and a new trie.
 */
#ifndef TC_REPLAY_REPLAY_H
#define TC_REPLAY_REPLAY_H

#include "replay/checkpoints.h"
#include "replay/rules.h"

enum tc_status tc_replay_create(const struct tc_replay_plan *plan, struct tc_replay **replay,
                                struct tc_error *err);
void tc_replay_destroy(struct tc_replay *replay);

/* Takes the thread's batches in order. To yield all steps, they must be those that the history was
 * written from. May move their times (set_back.h). */
enum tc_status tc_replay_batch(struct tc_replay *self, struct tc_batch *batch,
                               struct tc_steps *steps, struct tc_error *err);

#endif

/* When a thread's clock is set back, its later times are moved forward by as much, so that later
 * calls keep their lengths. How long the step itself took is unknown, so the calls that are open
 * across it are partial:
 *
 *     events   +a 900 s   +b 901 s   -b 782 s   +c 783 s   -c 785 s
 *     time        900        901        901        902        904       a and b are partial
 */
#ifndef TC_REPLAY_SET_BACK_H
#define TC_REPLAY_SET_BACK_H

#include "replay/state.h"

/* Moves a new batch's times forward by the steps so far. */
void tc_replay_shift_batch(const struct tc_replay *self, struct tc_batch *batch);

/* Before one of the batch's events is taken. If the clock was set back there, shifts the batch from
 * it on. */
enum tc_status tc_replay_watch_clock(struct tc_replay *self, struct tc_batch *batch,
                                     const struct tc_event *event, const struct tc_event *next,
                                     struct tc_steps *steps, struct tc_error *err);

/* As the innermost call ends: whether it was open across a step. */
static inline bool tc_replay_ends_call_across_step(struct tc_replay *self) {
    const bool was_open = self->set_back.open_calls > 0 &&
                          self->stack.frames.count - self->stack.base == self->set_back.open_calls;
    self->set_back.open_calls -= was_open;
    return was_open;
}

#endif

/* What a timeline must know before it happens.
 *
 * A timeline writes a call's begin with its duration and whether it is partial. For a call that
 * ends within the same batch, the replay fills these in when it gets there. For the few that
 * outlast a batch, and for calls that began before the log, the first pass notes the answer here
 * and the second reads the notes back in the same order.
 */
#ifndef TC_REPLAY_LOOKAHEAD_H
#define TC_REPLAY_LOOKAHEAD_H

#include "base/vector.h"

struct tc_ending {
    uint64_t end_ns : 63;
    uint64_t partial : 1;
};

/* A call whose entry the log does not hold (rule 4). */
struct tc_older_call {
    uint64_t end_ticks;
    uint32_t function;
    uint32_t exit_kind : 3;      /* enum tc_event_kind */
    uint32_t stretch : 28;       /* how many gaps come before it */
    uint32_t is_first_event : 1; /* of its stretch, instants aside */
};

/* One thread's notes. All zero is empty. */
struct tc_lookahead {
    TC_VECTOR(struct tc_ending) endings;         /* in order of begin */
    TC_VECTOR(struct tc_older_call) older_calls; /* in order of end */
};

static inline void tc_lookahead_deinit(struct tc_lookahead *lookahead) {
    free(lookahead->endings.items);
    free(lookahead->older_calls.items);
}

#endif

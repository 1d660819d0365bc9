/* Rule 7: where the frames that an exception or longjmp skipped really ended. docs/unwinding.md has
 * the method. This module reads one thread's events and yields cuts, which the replay then makes.
 */
#ifndef TC_REPLAY_UNWIND_H
#define TC_REPLAY_UNWIND_H

#include "read/log.h"

/* Before the thread's event of this number, from 0, so many frames end. */
struct tc_cut {
    uint64_t event;
    uint32_t frames;
};

/* All zero is empty. */
struct tc_cuts {
    TC_VECTOR(struct tc_cut) list; /* in order of event */
    bool gave_up;                  /* too much was in doubt, so there are none */
};

enum tc_status tc_unwind_infer(const struct tc_log *log, const struct tc_log_thread *thread,
                               struct tc_cuts *cuts, struct tc_error *err);

#endif

/* Signs, in a plain replay, that a thread may have skipped frames. They cost little, and spare all
 * other threads the inference. */
#ifndef TC_UNWIND_SIGNS_H
#define TC_UNWIND_SIGNS_H

#include "program/code/call_facts.h"
#include "replay/state.h"

/* After each batch. */
bool tc_looks_doubtful(const struct tc_replay *replay, const struct tc_batch *batch);
/* At the thread's end, with its last frames still open. `facts` may be NULL. */
enum tc_status tc_ends_in_doubt(const struct tc_replay *replay, struct tc_call_facts *facts,
                                bool *in_doubt, struct tc_error *err);

#endif

/* Tells a signal that was sent to our whole process group from one sent to us alone. The kernel
 * does not say which it was, so a child stays in the group, with all signals blocked, and is asked
 * whether it has got one too. As the one of us that never stops, it also wakes us. */
#ifndef TC_RECORD_WITNESS_H
#define TC_RECORD_WITNESS_H

#include "base/common.h"

#include <sys/types.h>

struct tc_witness {
    pid_t pid; /* not above 0 if there is none, and then it has seen nothing */
    int socket;
};

/* Signals must be blocked. */
struct tc_witness tc_witness_start(void);
void tc_witness_end(struct tc_witness *witness);

/* Stops this process by the signal, until it is continued or the other process is. */
void tc_witness_stop_with(const struct tc_witness *witness, pid_t other, int number);

/* It then forgets that signal. */
bool tc_witness_saw(const struct tc_witness *witness, int number);

#endif

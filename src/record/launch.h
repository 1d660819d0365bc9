/* Runs one program as if we were not there: it has our streams and signal dispositions, and gets
 * the signals that are sent to us, once each. Dispositions belong to the process, so one runs at a
 * time. */
#ifndef TC_RECORD_LAUNCH_H
#define TC_RECORD_LAUNCH_H

#include "record/witness.h"

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

struct tc_launch {
    pid_t pid;
    bool ended;
    int wait_status;
    struct tc_witness witness;
    struct sigaction saved[NSIG];
};

/* Looks on PATH as a shell does. */
enum tc_status tc_find_program(const char *name, char path[PATH_MAX], struct tc_error *err);

/* If this succeeds, call tc_launch_finish. Until then, SIGPIPE and SIGXFSZ show here as failed
 * writes. */
enum tc_status tc_launch_start(struct tc_launch *launch, const char *path, char *const *argv,
                               char *const *environment, struct tc_error *err);
/* Passes signals on, and says whether the program has ended. */
bool tc_launch_poll(struct tc_launch *launch);
/* How many signals that ask us to stop have come so far. */
unsigned tc_launch_interrupts(void);
/* Waits for the program, and gives signals their old meaning. */
void tc_launch_finish(struct tc_launch *launch);

#endif

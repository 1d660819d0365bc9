/* Runs one program as if we were not there: it has our streams and signal dispositions, and gets
 * the signals that are sent to us. Dispositions belong to the process, so one runs at a time. */
#ifndef TC_RECORD_LAUNCH_H
#define TC_RECORD_LAUNCH_H

#include "base/common.h"

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

struct tc_launch {
    pid_t pid;
    bool ended;
    int wait_status;
    struct sigaction saved[NSIG];
};

/* Looks on PATH as a shell does. */
enum tc_status tc_find_program(const char *name, char path[PATH_MAX], struct tc_error *err);

/* `variables` are "NAME=value", end with NULL, and replace ours, except that an LD_PRELOAD goes
 * before ours. Until the program has ended, SIGPIPE and SIGXFSZ show here as failed writes. */
enum tc_status tc_launch_start(struct tc_launch *launch, const char *path, char *const *argv,
                               const char *const *variables, struct tc_error *err);
/* Whether the program has ended. */
bool tc_launch_poll(struct tc_launch *launch);
void tc_launch_wait(struct tc_launch *launch);

#endif

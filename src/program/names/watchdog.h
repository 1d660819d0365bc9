/* Stops code that may compute without end, and that offers no way to be stopped. */
#ifndef TC_PROGRAM_NAMES_WATCHDOG_H
#define TC_PROGRAM_NAMES_WATCHDOG_H

#include "base/common.h"

struct tc_watched_task {
    /* May be abandoned at any instruction, so it must take no lock and own no memory. */
    void (*run)(void *context);
    void *context;
    size_t stack_bytes;
    uint64_t most_ns; /* of processor time, so that a busy machine changes nothing */
};

/* Runs the task on a thread of its own and waits. False if it was stopped, or could not start. */
bool tc_watchdog_run(struct tc_watched_task task);

#endif

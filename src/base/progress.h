/* Counts one stage's work from any number of threads, for the user's progress callback. */
#ifndef TC_BASE_PROGRESS_H
#define TC_BASE_PROGRESS_H

#include "base/common.h"

#include <stdatomic.h>
#include <trieconv/trace.h>

/* How the user wants long work done. */
struct tc_work {
    unsigned jobs;
    tc_progress_fn *progress; /* or NULL */
    void *progress_context;
};

struct tc_progress {
    const struct tc_work *work;
    const char *stage;
    uint64_t total;
    _Atomic uint64_t done;
    atomic_bool reporting;
};

void tc_progress_advance(struct tc_progress *progress, uint64_t amount);
void tc_progress_end(const struct tc_progress *progress);

#endif

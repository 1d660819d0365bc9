/* Runs a conversion again and again, with a fault at each call in turn. */
#ifndef TESTS_FAULTS_JOB_H
#define TESTS_FAULTS_JOB_H

#include "faults/inject.h"
#include "support/test.h"

/* What a command does: logs in, a file out. */
struct job {
    const char *log;       /* NULL for a format that needs only the map */
    const char *other_log; /* or NULL */
    const char *map;       /* or NULL */
    const char *format;
    struct tc_options options;
    const char *suffix; /* of the output's name, as ".gz"; or NULL */
    bool compares;      /* the log with itself */
    bool library_leaks; /* another library does when memory runs out, so leaks are not checked */
    unsigned workers;   /* one if 0 */
};

struct trial {
    struct fault fault; /* the first; `spared` then rises until it no longer strikes */
    /* A failure must have one of these in its message. If the first is NULL, none may happen. */
    const char *complaints[3];
    size_t skips;          /* calls left out after each that is tried, where a run is slow */
    bool alters_output;    /* so a run that succeeds may write anything */
    void (*prepare)(void); /* before each run; or NULL */
};

/* Each run must give the output of one worker without the fault, or fail and leave the older
 * output. It may leave no other file, no open descriptor and, under ASan, no memory. */
void try_each_fault(const struct job *job, const struct trial *trial);

#endif

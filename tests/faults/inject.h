/* Makes calls into the C library fail. Only the calls of the thread that has armed the fault count,
 * and those of the workers that it starts. Allocations inside other libraries count too. */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>

enum call {
    CALL_ALLOCATE,
    CALL_READ,
    CALL_WRITE, /* also making a temporary file, and renaming one */
    CALL_START_THREAD,
};

struct fault {
    enum call call;
    size_t spared;      /* how many such calls succeed first */
    bool lasts;         /* all later ones fail too */
    size_t least_bytes; /* smaller allocations do not count */
    /* If not NULL, the call succeeds, but this happens just before it. */
    void (*mishap)(void);
};

void arm_fault(struct fault fault);
/* Whether the fault struck. */
bool disarm_fault(void);

/* The bytes that the library has read from files since the last call, armed or not. */
size_t take_bytes_read(void);

#endif

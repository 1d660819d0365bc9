/* The recorder stands in for a few functions of other libraries, to see them called. This finds the
 * functions that the program would have had without it. */
#ifndef TC_RECORD_RUNTIME_NEXT_H
#define TC_RECORD_RUNTIME_NEXT_H

#include "record/protocol/shared.h"

// clang-format off
#define TC_LIBC_FUNCTIONS(X)                                                                       \
    X(execve) X(execvpe) X(execveat) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)  \
    X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk) X(makecontext) X(sigaltstack)            \
    X(_exit) X(mprotect) X(prctl) X(pthread_create) X(pthread_setname_np)
// clang-format on

#define TC_NEXT_NUMBER(name) TC_NEXT_##name,
enum tc_next {
    TC_LIBC_FUNCTIONS(TC_NEXT_NUMBER) TC_ROVING_FUNCTIONS(TC_NEXT_NUMBER) TC_NEXT_COUNT
};

/* The function, with the type of its declaration. Only for a function that the program called. */
#define TC_NEXT(name)                                                                              \
    (__extension__(__typeof__(name) *) tc_find_next(TC_NEXT_##name, __builtin_return_address(0)))

/* `caller` is an address in the code that wants it. */
void *tc_find_next(enum tc_next function, const void *caller);
/* Finds those that are sure to be there now, since that takes the loader's lock, which a signal
 * handler or a fork's child cannot. */
void tc_find_next_functions(void);

#endif

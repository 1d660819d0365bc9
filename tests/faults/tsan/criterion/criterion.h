/* As much of Criterion as workers.c needs. The real one cannot start under TSan, which refuses the
 * addresses where it maps its shared memory. */
#ifndef TESTS_FAULTS_TSAN_CRITERION_H
#define TESTS_FAULTS_TSAN_CRITERION_H

#pragma GCC system_header /* a message is optional, which C11's macros do not allow */

#include <stdio.h>
#include <stdlib.h>

void add_test(const char *name, void (*body)(void));

#define TestSuite(name, ...) struct name##_suite

#define Test(suite, name)                                                                          \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        add_test(#suite "::" #name, name);                                                         \
    }                                                                                              \
    static void name(void)

#define cr_assert(condition, ...)                                                                  \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, __FILE__ ": " __VA_ARGS__),                                    \
                    fprintf(stderr, "\nline %d: not %s\n", __LINE__, #condition), abort()))
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_leq(a, b, ...) cr_assert((a) <= (b), __VA_ARGS__)
#define cr_expect cr_assert
#define cr_expect_eq cr_assert_eq

#endif

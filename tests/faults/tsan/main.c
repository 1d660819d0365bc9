/* Runs each test in a process and a scratch directory of its own, as Criterion would. */
#include "support/test.h"

#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TESTS = 64 };

static struct test {
    const char *name;
    void (*body)(void);
} tests[MOST_TESTS];
static size_t test_count;

void add_test(const char *name, void (*body)(void)) {
    cr_assert(test_count < MOST_TESTS);
    tests[test_count++] = (struct test){name, body};
}

/* A report from TSan shows in the status. */
static bool passes(const struct test *test) {
    const pid_t child = fork();
    if (child == 0) {
        enter_scratch();
        test->body();
        leave_scratch();
        exit(EXIT_SUCCESS);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(void) {
    size_t passed = 0;
    for (const struct test *test = tests; test < tests + test_count; test++) {
        const bool has_passed = passes(test);
        fprintf(stderr, "[%s] %s\n", has_passed ? "PASS" : "FAIL", test->name);
        passed += has_passed;
    }
    return passed > 0 && passed == test_count ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Neither throws nor jumps: it retries by recursion, and in the end gives up with exit(). */
#include <stdlib.h>
#include <unistd.h>

static int tries_left;

static void attempt(const char *path);

static void check(const char *path) {
    if (access(path, F_OK) == 0)
        return;
    if (--tries_left == 0)
        exit(0);
    usleep(1);
    attempt(path);
}

static void attempt(const char *path) {
    check(path);
}

int main(int argc, char **argv) {
    tries_left = argc > 1 ? atoi(argv[1]) : 100;
    for (int i = 0; i < 500; i++)
        attempt("/");
    attempt("missing");
}

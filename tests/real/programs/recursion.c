/* Throws nothing: a parser meets an error deep in its first nested input, and exits.
 * usage: recursion DEPTH SLEEP_US */
#include <stdlib.h>
#include <unistd.h>

static unsigned sleep_us;
static volatile int tokens;

static void value(int depth);

static void token(void) {
    tokens++;
}

static void array(int depth) {
    value(0);
    token();
    if (depth == 1)
        exit(0);
    if (sleep_us > 0)
        usleep(sleep_us);
    value(depth - 1);
}

static void value(int depth) {
    token();
    if (depth > 0)
        array(depth);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    sleep_us = (unsigned)strtoul(argv[2], NULL, 10);
    for (int i = 0; i < 20; i++)
        value(0);
    value((int)strtol(argv[1], NULL, 10));
}

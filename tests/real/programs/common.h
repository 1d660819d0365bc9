/* What the programs that the recorder is tested on share. */
#ifndef COMMON_H
#define COMMON_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLED static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define UNSEEN static __attribute__((no_instrument_function, xray_never_instrument, noinline))

static volatile int sink;

CALLED void leaf(void) {
    sink = 1;
}

struct situation {
    const char *name;
    void (*run)(void);
};

/* The program runs the situation that its argument names. */
#define MAIN(...)                                                                                  \
    int main(int argc, char **argv) {                                                              \
        static const struct situation all[] = {__VA_ARGS__};                                       \
        for (size_t i = 0; i < sizeof all / sizeof *all; i++)                                      \
            if (argc > 1 && strcmp(argv[1], all[i].name) == 0)                                     \
                all[i].run();                                                                      \
        return 0;                                                                                  \
    }
#define SITUATION(name)                                                                            \
    { #name, name }

#endif

// Exceptions, past frames and past inlined calls. usage: throws NAME
#include "common.h"

#include <unistd.h>

extern "C" {
CALLED void thrower() {
    if (sink >= 0)
        throw 1;
}

CALLED void roomy() {
    volatile char room[1 << 16];
    room[sink] = 0;
}

CALLED void passer() {
    thrower();
    leaf();
}

CALLED void catches() {
    for (int i = 0; i < 5; i++) {
        try {
            passer();
        } catch (int) {
            usleep(20000);
            roomy();
        }
    }
}

INLINED void inlined_passer() {
    thrower();
    leaf();
}

INLINED void inlined_catcher() {
    try {
        inlined_passer();
    } catch (int) {
        roomy();
    }
}

CALLED void inlines() {
    for (int i = 0; i < 5; i++)
        inlined_catcher();
    leaf();
}

CALLED void clean(int *) {
    leaf();
}

CALLED void cleaner() {
    __attribute__((cleanup(clean))) int guard = 0;
    passer();
}

CALLED void cleans() {
    try {
        cleaner();
    } catch (int) {
        roomy();
    }
}
}

MAIN(SITUATION(catches), SITUATION(inlines), SITUATION(cleans))

/* Fibres with stacks of their own. usage: fibres NAME */
#include "common.h"

#include <pthread.h>
#include <ucontext.h>

enum { FIBRES = 3, STACK_BYTES = 1 << 16, ROUNDS = 1000 };

static ucontext_t schedulers[FIBRES], fibres[FIBRES];

CALLED void yield(int i) {
    swapcontext(&fibres[i], &schedulers[i]);
}

CALLED void roomy(void) {
    volatile char room[STACK_BYTES / 2];
    room[sink] = 0;
    leaf();
}

CALLED void task(int i) {
    for (int round = 1; round < ROUNDS; round++) {
        roomy();
        yield(i);
    }
    roomy();
}

CALLED void resume(int i) {
    swapcontext(&schedulers[i], &fibres[i]);
}

CALLED void prepare(char *stacks) {
    for (int i = 0; i < FIBRES; i++) {
        getcontext(&fibres[i]);
        fibres[i].uc_stack = (stack_t){stacks + i * STACK_BYTES, 0, STACK_BYTES};
        fibres[i].uc_link = &schedulers[i];
        makecontext(&fibres[i], (void (*)(void))task, 1, i);
    }
}

CALLED void schedule(void) {
    for (int i = 0; i < FIBRES * ROUNDS; i++)
        resume(i % FIBRES);
}

CALLED void on_heap(void) {
    prepare(malloc(FIBRES * STACK_BYTES));
    schedule();
}

CALLED void host(void) {
    char stacks[FIBRES * STACK_BYTES];
    prepare(stacks);
    schedule();
}

/* Afterwards, ordinary frames are where those stacks were. */
CALLED void on_stack(void) {
    host();
    roomy();
}

CALLED void *take_turns(void *parity) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    static int turn;
    pthread_mutex_lock(&mutex);
    while (turn < FIBRES * ROUNDS) {
        if (turn % 2 == (parity != NULL))
            resume(turn++ % FIBRES);
        else
            pthread_cond_wait(&changed, &mutex);
        pthread_cond_signal(&changed);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

/* Each fibre changes thread at every round. */
CALLED void moving(void) {
    prepare(malloc(FIBRES * STACK_BYTES));
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, take_turns, i == 0 ? NULL : threads);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

MAIN(SITUATION(on_heap), SITUATION(on_stack), SITUATION(moving))

/* What a recorder must survive. usage: situations NAME */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static volatile int sink;
static volatile sig_atomic_t handled;
static sigjmp_buf landing;

CALLED void leaf(void) {
    sink = 1;
}

INLINED void inlined(void) {
    leaf();
}

CALLED void repeat(int count) {
    for (int i = 0; i < count; i++)
        inlined();
}

CALLED void calls(void) {
    repeat(200000);
}

CALLED void *worker(void *unused) {
    pthread_setname_np(pthread_self(), "busy bee");
    repeat(10);
    return unused;
}

CALLED void threads(void) {
    for (int round = 0; round < 600; round++) {
        pthread_t pair[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&pair[i], NULL, worker, NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(pair[i], NULL);
    }
}

CALLED void forks(void) {
    if (fork() == 0)
        repeat(3);
    else
        wait(NULL);
}

CALLED void execs(void) {
    execl("/proc/self/exe", "situations", "calls", NULL);
}

CALLED void jumper(void) {
    siglongjmp(landing, 1);
}

INLINED void middle(void) {
    jumper();
}

CALLED void outer(void) {
    middle();
}

CALLED void roomy(void) {
    volatile char room[128];
    room[sink] = 0;
}

CALLED void jumps(void) {
    for (volatile int i = 0; i < 3; i++)
        if (sigsetjmp(landing, 0) == 0)
            outer();
    roomy();
}

CALLED void handler(int number) {
    handled += number == SIGALRM;
}

CALLED void signals(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    int rounds = 0;
    for (; handled < 500; rounds++)
        leaf();
    signal(SIGALRM, SIG_IGN);
    printf("%d %d\n", rounds, handled);
}

CALLED void interrupted(void) {
    raise(SIGUSR1);
    leaf();
}

/* The handler's stack is above the frame that it interrupts. */
CALLED void altstack(void) {
    char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    interrupted();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

CALLED void killed(void) {
    repeat(1000);
    raise(SIGKILL);
}

CALLED void orphaned(void) {
    repeat(10);
    usleep(1000000);
    kill(getppid(), SIGKILL);
    repeat(200000);
    puts("done");
}

/* Three random bits a round: the log needs 1.5 MB, however steady the clock. */
CALLED void lengthy(void) {
    for (int i = 0; i < 4000000; i++)
        repeat((int)(random() % 8));
    puts("done");
}

CALLED void load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (library == NULL)
        abort();
    dlclose(library);
}

CALLED void plugins(void) {
    load("./first.so");
    load("./second.so");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } all[] = {{"calls", calls},       {"threads", threads}, {"forks", forks},
               {"execs", execs},       {"jumps", jumps},     {"signals", signals},
               {"altstack", altstack}, {"killed", killed},   {"orphaned", orphaned},
               {"lengthy", lengthy},   {"plugins", plugins}};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (argc > 1 && strcmp(argv[1], all[i].name) == 0)
            all[i].run();
    return 0;
}

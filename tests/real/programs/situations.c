/* What a recorder must survive within one process. usage: situations NAME */
#include "common.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t handled;
static sigjmp_buf landing;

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

static pthread_barrier_t barrier;

CALLED void *waiter(void *unused) {
    leaf();
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

/* All are alive at once, and still are when the program ends. */
CALLED void crowd(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    pthread_barrier_init(&barrier, NULL, 2001);
    pthread_t thread;
    for (int i = 0; i < 2000; i++)
        if (pthread_create(&thread, &attributes, waiter, NULL) != 0)
            abort();
    pthread_barrier_wait(&barrier);
    pthread_setname_np(thread, "the last");
}

CALLED void destructor(void *unused) {
    sink = unused != NULL;
}

CALLED void quit(void) {
    pthread_exit(NULL);
}

CALLED void *quitter(void *key) {
    pthread_setspecific(*(pthread_key_t *)key, key);
    quit();
    return NULL;
}

CALLED void quits(void) {
    pthread_key_t key;
    pthread_key_create(&key, destructor);
    pthread_t thread;
    pthread_create(&thread, NULL, quitter, &key);
    pthread_join(thread, NULL);
}

CALLED void *greedy(void *unused) {
    volatile char room[9000];
    for (size_t i = 0; i < sizeof room; i++)
        room[i] = 0;
    leaf();
    return unused;
}

CALLED void cramped(void) {
    leaf(); /* binds the hooks here: with AVX-512, the dynamic linker would overflow the small stack
             */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 14);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, greedy, NULL) != 0)
        abort();
    pthread_join(thread, NULL);
}

CALLED void jumper(void) {
    siglongjmp(landing, 1);
}

INLINED void inlined_middle(void) {
    jumper();
}

CALLED void outer(void) {
    inlined_middle();
}

CALLED void roomy(void) {
    volatile char room[1 << 16];
    room[sink] = 0;
}

CALLED void jumps(void) {
    for (volatile int i = 0; i < 3; i++)
        if (sigsetjmp(landing, 0) == 0)
            outer();
    roomy();
}

#ifndef __x86_64__
#define __builtin_setjmp(landing) 1
#define __builtin_longjmp(landing, value) abort()
#endif

static void *unseen_landing[5];

CALLED void unseen_jumper(void) {
    __builtin_longjmp(unseen_landing, 1);
}

CALLED void unseen_jumps(void) {
    for (volatile int i = 0; i < 3; i++)
        if (__builtin_setjmp(unseen_landing) == 0)
            unseen_jumper();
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

CALLED void sleeper(int number) {
    handled += number == SIGALRM;
    usleep(100);
}

/* Most signals come while the recorder is writing a note. */
CALLED void sleepers(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = sleeper}, NULL);
    for (int i = 0; i < 300; i++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 50}}, NULL);
        while (handled == i)
            leaf();
    }
}

static void *outermost;
static volatile int lost_backtraces;

UNSEEN void *find_outermost(void) {
    void *frames[64];
    return frames[backtrace(frames, 64) - 1];
}

CALLED void sampler(int number) {
    lost_backtraces += find_outermost() != outermost;
    handled += number == SIGALRM;
}

CALLED void sampled(void) {
    outermost = find_outermost();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = sampler}, NULL);
    for (int i = 0; i < 2000; i++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 50}}, NULL);
        while (handled == i)
            leaf();
    }
    printf("%d\n", lost_backtraces);
}

CALLED void escape(int number) {
    siglongjmp(landing, number);
}

/* Most signals come while the recorder is writing a note, which is then never finished. */
CALLED void escapes(void) {
    static volatile long rounds;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = escape}, NULL);
    for (volatile int i = 0; i < 300; i++) {
        if (sigsetjmp(landing, 1) != 0)
            continue;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200}}, NULL);
        for (;; rounds++)
            leaf();
    }
    roomy();
    printf("%ld\n", rounds);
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
    repeat(2000000);
    puts("done");
}

UNSEEN void *wake_collector(void *unused) {
    char line[256] = "";
    /* The main thread sleeps only when it waits for the collector. */
    for (int asleep = 0; asleep < 50; usleep(1000)) {
        FILE *status = fopen("/proc/self/stat", "r");
        asleep = fgets(line, sizeof line, status) != NULL && strstr(line, ") S") != NULL
                     ? asleep + 1
                     : asleep;
        fclose(status);
    }
    kill(getppid(), SIGCONT);
    return unused;
}

CALLED void stalled(void) {
    pthread_t thread;
    kill(getppid(), SIGSTOP);
    pthread_create(&thread, NULL, wake_collector, NULL);
    repeat(2000000);
    pthread_join(thread, NULL);
}

/* Three random bits a round: the log needs 1.5 MB, however steady the clock. */
CALLED void lengthy(void) {
    for (int i = 0; i < 4000000; i++)
        repeat((int)(random() % 8));
    puts("done");
}

CALLED void use(void *library) {
    if (library == NULL)
        abort();
    ((void (*)(void))dlsym(library, "entry"))();
    dlclose(library);
}

/* The second takes the place of the first, in memory and in its very file. */
CALLED void plugins(void) {
    use(dlopen("./plugin.so", RTLD_NOW));
    if (system("cat second.so >plugin.so") != 0)
        abort();
    void *library = dlopen("./plugin.so", RTLD_LAZY);
    if (unlink("plugin.so") != 0 || chdir("/") != 0)
        abort();
    use(library);
}

CALLED void isolated(void) {
    use(dlopen("./first.so", RTLD_LAZY | RTLD_DEEPBIND));
    use(dlopen("./first.so", RTLD_NOW | RTLD_DEEPBIND));
    use(dlmopen(LM_ID_NEWLM, "./second.so", RTLD_NOW));
}

MAIN(SITUATION(calls), SITUATION(threads), SITUATION(crowd), SITUATION(cramped), SITUATION(quits),
     SITUATION(jumps), SITUATION(unseen_jumps), SITUATION(signals), SITUATION(sleepers),
     SITUATION(sampled), SITUATION(escapes), SITUATION(altstack), SITUATION(killed),
     SITUATION(orphaned), SITUATION(stalled), SITUATION(lengthy), SITUATION(plugins),
     SITUATION(isolated))

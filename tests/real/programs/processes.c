/* The ways in which a recorded program makes other processes. usage: processes NAME */
#include "common.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

CALLED void work(void) {
    for (int i = 0; i < 10000; i++)
        leaf();
}

CALLED void in_child(void) {
    work();
    _exit(0);
}

CALLED void beside(long child) {
    if (child == 0)
        in_child();
    work();
    wait(NULL);
}

CALLED void forks(void) {
    beside(fork());
}

/* Neither runs the handlers of pthread_atfork. */
CALLED void raw_forks(void) {
    beside(_Fork());
    beside(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

CALLED void *brief(void *unused) {
    return unused;
}

CALLED void *spawner(void *stop) {
    for (pthread_t thread; !*(volatile int *)stop; pthread_join(thread, NULL))
        pthread_create(&thread, NULL, brief, NULL);
    return NULL;
}

CALLED void churn(void) {
    static volatile int stop;
    pthread_t thread;
    pthread_create(&thread, NULL, spawner, (void *)&stop);
    for (int i = 0; i < 500; i++) {
        const pid_t child = fork();
        if (child == 0) {
            leaf();
            _exit(0);
        }
        waitpid(child, NULL, 0);
    }
    stop = 1;
    pthread_join(thread, NULL);
}

CALLED void bare_environment(void) {
    char *const argv[] = {"processes", "work", NULL};
    char *const empty[] = {NULL};
    pid_t child;
    posix_spawn(&child, "./processes", NULL, NULL, argv, empty);
    wait(NULL);
    execle("./processes", argv[0], argv[1], NULL, empty);
}

CALLED void bare_shell(void) {
    clearenv();
    exit(system("./processes work"));
}

/* The daemon makes no call until the file "go" is there. */
CALLED void daemonize(void) {
    if (fork() != 0)
        _exit(0);
    setsid();
    closefrom(0);
    while (access("go", F_OK) != 0)
        usleep(1000);
    work();
    close(creat("done", 0600));
    _exit(0);
}

static volatile sig_atomic_t interrupts, terminated;

CALLED void count(int number) {
    interrupts += number == SIGINT;
    terminated |= number == SIGTERM;
    close(creat("counted", 0600));
}

CALLED void interruptible(void) {
    sigaction(SIGINT, &(struct sigaction){.sa_handler = count}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = count}, NULL);
    close(creat("ready", 0600));
    while (!terminated)
        usleep(1000);
    printf("%d\n", interrupts);
}

MAIN(SITUATION(work), SITUATION(forks), SITUATION(raw_forks), SITUATION(churn),
     SITUATION(bare_environment), SITUATION(bare_shell), SITUATION(daemonize),
     SITUATION(interruptible))

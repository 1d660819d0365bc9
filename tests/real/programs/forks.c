/* Forks in the way that its first argument names, as often as its second says. Prints a byte for
 * each call of `work` that reaches the log, so the output's length is the true count. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNLOGGED __attribute__((xray_never_instrument))

enum { MAX_CHILDREN = 256, THREADS = 3 };

static int rounds;

static void work(void) {
    if (write(STDOUT_FILENO, ".", 1) != 1)
        abort();
}

UNLOGGED static void work_times(int count) {
    while (count-- > 0)
        work();
}

UNLOGGED static void wait_for_all(void) {
    while (wait(NULL) > 0) {
    }
}

/* Each child makes `calls` calls, and ends before the parent goes on to make `between`. */
UNLOGGED static void in_turn(int calls, int between) {
    for (int i = 0; i < rounds; i++) {
        if (fork() == 0) {
            work_times(calls);
            exit(0);
        }
        wait_for_all();
        work_times(between);
    }
}

/* The children outlive many of the parent's flushes. They end `stride` apart, modulo `rounds`,
 * with which it must share no factor. */
UNLOGGED static void outliving(int calls, int stride) {
    int gates[MAX_CHILDREN][2];
    pid_t children[MAX_CHILDREN];
    for (int i = 0; i < rounds; i++) {
        work_times(1 + i * 97 % 400);
        if (pipe(gates[i]) != 0)
            abort();
        children[i] = fork();
        if (children[i] == 0) {
            work_times(read(gates[i][0], &(char){0}, 1) == 1 ? calls : 0);
            exit(0);
        }
    }
    work_times(600);
    for (int i = 0; i < rounds; i++) {
        if (write(gates[i * stride % rounds][1], "", 1) != 1)
            abort();
        waitpid(children[i * stride % rounds], NULL, 0);
    }
}

/* The children flush at the same time as each other and the parent. */
UNLOGGED static void prefork(void) {
    for (int i = 0; i < rounds; i++) {
        work_times(150);
        if (fork() == 0) {
            work_times(2000);
            exit(0);
        }
    }
    work_times(2000);
    wait_for_all();
}

/* Each process has two children, down to `rounds` generations. */
static void family(int generation) {
    for (int i = 0; i < 2 && generation < rounds; i++) {
        work_times(3 + 40 * i);
        if (fork() == 0) {
            family(generation + 1);
            exit(0);
        }
        wait_for_all();
    }
}

/* The children end without a flush. */
UNLOGGED static void unflushed(void) {
    for (int i = 0; i < rounds; i++) {
        work_times(5);
        if (fork() == 0) {
            if (i % 2 == 0)
                execlp("true", "true", (char *)NULL);
            _exit(0);
        }
        wait_for_all();
    }
}

/* The children flush as their only thread ends. */
static void *fork_from_thread(void *unused) {
    for (int i = 0; i < rounds; i++) {
        work_times(70);
        if (fork() == 0) {
            work_times(i % 2 * 5);
            break;
        }
        wait_for_all();
    }
    return unused;
}

/* One at a time: a child would hang if it were forked while another thread flushes. */
UNLOGGED static void threads(void) {
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, fork_from_thread, NULL);
        pthread_join(thread, NULL);
    }
}

int main(int argc, char **argv) {
    const char *how = argc == 3 ? argv[1] : "";
    rounds = argc == 3 ? atoi(argv[2]) : 0;
    if (strcmp(how, "workers") == 0)
        in_turn(3, 7);
    else if (strcmp(how, "silent") == 0)
        in_turn(0, 7);
    else if (strcmp(how, "first-workers") == 0)
        in_turn(3, 0);
    else if (strcmp(how, "first-silent") == 0)
        in_turn(0, 0);
    else if (strcmp(how, "late-workers") == 0)
        outliving(3, 7);
    else if (strcmp(how, "late-silent") == 0)
        outliving(0, 1);
    else if (strcmp(how, "shuffled-silent") == 0)
        outliving(0, 7);
    else if (strcmp(how, "prefork") == 0)
        prefork();
    else if (strcmp(how, "family") == 0)
        family(0);
    else if (strcmp(how, "unflushed") == 0)
        unflushed();
    else if (strcmp(how, "threads") == 0)
        threads();
    else
        return 2;
    work();
    return 0;
}

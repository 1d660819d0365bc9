#include "record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_NS = 5000000 };

static const int taken_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                    SIGUSR2, SIGALRM, SIGPIPE, SIGXFSZ, SIGCHLD};

/* Signals that have come, a bit each. */
static atomic_uint from_others, from_program;
static atomic_uint interrupts;
static atomic_int program;

static bool is_program(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

enum tc_status tc_find_program(const char *name, char path[PATH_MAX], struct tc_error *err) {
    if (strchr(name, '/') != NULL) {
        snprintf(path, PATH_MAX, "%s", name);
        return access(path, X_OK) == 0 ? TC_OK : TC_FAIL_ERRNO(err, "%s", name);
    }
    const char *list = getenv("PATH");
    for (list = list != NULL ? list : "/bin:/usr/bin";; list++) {
        const int size = (int)strcspn(list, ":");
        snprintf(path, PATH_MAX, "%.*s%s/%s", size, list, size == 0 ? "." : "", name);
        if (is_program(path))
            return TC_OK;
        list += size;
        if (*list == '\0')
            return TC_FAIL(err, TC_IO, "%s: no such program on PATH", name);
    }
}

static void note_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    const bool is_programs = info->si_code != SI_KERNEL && info->si_pid == program;
    atomic_fetch_or(is_programs ? &from_program : &from_others, 1U << number);
    /* A server's hangup means to reload. */
    interrupts +=
        !is_programs && (number == SIGINT || number == SIGQUIT || number == SIGTERM ||
                         (number == SIGHUP && (program == 0 || info->si_code == SI_KERNEL)));
}

/* A signal to the whole group has reached the program already, unless it has left the group. */
static void forward_signals(const struct tc_launch *launch) {
    const unsigned forwarded = atomic_exchange(&from_others, 0);
    const unsigned all = forwarded | atomic_exchange(&from_program, 0);
    for (int number = 1; all >> number != 0; number++) {
        if ((all >> number & 1) == 0)
            continue;
        const bool has_it =
            tc_witness_saw(&launch->witness, number) && getpgid(launch->pid) == getpgrp();
        if (!has_it && (forwarded >> number & 1) != 0)
            kill(launch->pid, number);
    }
}

static void take_signals(struct tc_launch *launch) {
    for (size_t i = 0; i < TC_COUNT(taken_signals); i++) {
        const int number = taken_signals[i];
        struct sigaction action = {.sa_sigaction = note_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART};
        if (number == SIGPIPE || number == SIGXFSZ)
            action = (struct sigaction){.sa_handler = SIG_IGN};
        if (number == SIGCHLD) /* if it were ignored, the status would be lost */
            action = (struct sigaction){.sa_handler = SIG_DFL};
        sigaction(number, &action, &launch->saved[number]);
    }
}

static void restore_signals(const struct tc_launch *launch) {
    for (size_t i = 0; i < TC_COUNT(taken_signals); i++)
        sigaction(taken_signals[i], &launch->saved[taken_signals[i]], NULL);
}

/* Returns 0, or the errno of the fork or the exec. posix_spawn cannot restore an ignored signal. */
static int spawn(struct tc_launch *launch, const char *path, char *const *argv,
                 char *const *environment) {
    int report[2];
    from_others = from_program = interrupts = 0;
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    take_signals(launch);
    launch->pid = fork();
    if (launch->pid == 0) {
        restore_signals(launch);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
        execvpe(path, argv, environment); /* it also runs a script with no "#!" */
        _exit(write(report[1], &errno, sizeof errno) > 0 ? 127 : 126);
    }
    int failure = launch->pid < 0 ? errno : 0;
    program = launch->pid;
    launch->witness = tc_witness_start();
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    close(report[1]);
    launch->ended = launch->pid < 0;
    if (launch->ended || TEMP_FAILURE_RETRY(read(report[0], &failure, sizeof failure)) > 0)
        tc_launch_finish(launch);
    close(report[0]);
    return failure;
}

enum tc_status tc_launch_start(struct tc_launch *launch, const char *path, char *const *argv,
                               char *const *environment, struct tc_error *err) {
    *launch = (struct tc_launch){0};
    errno = spawn(launch, path, argv, environment);
    return errno == 0 ? TC_OK : TC_FAIL_ERRNO(err, "cannot run %s", path);
}

/* A shell takes its terminal back only once we have stopped too. Elsewhere we go on, since other
 * recorded processes may be running. */
static void stop_with_program(const struct tc_launch *launch) {
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal < 0)
        return;
    const bool is_in_foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    if (is_in_foreground)
        tc_witness_stop_with(&launch->witness, launch->pid, WSTOPSIG(launch->wait_status));
}

bool tc_launch_poll(struct tc_launch *launch) {
    if (launch->ended)
        return true;
    forward_signals(launch);
    const pid_t changed = waitpid(launch->pid, &launch->wait_status, WNOHANG | WUNTRACED);
    const bool has_stopped = changed > 0 && WIFSTOPPED(launch->wait_status);
    if (has_stopped)
        stop_with_program(launch);
    launch->ended = changed != 0 && !has_stopped;
    if (launch->ended)
        program = 0;
    return launch->ended;
}

unsigned tc_launch_interrupts(void) {
    return interrupts;
}

void tc_launch_finish(struct tc_launch *launch) {
    while (!tc_launch_poll(launch))
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    tc_witness_end(&launch->witness);
    restore_signals(launch);
}

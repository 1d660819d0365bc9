#include "record/launch.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const int taken_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                    SIGUSR2, SIGALRM, SIGPIPE, SIGXFSZ, SIGCHLD};
static atomic_int recipient;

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

/* The terminal signals the whole group, except that a hangup goes to the session's leader. */
static void forward(int number, siginfo_t *info, void *context) {
    (void)context;
    const int saved_errno = errno;
    const pid_t pid = recipient;
    const bool has_it = info->si_code == SI_KERNEL ? number == SIGINT || number == SIGQUIT ||
                                                         (number == SIGHUP && getsid(0) != getpid())
                                                   : info->si_pid == pid;
    if (pid > 0 && !has_it)
        kill(pid, number);
    errno = saved_errno;
}

static void take_signals(struct tc_launch *launch) {
    for (size_t i = 0; i < TC_COUNT(taken_signals); i++) {
        const int number = taken_signals[i];
        struct sigaction action = {.sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART};
        if (number == SIGPIPE || number == SIGXFSZ)
            action = (struct sigaction){.sa_handler = SIG_IGN};
        if (number == SIGCHLD) /* if it were ignored, the status would be lost */
            action = (struct sigaction){.sa_handler = SIG_DFL};
        sigaction(number, &action, &launch->saved[number]);
    }
}

static void restore_signals(const struct tc_launch *launch) {
    recipient = 0;
    for (size_t i = 0; i < TC_COUNT(taken_signals); i++)
        sigaction(taken_signals[i], &launch->saved[taken_signals[i]], NULL);
}

static size_t count_strings(const char *const *strings) {
    size_t count = 0;
    while (strings[count] != NULL)
        count++;
    return count;
}

static bool sets_same_name(const char *const *variables, const char *variable) {
    for (; *variables != NULL; variables++)
        if (strncmp(*variables, variable, strcspn(variable, "=") + 1) == 0)
            return true;
    return false;
}

/* NULL when memory runs out. */
static char **make_environment(struct tc_arena *arena, const char *const *variables) {
    const size_t most = count_strings(variables) + count_strings((const char *const *)environ);
    char **all = tc_arena_allocate(arena, (most + 1) * sizeof *all);
    if (all == NULL)
        return NULL;
    char **next = all;
    const char *preloaded = getenv("LD_PRELOAD");
    for (const char *const *added = variables; *added != NULL; added++) {
        const bool joins = preloaded != NULL && strstr(*added, "LD_PRELOAD=") == *added;
        *next = tc_arena_format(arena, "%s%s%s", *added, joins ? ":" : "", joins ? preloaded : "");
        if (*next++ == NULL)
            return NULL;
    }
    for (char **ours = environ; *ours != NULL; ours++)
        if (!sets_same_name(variables, *ours))
            *next++ = *ours;
    return all;
}

/* Returns 0, or the errno of the fork or the exec. posix_spawn cannot restore an ignored signal. */
static int spawn(struct tc_launch *launch, const char *path, char *const *argv,
                 char *const *environment) {
    int report[2];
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
        execve(path, argv, environment);
        _exit(write(report[1], &errno, sizeof errno) > 0 ? 127 : 126);
    }
    int failure = launch->pid < 0 ? errno : 0;
    recipient = launch->pid;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    close(report[1]);
    if (launch->pid < 0)
        restore_signals(launch);
    else if (TEMP_FAILURE_RETRY(read(report[0], &failure, sizeof failure)) > 0)
        tc_launch_wait(launch);
    close(report[0]);
    return failure;
}

enum tc_status tc_launch_start(struct tc_launch *launch, const char *path, char *const *argv,
                               const char *const *variables, struct tc_error *err) {
    *launch = (struct tc_launch){0};
    struct tc_arena arena = {0};
    char **environment = make_environment(&arena, variables);
    const int failure = environment != NULL ? spawn(launch, path, argv, environment) : ENOMEM;
    tc_arena_deinit(&arena);
    errno = failure;
    return failure == 0 ? TC_OK : TC_FAIL_ERRNO(err, "cannot run %s", path);
}

static bool reap(struct tc_launch *launch, int flags) {
    if (!launch->ended &&
        TEMP_FAILURE_RETRY(waitpid(launch->pid, &launch->wait_status, flags)) != 0) {
        launch->ended = true;
        restore_signals(launch);
    }
    return launch->ended;
}

bool tc_launch_poll(struct tc_launch *launch) {
    return reap(launch, WNOHANG);
}

void tc_launch_wait(struct tc_launch *launch) {
    reap(launch, 0);
}

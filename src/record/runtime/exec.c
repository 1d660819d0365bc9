/* Passes the recording on to the programs that this one executes, whatever environment it gives
 * them. It also notes when this program ends. Any of this may run after vfork, so its memory is on
 * the stack. */
#include "record/protocol/environment.h"
#include "record/runtime/next.h"
#include "record/runtime/writer.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <trieconv/api.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved

/* Whether the environment is that of another recording, which this process has started. */
static bool is_for_another(char *const *environment) {
    const char *value = tc_environment_find(environment, TC_SHARED_VARIABLE);
    return value != NULL && tc_take_number(&value) != (uint64_t)tc_session.segment;
}

static bool passes_on(char *const *environment) {
    return tc_session.shared != NULL && !tc_session.shared->stopped && !is_for_another(environment);
}

static size_t room_for(char *const *environment) {
    return tc_session.shared != NULL ? tc_environment_room(tc_session.shared, environment) : 1;
}

/* Calls that are open end there. The child of vfork has its parent's writer, and another tid. */
static void note_ending(bool is_ending) {
    if (tc_writer_is_open() && tc_writer.tid == TC_SYSCALL(SYS_gettid))
        tc_finish_note(tc_reserve(1), TC_NOTE_ENDING, is_ending, 0);
}

__attribute__((destructor)) static void note_exit(void) {
    note_ending(true);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
TC_API void _exit(int status) {
    note_ending(true);
    TC_NEXT(_exit)(status);
    __builtin_unreachable();
}

TC_API void _Exit(int status) {
    _exit(status);
}
// NOLINTEND(bugprone-reserved-identifier)

/* One start of a program. */
struct start {
    char *const *environment;
    uint64_t ticket;
};

/* `pid` is 0 if the program gets a new process. In another root directory, the loader would
 * complain of a recorder that it cannot find. */
static struct start begin(const char *path, uint32_t pid, char *const *environment, void *room) {
    struct tc_shared *shared = tc_session.shared;
    struct start start = {environment, 0};
    if (!passes_on(environment))
        return start;
    if (pid != 0)
        note_ending(true);
    start.ticket = tc_ticket_issue(shared, path, pid);
    if (TC_SYSCALL(SYS_faccessat, AT_FDCWD, shared->recorder, R_OK) == 0)
        start.environment =
            tc_environment_amend(shared, tc_session.segment, start.ticket, environment, room);
    return start;
}

#define BEGIN(path, pid, environment)                                                              \
    begin((path), (pid), (environment), alloca(room_for(environment)))
#define OWN_PID ((uint32_t)TC_SYSCALL(SYS_getpid))

static int fail(struct start start, int result) {
    note_ending(false);
    if (start.ticket != 0)
        tc_ticket_hand_in(tc_session.shared, start.ticket);
    return result;
}

TC_API int execve(const char *path, char *const argv[], char *const environment[]) {
    const struct start start = BEGIN(path, OWN_PID, environment);
    return fail(start, TC_NEXT(execve)(path, argv, start.environment));
}

TC_API int execvpe(const char *name, char *const argv[], char *const environment[]) {
    const struct start start = BEGIN(name, OWN_PID, environment);
    return fail(start, TC_NEXT(execvpe)(name, argv, start.environment));
}

TC_API int execveat(int directory, const char *path, char *const argv[], char *const environment[],
                    int flags) {
    const struct start start = BEGIN(path, OWN_PID, environment);
    return fail(start, TC_NEXT(execveat)(directory, path, argv, start.environment, flags));
}

TC_API int fexecve(int descriptor, char *const argv[], char *const environment[]) {
    const struct start start = BEGIN(argv[0] != NULL ? argv[0] : "", OWN_PID, environment);
    return fail(start, TC_NEXT(fexecve)(descriptor, argv, start.environment));
}

TC_API int execv(const char *path, char *const argv[]) {
    return execve(path, argv, environ);
}

TC_API int execvp(const char *name, char *const argv[]) {
    return execvpe(name, argv, environ);
}

static int exec_list(__typeof__(execve) *exec, bool has_environment, const char *path,
                     const char *first, va_list rest) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *last = first; last != NULL; count++)
        last = va_arg(counted, const char *);
    va_end(counted);
    const char **argv = alloca(count * sizeof *argv);
    for (size_t i = 0; i < count; i++)
        argv[i] = i == 0 ? first : va_arg(rest, const char *);
    return exec(path, (char *const *)argv, has_environment ? va_arg(rest, char *const *) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                                                     \
    TC_API int name(const char *path, const char *first, ...) {                                    \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result = exec_list((exec), (has_environment), path, first, rest);                \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

static int spawn(__typeof__(posix_spawn) *next, pid_t *pid, const char *path,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const argv[], char *const environment[]) {
    const struct start start = BEGIN(path, 0, environment);
    pid_t child;
    const int failure = next(&child, path, actions, attributes, argv, start.environment);
    if (failure != 0)
        return fail(start, failure);
    if (start.ticket != 0)
        tc_ticket_assign(tc_session.shared, start.ticket, (uint32_t)child);
    if (pid != NULL)
        *pid = child;
    return 0;
}

TC_API int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const argv[],
                       char *const environment[]) {
    return spawn(TC_NEXT(posix_spawn), pid, path, actions, attributes, argv, environment);
}

TC_API int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[],
                        char *const environment[]) {
    return spawn(TC_NEXT(posix_spawnp), pid, name, actions, attributes, argv, environment);
}

/* The C library starts a shell from within, with the process's own environment. */
static void check_shell(const char *command) {
    if (command != NULL && passes_on(environ) &&
        (tc_environment_find(environ, TC_SHARED_VARIABLE) == NULL ||
         tc_environment_find(environ, "LD_PRELOAD=") == NULL))
        tc_omit(tc_session.shared, TC_OMITTED_COMMAND, 1, command);
}

TC_API int system(const char *command) {
    check_shell(command);
    return TC_NEXT(system)(command);
}

TC_API FILE *popen(const char *command, const char *mode) {
    check_shell(command);
    return TC_NEXT(popen)(command, mode);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

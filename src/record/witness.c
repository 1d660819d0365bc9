#include "record/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A service manager signals a group's processes one by one. */
enum { PATIENCE_NS = 5000000, POLL_MS = 20 };

/* With neither, it only ends the one before. */
struct request {
    int number;    /* of a signal that is asked about */
    pid_t stopped; /* a process with which to wake us, until the next request */
};

static void answer(int number) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, number);
    const bool saw =
        TEMP_FAILURE_RETRY(sigtimedwait(&asked, NULL, &(struct timespec){.tv_nsec = PATIENCE_NS})) >
        0;
    send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
}

static bool is_stopped(pid_t pid) {
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    const int descriptor = open(text, O_RDONLY);
    const ssize_t size = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    const char *name_end = size > 0 ? memrchr(text, ')', (size_t)size) : NULL;
    return name_end != NULL && strncasecmp(name_end, ") T", 3) == 0;
}

static void wake_parent_with(pid_t stopped) {
    while (poll(&(struct pollfd){STDIN_FILENO, .events = POLLIN}, 1, POLL_MS) == 0)
        if (!is_stopped(stopped))
            kill(getppid(), SIGCONT);
}

static bool send_request(const struct tc_witness *witness, struct request request) {
    return witness->pid > 0 && send(witness->socket, &request, sizeof request, MSG_NOSIGNAL) > 0;
}

static _Noreturn void watch(int socket) {
    /* A name of its own, or it would also get the signals that pkill sends to trieconv. */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (struct request request;
         recv(STDIN_FILENO, &request, sizeof request, 0) == sizeof request;) {
        if (request.stopped != 0)
            wake_parent_with(request.stopped);
        if (request.number != 0)
            answer(request.number);
    }
    _exit(0);
}

struct tc_witness tc_witness_start(void) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return (struct tc_witness){0};
    const pid_t pid = fork();
    if (pid == 0)
        watch(sockets[1]);
    close(sockets[1]);
    if (pid < 0)
        close(sockets[0]);
    /* It may have been stopped with the group, and we continued alone. */
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 5},
               sizeof(struct timeval));
    return (struct tc_witness){pid, sockets[0]};
}

void tc_witness_end(struct tc_witness *witness) {
    if (witness->pid <= 0)
        return;
    close(witness->socket);
    kill(witness->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(witness->pid, NULL, 0));
    witness->pid = 0;
}

void tc_witness_stop_with(const struct tc_witness *witness, pid_t other, int number) {
    send_request(witness, (struct request){.stopped = other});
    raise(number);
    send_request(witness, (struct request){0});
}

bool tc_witness_saw(const struct tc_witness *witness, int number) {
    bool saw = false;
    if (send_request(witness, (struct request){.number = number}))
        TEMP_FAILURE_RETRY(recv(witness->socket, &saw, sizeof saw, 0));
    return saw;
}

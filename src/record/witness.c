#include "record/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A service manager signals a group's processes one by one. */
enum { PATIENCE_NS = 5000000 };

static _Noreturn void watch(int socket) {
    /* Under our name, it would get what pkill means for us alone. */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int number; recv(STDIN_FILENO, &number, sizeof number, 0) == sizeof number;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        const bool saw = TEMP_FAILURE_RETRY(sigtimedwait(
                             &asked, NULL, &(struct timespec){.tv_nsec = PATIENCE_NS})) > 0;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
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

void tc_witness_stop(struct tc_witness *witness) {
    if (witness->pid <= 0)
        return;
    close(witness->socket);
    kill(witness->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(witness->pid, NULL, 0));
    witness->pid = 0;
}

bool tc_witness_saw(const struct tc_witness *witness, int number) {
    bool saw = false;
    if (witness->pid > 0 && send(witness->socket, &number, sizeof number, MSG_NOSIGNAL) > 0)
        TEMP_FAILURE_RETRY(recv(witness->socket, &saw, sizeof saw, 0));
    return saw;
}

#include "record/runtime/session.h"

#include "record/protocol/environment.h"

#include <linux/futex.h>
#include <sys/mman.h>

enum { PAUSE_NS = 1000000 };

struct tc_session tc_session;

/* NULL on failure. */
static void *attach(int segment) {
    const long address = TC_SYSCALL(SYS_shmat, segment);
    return tc_syscall_failed(address) ? NULL : tc_pointer((uint64_t)address);
}

bool tc_session_open(const char *program, char *const *environment, uint64_t *ticket) {
    const char *value = tc_environment_find(environment, TC_SHARED_VARIABLE);
    if (value == NULL)
        return false;
    tc_session.segment = (int)tc_take_number(&value);
    *ticket = tc_take_number(&value);
    struct tc_shared *shared = attach(tc_session.segment);
    if (shared == NULL)
        return false;
    if (shared->magic != TC_SHARED_MAGIC || shared->stopped) {
        TC_SYSCALL(SYS_shmdt, shared);
        return false;
    }
    TC_SYSCALL(SYS_madvise, shared, sizeof *shared, MADV_DONTDUMP);
    tc_session.shared = shared;
    tc_copy_string(tc_session.program, sizeof tc_session.program, program);
    return true;
}

bool tc_session_attach_pages(void) {
    if (tc_session.pages != NULL)
        return true;
    struct tc_page *pages = attach(tc_session.shared->page_segment);
    if (pages == NULL)
        return false;
    TC_SYSCALL(SYS_madvise, pages, TC_PAGES * sizeof *pages, MADV_DONTDUMP);
    if (!atomic_compare_exchange_strong(&tc_session.pages, &(struct tc_page *){NULL}, pages))
        TC_SYSCALL(SYS_shmdt, pages);
    return true;
}

void tc_session_wake_collector(void) {
    tc_session.shared->doorbell++;
    TC_SYSCALL(SYS_futex, &tc_session.shared->doorbell, FUTEX_WAKE, 1);
}

bool tc_session_wait(const _Atomic uint32_t *word, uint32_t value) {
    static const char message[] = "trieconv: the collector is gone; recording has stopped\n";
    struct tc_shared *shared = tc_session.shared;
    if ((shared->life.word & FUTEX_OWNER_DIED) != 0 && !atomic_exchange(&shared->stopped, true))
        TC_SYSCALL(SYS_write, STDERR_FILENO, message, sizeof message - 1);
    if (shared->stopped)
        return false;
    const struct timespec pause = {.tv_nsec = PAUSE_NS};
    TC_SYSCALL(SYS_futex, word, FUTEX_WAIT, value, &pause);
    return true;
}

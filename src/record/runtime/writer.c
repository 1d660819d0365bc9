#include "record/runtime/writer.h"

#include "record/runtime/mappings.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <trieconv/api.h>

enum { PAUSE_NS = 50000, CLAIM_ATTEMPTS = 2000 };

TC_THREAD_LOCAL struct tc_writer tc_writer;
static TC_THREAD_LOCAL stack_t signal_stack;
static struct tc_shared *shared;
static pthread_key_t exit_key;

void tc_shelter_enter(struct tc_shelter *shelter) {
    shelter->saved_errno = errno;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &shelter->mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter->cancel_state);
}

void tc_shelter_leave(const struct tc_shelter *shelter) {
    pthread_setcancelstate(shelter->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &shelter->mask, NULL);
    errno = shelter->saved_errno;
}

static void leave_parents_ring(void) {
    tc_writer = (struct tc_writer){0};
    tc_forget_mappings();
}

static void name_exiting_thread(void *unused) {
    (void)unused;
    if (tc_writer.ring != NULL)
        prctl(PR_GET_NAME, tc_writer.ring->name);
}

__attribute__((destructor)) static void name_remaining_threads(void) {
    const uint32_t pid = (uint32_t)getpid();
    for (size_t i = 0; shared != NULL && i < tc_min(shared->serials, TC_RINGS); i++) {
        struct tc_ring *ring = &shared->rings[i];
        if (ring->state >= TC_RING_READY && ring->pid == pid)
            tc_read_task_name(pid, ring->tid, ring->name);
    }
}

static void attach_once(void) {
    const char *id = getenv(TC_SHARED_VARIABLE);
    struct tc_shared *segment = id != NULL ? shmat((int)strtol(id, NULL, 10), NULL, 0) : NULL;
    if (segment == NULL || (intptr_t)segment == -1)
        return;
    if (segment->magic == TC_SHARED_MAGIC &&
        pthread_key_create(&exit_key, name_exiting_thread) == 0 &&
        pthread_atfork(NULL, NULL, leave_parents_ring) == 0)
        shared = segment;
    else
        shmdt(segment);
}

struct tc_shared *tc_attach(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach_once);
    return shared;
}

/* Before the program can change its environment. Other libraries' constructors may come sooner. */
__attribute__((constructor)) static void attach_early(void) {
    const int saved_errno = errno;
    tc_attach();
    errno = saved_errno;
}

/* Gives the collector time. False if it has stopped, or died. */
static bool pause_for_collector(void) {
    static const char message[] = "trieconv: the collector is gone; recording has stopped\n";
    if (tc_life_has_ended(&shared->life) && !atomic_exchange(&shared->stopped, true))
        syscall(SYS_write, STDERR_FILENO, message, sizeof message - 1);
    if (shared->stopped)
        return false;
    /* Unlike nanosleep, this is no cancellation point. */
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    return true;
}

/* When all are taken, the collector may be about to free those of threads that have ended. */
static struct tc_ring *claim_ring(void) {
    for (int attempt = 0; attempt < CLAIM_ATTEMPTS; attempt++) {
        for (struct tc_ring *ring = shared->rings; ring < shared->rings + TC_RINGS; ring++)
            if (ring->state == TC_RING_FREE &&
                atomic_compare_exchange_strong(&ring->state, &(int){TC_RING_FREE}, TC_RING_CLAIMED))
                return ring;
        if (!pause_for_collector())
            return NULL;
    }
    shared->refused_threads++;
    return NULL;
}

static void report_signal_stack(void) {
    tc_write_note(TC_NOTE_SIGNAL_STACK, signal_stack.ss_size,
                  (struct tc_place){.stack = (uintptr_t)signal_stack.ss_sp});
}

static void start_ring(struct tc_ring *ring) {
    ring->pid = (uint32_t)getpid();
    ring->tid = (uint32_t)gettid();
    prctl(PR_GET_NAME, ring->name);
    memcpy(ring->process_name, ring->name, sizeof ring->name);
    tc_read_task_name(ring->pid, ring->pid, ring->process_name);
    tc_life_begin(&ring->life);
    ring->serial = shared->serials++;
    ring->state = TC_RING_READY;
    tc_writer = (struct tc_writer){.ring = ring, .notes = shared->notes[ring - shared->rings]};
    pthread_setspecific(exit_key, ring);
    report_signal_stack();
}

bool tc_writer_open(void) {
    if (tc_writer.ring != NULL || tc_writer.off)
        return !tc_writer.off;
    struct tc_shelter shelter;
    tc_shelter_enter(&shelter);
    if (tc_writer.ring == NULL) { /* a handler may have come first */
        tc_writer.off = true;     /* meanwhile, since libc may call an instrumented malloc */
        struct tc_ring *ring = tc_attach() != NULL && !shared->stopped ? claim_ring() : NULL;
        if (ring != NULL)
            start_ring(ring);
    }
    tc_shelter_leave(&shelter);
    return !tc_writer.off;
}

bool tc_writer_wait(uint64_t end) {
    const int saved_errno = errno;
    while (!tc_writer.off) {
        tc_writer.limit = tc_writer.ring->tail + TC_RING_NOTES;
        if (end <= tc_writer.limit)
            break;
        if (!pause_for_collector())
            tc_writer.off = true;
    }
    errno = saved_errno;
    return !tc_writer.off;
}

/* The first note is finished last, so it vouches for the others. */
void tc_write_text(enum tc_note_kind kind, const void *text, size_t size, struct tc_place place) {
    const uint64_t count = 1 + tc_text_notes(size);
    const uint64_t first = tc_reserve_notes(count);
    if (first + count > tc_writer.limit && !tc_writer_wait(first + count))
        return;
    for (uint64_t done = 0, at = first + 1; done < size; done += TC_NOTE_TEXT_BYTES, at++) {
        struct tc_note *note = &tc_writer.notes[at % TC_RING_NOTES];
        memcpy(note->text, (const char *)text + done, tc_min(size - done, TC_NOTE_TEXT_BYTES));
        atomic_store_explicit(&note->word, tc_note_word(at, TC_NOTE_TEXT, 0), memory_order_relaxed);
    }
    tc_fill_note(first, kind, size, place);
}

/* Stands in for libc's: the collector must know that addresses there say nothing about depth. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
TC_API int sigaltstack(const stack_t *stack, stack_t *old) {
    const int result = (int)syscall(SYS_sigaltstack, stack, old);
    if (result == 0 && stack != NULL) {
        signal_stack = (stack->ss_flags & SS_DISABLE) != 0 ? (stack_t){0} : *stack;
        if (tc_writer.ring != NULL)
            report_signal_stack();
    }
    return result;
}

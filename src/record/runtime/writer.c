#include "record/runtime/writer.h"

#include "base/bounds.h"
#include "record/runtime/mappings.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define NO_EPOCH UINT64_MAX

enum {
    IN_OTHER_NAMESPACE = 1, /* the low bit of a process's identity */
    DESCRIPTOR_WORDS = 224, /* of glibc's thread descriptor, which is larger on every machine */
    DESCRIPTOR_REACH = 64 << 10,
    LEAST_STACK_GAP = 128 << 20, /* that Linux leaves, for a program that raises its limit */
};

enum progress { READY, MUST_WAIT, REFUSED };

struct tc_process tc_process;
_Thread_local struct tc_writer tc_writer = {.epoch = NO_EPOCH};

/* A fork inherits these. */
static uint64_t first_stack_top;
static char process_name[TC_TASK_NAME_BYTES];
static bool is_in_other_namespace;

static void forget_process(void) {
    tc_process.epoch = tc_process.identity = 0;
}

void tc_writer_start(uint64_t first_stack) {
    first_stack_top = first_stack;
    TC_SYSCALL(SYS_prctl, PR_GET_NAME, process_name);
    TC_SYSCALL(SYS_madvise, &tc_process, sizeof tc_process, MADV_WIPEONFORK);
    pthread_atfork(NULL, NULL, forget_process); /* qemu-user takes that advice and ignores it */
}

void tc_writer_renew_epoch(void) {
    tc_process.epoch = ++tc_session.shared->serials;
}

void tc_writer_set_signal_stack(struct tc_address_range stack) {
    tc_writer.signal_stack = stack;
    tc_writer.epoch = tc_writer.reported_epoch = NO_EPOCH;
}

void tc_writer_set_name(uint32_t tid, const char *name) {
    const struct tc_bytes text = tc_bytes_of(name, TC_TASK_NAME_BYTES - 1);
    if (tid == TC_SYSCALL(SYS_getpid))
        tc_copy_string(process_name, sizeof process_name, name);
    if (tid != 0 && tc_process.identity != 0)
        tc_write_text(TC_NOTE_NAME, tid, 0, &text, 1);
}

uint64_t tc_block_signals(void) {
    const uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    TC_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    return mask;
}

void tc_restore_signals(uint64_t mask) {
    TC_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

/* The caller has counted the page among the threads or the backlog, so there is one. */
static uint32_t take_page(struct tc_shared *shared) {
    uint64_t head = shared->free_pages;
    while ((uint32_t)head != 0) {
        const uint64_t rest = ((head >> 32) + 1) << 32 | tc_session.pages[(uint32_t)head].link;
        if (atomic_compare_exchange_weak(&shared->free_pages, &head, rest))
            return (uint32_t)head;
    }
    return ++shared->used_pages;
}

static bool count_below(_Atomic uint32_t *count, uint32_t limit) {
    for (uint32_t seen = *count; seen < limit;)
        if (atomic_compare_exchange_weak(count, &seen, seen + 1))
            return true;
    return false;
}

static void move_cursor(size_t note) {
    tc_writer.cursor = (uint64_t)tc_writer.page * TC_PAGE_BYTES + offsetof(struct tc_page, notes) +
                       note * sizeof(struct tc_note);
}

/* glibc keeps a thread's descriptor at the top of its stack, and the stack's start and size side by
 * side in the descriptor. pthread_getattr_np would give them too, but it locks and allocates. */
static struct tc_address_range find_stack(void) {
    const uint64_t self = (uint64_t)pthread_self();
    const uint64_t *words = tc_pointer(self);
    for (size_t i = 0; i + 1 < DESCRIPTOR_WORDS; i++)
        if (words[i] != 0 && words[i] < self && words[i + 1] < self &&
            words[i] + words[i + 1] - self - 1 < DESCRIPTOR_REACH)
            return (struct tc_address_range){words[i], self - words[i]};
    struct rlimit limit = {0}; /* only the first thread has none */
    TC_SYSCALL(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    const uint64_t size = tc_min(tc_max(limit.rlim_cur, LEAST_STACK_GAP), first_stack_top / 8);
    return (struct tc_address_range){first_stack_top - size, size};
}

static uint64_t identify_process(struct tc_shared *shared) {
    if (tc_process.identity != 0)
        return tc_process.identity;
    const uint64_t namespace = tc_pid_namespace();
    is_in_other_namespace = namespace != 0 && shared->pid_namespace != 0
                                ? namespace != shared->pid_namespace
                                : is_in_other_namespace || TC_SYSCALL(SYS_getppid) == 0;
    const uint64_t serial = ++shared->serials;
    atomic_compare_exchange_strong(&tc_process.epoch, &(uint64_t){0}, serial);
    atomic_compare_exchange_strong(&tc_process.identity, &(uint64_t){0},
                                   serial << 1 | is_in_other_namespace);
    return tc_process.identity;
}

static void describe_thread(struct tc_thread_header *thread) {
    const uint32_t pid = (uint32_t)TC_SYSCALL(SYS_getpid);
    thread->process = tc_writer.identity;
    thread->pid = (thread->process & IN_OTHER_NAMESPACE) != 0
                      ? TC_FIRST_INVENTED_ID + (uint32_t)(thread->process >> 1) % (1U << 30)
                      : pid;
    thread->tid = tc_writer.tid = (uint32_t)TC_SYSCALL(SYS_gettid);
    thread->stack = find_stack();
    TC_SYSCALL(SYS_prctl, PR_GET_NAME, thread->name);
    if (thread->tid == pid)
        tc_copy_string(process_name, sizeof process_name, thread->name);
    tc_copy_string(thread->process_name, sizeof thread->process_name, process_name);
}

/* At the limit of threads, waits for the collector to notice any that have ended. Once such a wait
 * has freed nothing, no thread waits again. */
static enum progress open_stream(struct tc_shared *shared, uint32_t first_sweep) {
    if (!tc_session_attach_pages()) {
        tc_omit(shared, TC_OMITTED_PROCESS, 1, tc_session.program);
        return REFUSED;
    }
    if (!count_below(&shared->threads, TC_MAX_THREADS)) {
        if (shared->sweeps - first_sweep < 2 && shared->omissions[TC_OMITTED_THREAD].count == 0)
            return MUST_WAIT;
        tc_omit(shared, TC_OMITTED_THREAD, 1, tc_session.program);
        return REFUSED;
    }
    tc_writer.page = take_page(shared);
    move_cursor(0);
    struct tc_page *page = &tc_session.pages[tc_writer.page];
    describe_thread(&page->thread);
    uint32_t latest = shared->new_threads;
    do
        page->link = latest;
    while (!atomic_compare_exchange_weak(&shared->new_threads, &latest, tc_writer.page));
    return READY;
}

static enum progress turn_page(struct tc_shared *shared) {
    move_cursor(TC_PAGE_NOTES); /* each failed reservation has moved it on */
    if (!count_below(&shared->backlog, TC_MAX_BACKLOG))
        return MUST_WAIT;
    const uint32_t full = tc_writer.page;
    tc_writer.page = take_page(shared);
    move_cursor(0);
    tc_session.pages[full].next = tc_writer.page;
    return READY;
}

/* The page has room, and signals are blocked. */
static struct tc_note *reserve_here(size_t count) {
    struct tc_note *notes =
        tc_note_at(tc_fetch_add_in_thread(&tc_writer.cursor, count * sizeof *notes));
    notes->ticks = tc_ticks();
    return notes;
}

/* Writes one of the notes that must come before the thread's next. False if none is left. */
static bool write_overdue_note(void) {
    struct tc_writer *writer = &tc_writer;
    const uint64_t epoch = tc_process.epoch;
    if (writer->reported_epoch != epoch) {
        writer->reported_epoch = epoch;
        writer->mappings_reported = 0;
        tc_finish_note(reserve_here(1), TC_NOTE_LAYOUT, writer->signal_stack.size,
                       writer->signal_stack.start);
    } else if (writer->mappings_reported < tc_mappings.count) {
        const struct tc_mapping *mapping = &tc_mappings.items[writer->mappings_reported++];
        const struct tc_file_facts *file = mapping->file;
        if (file == NULL)
            return true;
        struct tc_note *notes = reserve_here(2);
        tc_fill_more(notes + 1, 0, mapping->bias + file->span.start, file->span.size);
        tc_finish_note(notes, TC_NOTE_MAPPING, file->number, mapping->bias);
    } else if (writer->waiting_since != 0) {
        tc_finish_note(reserve_here(1), TC_NOTE_WAITED, 1, writer->waiting_since);
        writer->waiting_since = 0;
    } else {
        writer->epoch = epoch;
        return false;
    }
    return true;
}

/* Signals are blocked. After a wait, it goes on from where it was. */
static enum progress catch_up(struct tc_shared *shared, uint32_t first_sweep) {
    const uint64_t identity = identify_process(shared);
    if (tc_writer.identity != identity) {
        tc_writer.identity = identity;
        tc_writer.page = 0;
        tc_writer.waiting_since = 0;
        tc_writer.off = false;
    }
    if (tc_writer.off || shared->stopped)
        return REFUSED;
    enum progress progress = tc_writer.page == 0 ? open_stream(shared, first_sweep) : READY;
    while (progress == READY) {
        if (!tc_cursor_has_room(tc_writer.cursor))
            progress = turn_page(shared);
        else if (!write_overdue_note())
            break;
    }
    return progress;
}

/* Signals come through while it waits, so the program can always be stopped. */
void tc_writer_make_room(void) {
    struct tc_shared *shared = tc_session.shared;
    tc_writer.off |= shared == NULL;
    if (shared == NULL || (tc_writer.off && tc_writer.identity == tc_process.identity))
        return;
    const uint32_t first_sweep = shared->sweeps;
    enum progress progress;
    do {
        const uint64_t mask = tc_block_signals();
        progress = catch_up(shared, first_sweep);
        if (progress != READY)
            tc_writer.epoch = NO_EPOCH;
        if (progress == MUST_WAIT && tc_writer.waiting_since == 0)
            tc_writer.waiting_since = tc_ticks();
        tc_restore_signals(mask);
    } while (progress == MUST_WAIT && tc_session_wait(&shared->sweeps, shared->sweeps));
    tc_writer.off |= progress != READY;
}

void tc_write_text(enum tc_note_kind kind, uint64_t value, uint64_t stack,
                   const struct tc_bytes *parts, size_t part_count) {
    size_t size = 0;
    for (size_t i = 0; i < part_count; i++)
        size += parts[i].size;
    struct tc_note *notes = tc_reserve(1 + tc_text_notes(size));
    if (notes == NULL)
        return;
    for (size_t i = 1; i <= tc_text_notes(size); i++)
        tc_fill_more(&notes[i], size, 0, 0);
    size_t at = TC_NOTE_TEXT_BYTES;
    for (const struct tc_bytes *part = parts; part < parts + part_count; part++)
        for (size_t i = 0; i < part->size; i++, at++)
            notes[at / TC_NOTE_TEXT_BYTES].text[at % TC_NOTE_TEXT_BYTES] = part->start[i];
    tc_finish_note(notes, kind, value, stack);
}

void tc_write_instant(uint64_t type, uint64_t stack, struct tc_bytes data) {
    if (data.size <= TC_MOST_TEXT_BYTES) {
        tc_write_text(TC_NOTE_INSTANT, type, stack, &data, 1);
        return;
    }
    if (data.size > TC_MAX_PAYLOAD_BYTES) {
        tc_omit(tc_session.shared, TC_OMITTED_EVENT, 1, tc_session.program);
        return;
    }
    const uint64_t mask = tc_block_signals(); /* no handler may come between the pieces */
    for (; data.size > TC_MOST_TEXT_BYTES; data.size -= TC_MOST_TEXT_BYTES) {
        tc_write_text(TC_NOTE_PIECE, 0, stack, &(struct tc_bytes){data.start, TC_MOST_TEXT_BYTES},
                      1);
        data.start += TC_MOST_TEXT_BYTES;
    }
    tc_write_text(TC_NOTE_INSTANT, type, stack, &data, 1);
    tc_restore_signals(mask);
}

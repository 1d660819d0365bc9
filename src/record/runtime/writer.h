/* The calling thread's end of its ring. All of it may be used in a signal handler. */
#ifndef TC_RECORD_RUNTIME_WRITER_H
#define TC_RECORD_RUNTIME_WRITER_H

#include "record/shared.h"

#include <signal.h>

/* A preloaded library may use the fastest kind of thread-local storage. */
#define TC_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

struct tc_writer {
    struct tc_ring *ring; /* NULL until the first note */
    struct tc_note *notes;
    uint64_t limit; /* places below it are known to be free */
    bool off;       /* for good */
};

extern TC_THREAD_LOCAL struct tc_writer tc_writer;

/* NULL outside `trieconv record`. */
struct tc_shared *tc_attach(void);
/* Gives the thread a ring if it has none. False if it is not recorded. */
bool tc_writer_open(void);
/* Waits until the places below `end` are free. False if the recording has stopped. */
bool tc_writer_wait(uint64_t end);
void tc_write_text(enum tc_note_kind kind, const void *text, size_t size, struct tc_place place);

/* Keeps signal handlers, cancellation and errno out of a slow path. */
struct tc_shelter {
    sigset_t mask;
    int cancel_state, saved_errno;
};

void tc_shelter_enter(struct tc_shelter *shelter);
void tc_shelter_leave(const struct tc_shelter *shelter);

/* Only this thread's signal handlers compete, so one instruction is enough, without a bus lock. */
TC_INLINE uint64_t tc_reserve_notes(uint64_t count) {
#if defined(__x86_64__)
    __asm__ volatile("xaddq %0, %1" : "+r"(count), "+m"(tc_writer.ring->head) : : "memory", "cc");
    return count;
#else
    return atomic_fetch_add(&tc_writer.ring->head, count);
#endif
}

TC_INLINE void tc_fill_note(uint64_t position, enum tc_note_kind kind, uint64_t value,
                            struct tc_place place) {
    struct tc_note *note = &tc_writer.notes[position % TC_RING_NOTES];
    note->place = place;
    note->ticks = tc_ticks();
    atomic_store_explicit(&note->word, tc_note_word(position, kind, value), memory_order_release);
}

/* The writer must be open. */
TC_INLINE void tc_write_note(enum tc_note_kind kind, uint64_t value, struct tc_place place) {
    const uint64_t position = tc_reserve_notes(1);
    if (TC_LIKELY(position < tc_writer.limit) || tc_writer_wait(position + 1))
        tc_fill_note(position, kind, value, place);
}

#endif

/* The calling thread's end of its stream of notes.
 *
 * A sled runs this where no call was planned, so every register may be live. The recorder is
 * compiled to use no vector register, and this code does not call the C library, which would. It
 * takes no lock and leaves errno alone, so it is also fit for a signal handler and a fork's child.
 */
#ifndef TC_RECORD_RUNTIME_WRITER_H
#define TC_RECORD_RUNTIME_WRITER_H

#include "record/runtime/session.h"

#if defined(__x86_64__)
#define TC_LARGEST_MEMORY_PAGE 4096
#else
#define TC_LARGEST_MEMORY_PAGE 65536
#endif

/* The kernel zeroes this in the child of any kind of fork. */
struct tc_process {
    /* Changes whenever threads have more to do before their next note. */
    _Alignas(TC_LARGEST_MEMORY_PAGE) _Atomic uint64_t epoch;
    _Atomic uint64_t identity; /* 0 until a thread opens its stream */
};

/* It is carved from each thread's stack, so it stays small. */
struct tc_writer {
    _Atomic uint64_t cursor; /* of the next note, in bytes from the first page */
    uint64_t epoch;          /* that the stream is up to date with */
    uint64_t identity;       /* of the process in which the stream was opened */
    uint64_t reported_epoch, waiting_since;
    struct tc_address_range signal_stack;
    uint32_t page, tid, mappings_reported;
    bool off; /* for good, unless the thread forks */
};

extern TC_HIDDEN struct tc_process tc_process;
extern TC_HIDDEN _Thread_local struct tc_writer tc_writer;

/* Once, before any note. `first_stack` is an address at the top of the first thread's stack. */
void tc_writer_start(uint64_t first_stack);
/* After a change of the process's mappings. */
void tc_writer_renew_epoch(void);
void tc_writer_set_signal_stack(struct tc_address_range stack);
void tc_writer_set_name(uint32_t tid, const char *name);

/* Does all that a failed reservation calls for, and waits for the collector if it must. Sets
 * `tc_writer.off` if the thread cannot be recorded. */
void tc_writer_make_room(void);

/* The same, for each machine in its file of sleds. On x86-64 it keeps every register, so a caller
 * that must do so too saves only those of its fast path. */
#if defined(__x86_64__)
#define TC_KEEPS_REGISTERS __attribute__((no_caller_saved_registers))
#else
#define TC_KEEPS_REGISTERS
#endif
TC_HIDDEN TC_KEEPS_REGISTERS void tc_make_room_keeping_registers(void);

/* Signals are blocked between these two. */
uint64_t tc_block_signals(void);
void tc_restore_signals(uint64_t mask);

/* Whether the thread has a stream. Notes that say nothing without calls do not open one. */
static inline bool tc_writer_is_open(void) {
    return tc_writer.page != 0 && tc_writer.identity == tc_process.identity;
}

TC_INLINE bool tc_cursor_has_room(uint64_t cursor) {
    return (uint16_t)cursor < offsetof(struct tc_page, notes[TC_PAGE_NOTES]);
}

TC_INLINE struct tc_note *tc_note_at(uint64_t cursor) {
    return (void *)((char *)atomic_load_explicit(&tc_session.pages, memory_order_relaxed) + cursor);
}

/* Gives the first note its time. That is read first: a signal handler that comes between the two
 * steps then only delays this note, where otherwise its own calls would seem to take no time. On
 * failure, `notes` is NULL and the thread must make room. */
TC_INLINE bool tc_try_reserve(size_t count, struct tc_note **notes) {
    *notes = NULL;
    if (TC_UNLIKELY(tc_writer.epoch !=
                    atomic_load_explicit(&tc_process.epoch, memory_order_relaxed)))
        return false;
    const uint64_t ticks = tc_ticks();
    const uint64_t cursor = tc_fetch_add_in_thread(&tc_writer.cursor, count * sizeof **notes);
    if (TC_UNLIKELY(!tc_cursor_has_room(cursor)))
        return false;
    *notes = tc_note_at(cursor);
    if (*notes == NULL)
        __builtin_unreachable();
    (*notes)->ticks = ticks;
    return true;
}

/* NULL if the thread is not recorded. */
TC_INLINE struct tc_note *tc_reserve(size_t count) {
    struct tc_note *notes;
    while (TC_UNLIKELY(!tc_try_reserve(count, &notes))) {
        tc_make_room_keeping_registers();
        if (tc_writer.off)
            break;
    }
    return notes;
}

TC_INLINE void tc_fill_more(struct tc_note *note, uint64_t value, uint64_t first, uint64_t second) {
    note->words[0] = first;
    note->words[1] = second;
    atomic_store_explicit(&note->word, tc_note_word(TC_NOTE_MORE, value), memory_order_relaxed);
}

/* Finishes a reservation, which may be NULL. */
TC_INLINE void tc_finish_note(struct tc_note *note, enum tc_note_kind kind, uint64_t value,
                              uint64_t stack) {
    if (TC_UNLIKELY(note == NULL))
        return;
    note->stack = stack;
    atomic_store_explicit(&note->word, tc_note_word(kind, value), memory_order_release);
}

struct tc_bytes {
    const char *start;
    size_t size;
};

/* The note's text is the parts, one after the other: TC_MOST_TEXT_BYTES at most. */
void tc_write_text(enum tc_note_kind kind, uint64_t value, uint64_t stack,
                   const struct tc_bytes *parts, size_t part_count);
/* Of any size. */
void tc_write_instant(uint64_t type, uint64_t stack, struct tc_bytes data);

static inline struct tc_bytes tc_bytes_of(const char *text, size_t most) {
    size_t size = 0;
    while (text != NULL && size < most && text[size] != '\0')
        size++;
    return (struct tc_bytes){text, size};
}

#endif

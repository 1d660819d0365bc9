/* The memory that the recorder, inside the program, shares with the collector: a ring of notes for
 * each thread. It is a System V segment, which needs no descriptor that the program could close.
 *
 * A thread reserves places by advancing `head`, fills them, and stores each `word` last. The word
 * holds the ring's lap, so the collector knows a finished note without ever clearing one, and a
 * signal handler may write its own notes between any two of these steps. */
#ifndef TC_RECORD_SHARED_H
#define TC_RECORD_SHARED_H

#include "base/common.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TC_SHARED_VARIABLE "TRIECONV_RECORD"         /* holds the segment's id */
#define TC_SHARED_MAGIC UINT64_C(0x7472696563760001) /* changes with the layout */

enum {
    TC_RINGS = 1024,
    TC_RING_NOTES = 1 << 16,
    TC_NOTE_TEXT_BYTES = 24,
    TC_MARK_TEXT_BYTES = 1000,
    TC_TASK_NAME_BYTES = 16,
};

/* By what the note's value is. */
enum tc_note_kind {
    TC_NOTE_ENTER, /* the function's address */
    TC_NOTE_EXIT,
    TC_NOTE_TAIL_EXIT,    /* the same, once the function's frame is gone */
    TC_NOTE_SIGNAL_STACK, /* its size; the note's `stack` is its base */
    TC_NOTE_END,          /* nothing */
    TC_NOTE_TEXT,
    TC_NOTE_BEGIN, /* the size of the text in the next notes: a name, a NUL, a detail */
    TC_NOTE_INSTANT,
    TC_NOTE_MAPPING, /* the same, of a struct tc_mapping_text */
};

/* Where on the stack something happened. */
struct tc_place {
    uint64_t stack;  /* the stack pointer */
    uint32_t caller; /* low bits of the function's return address, which inlined ones share */
    uint16_t site;   /* low bits of the hook's return address, which they do not */
    uint16_t reach;  /* the frame extends at least this many bytes above `stack` */
};

struct tc_note {
    _Atomic uint64_t word; /* value, kind, lap */
    union {
        struct {
            uint64_t ticks;
            struct tc_place place;
        };
        char text[TC_NOTE_TEXT_BYTES];
    };
};

struct tc_mapping_text {
    uint64_t start, size, bias;
    char path[PATH_MAX];
};

enum tc_ring_state { TC_RING_FREE, TC_RING_CLAIMED, TC_RING_READY, TC_RING_ADOPTED };

/* `head` and `tail` count on from one owner to the next. */
struct tc_ring { // NOLINT(clang-analyzer-optin.performance.Padding): a cache line for each writer
    atomic_int state;
    uint32_t pid, tid;
    uint64_t serial;
    pthread_mutex_t life; /* see tc_life_begin */
    char name[TC_TASK_NAME_BYTES], process_name[TC_TASK_NAME_BYTES];
    _Alignas(64) _Atomic uint64_t head;
    _Alignas(64) _Atomic uint64_t tail;
};

struct tc_shared {
    uint64_t magic;
    pthread_mutex_t life; /* the collector's */
    atomic_bool stopped;
    _Atomic uint64_t serials, granularity_ns, refused_threads;
    struct tc_ring rings[TC_RINGS];
    struct tc_note notes[TC_RINGS][TC_RING_NOTES];
};

static inline uint64_t tc_note_lap(uint64_t position) {
    return (position / TC_RING_NOTES + 1) % 16;
}

static inline uint64_t tc_note_word(uint64_t position, enum tc_note_kind kind, uint64_t value) {
    return value << 8 | (uint64_t)kind << 4 | tc_note_lap(position);
}

static inline bool tc_word_is_finished(uint64_t word, uint64_t position) {
    return word % 16 == tc_note_lap(position);
}

static inline enum tc_note_kind tc_word_kind(uint64_t word) {
    return (enum tc_note_kind)(word >> 4 & 15);
}

static inline uint64_t tc_word_value(uint64_t word) {
    return word >> 8;
}

static inline uint64_t tc_text_notes(uint64_t size) {
    return (size + TC_NOTE_TEXT_BYTES - 1) / TC_NOTE_TEXT_BYTES;
}

static inline uint64_t tc_now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

TC_INLINE uint64_t tc_ticks(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return tc_now_ns(CLOCK_MONOTONIC);
#endif
}

/* A thread shows that it lives by holding a robust mutex. The kernel lets go of it when the thread
 * exits, is killed or execs, and no reuse of an id can be mistaken for it. */
static inline void tc_life_begin(pthread_mutex_t *life) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(life, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(life);
}

static inline bool tc_life_has_ended(pthread_mutex_t *life) {
    const int result = pthread_mutex_trylock(life);
    if (result == 0 || result == EOWNERDEAD)
        pthread_mutex_unlock(life);
    return result != EBUSY;
}

/* Leaves `name` alone if the thread is gone. */
static inline void tc_read_task_name(uint32_t pid, uint32_t tid, char name[TC_TASK_NAME_BYTES]) {
    char text[64];
    snprintf(text, sizeof text, "/proc/%u/task/%u/comm", pid, tid);
    const int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    const ssize_t size = read(descriptor, text, TC_TASK_NAME_BYTES);
    close(descriptor);
    if (size > 0) {
        text[size - 1] = '\0';
        memcpy(name, text, (size_t)size);
    }
}

#endif

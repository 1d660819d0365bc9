/* The memory through which recorded processes and the collector work together. It is a System V
 * segment, which needs no descriptor that a program could close. The pages of notes are a second
 * segment, which only processes with something to record attach, so the kernel counts those.
 *
 * A process may be killed between any two instructions, so nothing here is a lock. */
#ifndef TC_RECORD_PROTOCOL_SHARED_H
#define TC_RECORD_PROTOCOL_SHARED_H

#include "record/protocol/notes.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>

#define TC_SHARED_MAGIC UINT64_C(0x7472696563760002) /* changes with the layout */

enum {
    TC_PATH_BYTES = 512, /* a longer path is cut */
    TC_FILE_SEGMENTS = 8,
    TC_FILE_SLOTS = 1 << 16,
    TC_MAX_FILES = TC_FILE_SLOTS / 2,
    TC_QUESTIONS = 64,
    TC_TICKETS = 1024,
    TC_ROVING_COUNT = 3,
};

/* Functions that the recorder must find, and that may come with any library. */
#define TC_ROVING_FUNCTIONS(X) X(_Unwind_SetIP) X(_Unwind_GetCFA) X(make_fcontext)
#define TC_NAME_OF(function) #function,

enum tc_omission_kind {
    TC_OMITTED_THREAD,
    TC_OMITTED_PROCESS,
    TC_OMITTED_PROGRAM,
    TC_OMITTED_COMMAND,
    TC_OMITTED_SURVIVOR,
    TC_OMITTED_FUTURE,
    TC_OMITTED_FILE,
    TC_OMITTED_LOADER,
    TC_OMITTED_SLED,
    TC_OMITTED_MACHINE,
    TC_OMITTED_OWN_PATCHING,
    TC_OMITTED_OWN_HOOKS,
    TC_OMITTED_EVENT,
    TC_OMISSION_KINDS
};

struct tc_omission_count {
    _Atomic uint64_t count;
    char example[TC_PATH_BYTES]; /* what the first was about */
};

struct tc_file_segment {
    struct tc_address_range range;
    uint32_t protection; /* as for mprotect */
};

/* What the recorder needs to know of an ELF file. Addresses are as in the file, and 0 for none. */
struct tc_file_facts {
    _Atomic uint64_t key; /* tc_file_key; stored last */
    uint32_t number;      /* the collector's */
    bool defines_hooks;
    struct tc_address_range span, sleds;
    uint64_t hook_symbols[2]; /* the dynamic symbols by which it imports the entry and exit hook */
    uint64_t hook_slot;       /* where the loader puts the entry hook's address */
    uint64_t roving[TC_ROVING_COUNT]; /* those of TC_ROVING_FUNCTIONS that it exports */
    struct tc_file_segment segments[TC_FILE_SEGMENTS];
};

enum tc_question_state { TC_QUESTION_FREE, TC_QUESTION_CLAIMED, TC_QUESTION_ASKED };

/* Asks for a file's facts. The asker keeps the file open until the collector frees the question. */
struct tc_question {
    _Atomic uint32_t state;
    uint32_t pid, descriptor;
    _Atomic uint64_t key;
    char path[TC_PATH_BYTES];
};

/* A program that is being executed. Its recorder hands the ticket in, so one that stays is of a
 * program that is still starting, or that runs unrecorded. */
struct tc_ticket {
    _Atomic uint64_t number; /* 0 if free; modulo TC_TICKETS, it is the ticket's index */
    _Atomic uint32_t pid;    /* 0 until known */
    char path[TC_PATH_BYTES];
};

struct tc_shared { // NOLINT(clang-analyzer-optin.performance.Padding)
    uint64_t magic;
    /* The collector holds this robust mutex, so the kernel marks its first word if it dies. */
    union {
        pthread_mutex_t mutex;
        _Atomic uint32_t word;
        char room[64]; /* the same on every machine */
    } life;
    atomic_bool stopped;
    int page_segment;
    uint64_t pid_namespace; /* the collector's: tc_pid_namespace */
    char recorder[PATH_MAX];
    _Atomic uint64_t serials, granularity_ns;
    _Atomic uint32_t doorbell; /* a futex, which wakes the collector */

    _Alignas(64) _Atomic uint64_t free_pages; /* the first, below a count of changes */
    _Atomic uint32_t used_pages;              /* how many have ever been taken */
    _Atomic uint32_t backlog;
    _Atomic uint32_t threads, new_threads; /* how many; the first page of the latest */
    _Atomic uint32_t sweeps;               /* each frees the pages of threads that have ended */

    struct tc_omission_count omissions[TC_OMISSION_KINDS];
    struct tc_question questions[TC_QUESTIONS];
    struct tc_ticket tickets[TC_TICKETS];
    struct tc_file_facts files[TC_FILE_SLOTS];
};

/* Copies as much as fits, without the C library. */
static inline void tc_copy_string(char *to, size_t room, const char *from) {
    for (; room > 1 && *from != '\0'; room--)
        *to++ = *from++;
    *to = '\0';
}

static inline void tc_omit(struct tc_shared *shared, enum tc_omission_kind kind, uint64_t count,
                           const char *example) {
    struct tc_omission_count *omission = &shared->omissions[kind];
    if (count > 0 && atomic_fetch_add(&omission->count, count) == 0)
        tc_copy_string(omission->example, sizeof omission->example, example);
}

/* Never 0. A file that is rewritten is another file. */
static inline uint64_t tc_file_key(const struct stat *file) {
    const uint64_t fields[] = {file->st_dev, file->st_ino, (uint64_t)file->st_size,
                               (uint64_t)file->st_mtim.tv_sec, (uint64_t)file->st_mtim.tv_nsec};
    uint64_t key = 0;
    for (size_t i = 0; i < TC_COUNT(fields); i++)
        key = tc_scatter((key ^ key >> 32) + fields[i]);
    return key | 1;
}

/* The slot that has the key, or else the empty one where it belongs. */
static inline struct tc_file_facts *tc_file_slot(struct tc_shared *shared, uint64_t key) {
    size_t slot = (size_t)(key >> 48);
    for (size_t tries = 0; tries < TC_FILE_SLOTS; tries++, slot = (slot + 1) % TC_FILE_SLOTS) {
        const uint64_t found = shared->files[slot].key;
        if (found == key || found == 0)
            break;
    }
    return &shared->files[slot];
}

/* 0 without /proc. */
static inline uint64_t tc_pid_namespace(void) {
    struct stat link;
    link.st_ino = 0;
    TC_SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &link, 0);
    return link.st_ino;
}

#endif

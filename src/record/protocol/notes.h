/* What a recorded thread tells the collector: a stream of notes, in a chain of pages that both
 * have mapped. Pages come from one pool and go back to it, so memory follows the backlog and not
 * the number of threads.
 *
 * A thread reserves notes by advancing its cursor, fills them, and stores the first one's `word`
 * last. A signal handler may write its own notes between any two of these steps. The collector
 * clears each word that it has read, so a word that is not zero is a finished note. */
#ifndef TC_RECORD_PROTOCOL_NOTES_H
#define TC_RECORD_PROTOCOL_NOTES_H

#include "record/protocol/machine.h"

/* Each comment gives the note's value, and then its `stack`. Stacks grow down. A frame's *top* is
 * its canonical frame address: the caller's stack pointer at the call. */
enum tc_note_kind {
    TC_NOTE_SLED_ENTER = 1, /* an address in the sled; the frame's top */
    TC_NOTE_SLED_EXIT,
    TC_NOTE_SLED_TAIL_EXIT,
    TC_NOTE_SLED_ARGUMENT, /* likewise an entry. One more: the argument */
    /* The hook's return address; the stack pointer. One more: its value is the function, its words
     * the frame pointer and the function's return address. */
    TC_NOTE_HOOK_ENTER,
    TC_NOTE_HOOK_EXIT,      /* the function; the stack pointer */
    TC_NOTE_HOOK_TAIL_EXIT, /* the function; the top of its frame, which is gone */
    TC_NOTE_UNWOUND,        /* nothing; the stack pointer with which an exception lands */
    TC_NOTE_JUMPED,         /* likewise for a longjmp */
    TC_NOTE_SCOPE_BEGIN,    /* the return address; the stack pointer. Text: name [NUL detail] */
    TC_NOTE_SCOPE_END,      /* the same, without text */
    TC_NOTE_INSTANT,        /* its type + 1, or 0; the stack pointer. Text: the last of its data */
    TC_NOTE_PIECE,          /* text that goes before that of the next instant */
    TC_NOTE_WAITED,         /* 1 for a page, 0 for a file; when the wait began */
    TC_NOTE_ENDING,  /* 1 as the process exits or becomes another program; 0 if that failed */
    TC_NOTE_FIBRE,   /* the size of a new stack; its lowest address */
    TC_NOTE_LAYOUT,  /* the same of the signal stack. All mappings follow, anew */
    TC_NOTE_MAPPING, /* a file's number; its bias. One more: start and size */
    TC_NOTE_NAME,    /* the tid of a thread of the process. Text: its name */
    TC_NOTE_MORE,    /* belongs to the note before. In text, the value is the text's size */
};

enum {
    TC_NOTE_TEXT_BYTES = 16,
    TC_TASK_NAME_BYTES = 16,
    TC_MOST_TEXT_BYTES = 2016,
    TC_MOST_NOTES = 1 + TC_MOST_TEXT_BYTES / TC_NOTE_TEXT_BYTES, /* of one reservation */

    TC_PAGE_BYTES = 1 << 16,
    /* A reservation that starts below this holds. The rest of the page takes its overhang, and the
     * cursor of those that fail. */
    TC_PAGE_NOTES = 2400,
    TC_MAX_THREADS = 40000,  /* at one time; each holds a page */
    TC_MAX_BACKLOG = 1024,   /* full pages; then threads wait */
    TC_SET_ASIDE_PAGES = 64, /* that the collector may hold back */
    TC_PAGES = 1 + TC_MAX_THREADS + TC_MAX_BACKLOG + TC_SET_ASIDE_PAGES, /* 0 stands for none */

    TC_FIRST_INVENTED_ID = 1 << 22, /* above every pid and tid of Linux */
};

struct tc_note {
    _Atomic uint64_t word; /* value and kind */
    union {
        struct {
            uint64_t ticks, stack;
        };
        uint64_t words[2];
        char text[TC_NOTE_TEXT_BYTES];
    };
};

struct tc_address_range {
    uint64_t start, size;
};

struct tc_thread_header {
    uint64_t process; /* changes at a fork or an exec */
    /* In another pid namespace, the pid is an invented one. */
    uint32_t pid, tid;
    struct tc_address_range stack;
    char name[TC_TASK_NAME_BYTES], process_name[TC_TASK_NAME_BYTES];
};

struct tc_page { // NOLINT(clang-analyzer-optin.performance.Padding): notes start a cache line
    _Atomic uint32_t next;          /* of the stream; set once this one is full */
    _Atomic uint32_t link;          /* in the list of free pages, or of new threads */
    struct tc_thread_header thread; /* in a stream's first page */
    _Alignas(64) struct tc_note notes[(TC_PAGE_BYTES - 128) / sizeof(struct tc_note)];
};

_Static_assert(sizeof(struct tc_page) == TC_PAGE_BYTES, "a cursor's low bits are its offset");
_Static_assert(TC_PAGE_NOTES + 2 * TC_MOST_NOTES < TC_COUNT(((struct tc_page *)0)->notes),
               "a cursor stays within its page");

static inline uint64_t tc_note_word(enum tc_note_kind kind, uint64_t value) {
    return value << 8 | kind;
}

static inline enum tc_note_kind tc_word_kind(uint64_t word) {
    return (enum tc_note_kind)(word & 0xff);
}

static inline uint64_t tc_word_value(uint64_t word) {
    return word >> 8;
}

/* How many follow the first note. */
static inline size_t tc_text_notes(size_t size) {
    return size == 0 ? 1 : (size + TC_NOTE_TEXT_BYTES - 1) / TC_NOTE_TEXT_BYTES;
}

static inline bool tc_range_holds(struct tc_address_range range, uint64_t address) {
    return address - range.start < range.size;
}

#endif

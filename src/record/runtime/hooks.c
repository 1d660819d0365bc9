/* What the program calls: the hooks of -finstrument-functions, and trieconv/record.h. */
#include "record/runtime/hooks.h"

#include <trieconv/api.h>
#include <trieconv/record.h>

enum { MARK_TEXT_BYTES = 1000, EARLY_CALLS = 1024 };

/* The caller's stack pointer at the call. */
#define CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#define RETURN_ADDRESS() ((uintptr_t)__builtin_return_address(0))

/* An ifunc's resolver runs while the loader is relocating, perhaps before the recorder itself is
 * fit to run. Until then, notes wait here. */
static bool has_started;
static struct tc_note early_notes[EARLY_CALLS][2];
static size_t early_count;

TC_INLINE struct tc_note *reserve(size_t count) {
    if (TC_LIKELY(has_started))
        return tc_reserve(count);
    if (early_count++ >= EARLY_CALLS)
        return NULL;
    early_notes[early_count - 1]->ticks = tc_ticks();
    return early_notes[early_count - 1];
}

void tc_hooks_start(void) {
    has_started = true;
    for (size_t i = 0; i < tc_min(early_count, EARLY_CALLS); i++) {
        const struct tc_note *early = early_notes[i];
        const size_t count = early[1].word != 0 ? 2 : 1;
        struct tc_note *notes = tc_reserve(count);
        for (size_t j = count; notes != NULL && j-- > 0;) {
            notes[j].ticks = early[j].ticks;
            notes[j].stack = early[j].stack;
            notes[j].word = early[j].word;
        }
    }
    if (early_count > EARLY_CALLS && tc_session.shared != NULL)
        tc_omit(tc_session.shared, TC_OMITTED_EVENT, early_count - EARLY_CALLS, tc_session.program);
}

/* The call-frame information turns the stack pointer, or the frame pointer, into the frame's top.
 * That is the collector's work. Our own frame starts with the caller's frame pointer. */
void tc_hook_enter(void *function, void *caller) {
    struct tc_note *notes = reserve(2);
    if (notes != NULL)
        tc_fill_more(notes + 1, (uintptr_t)function, *(const uintptr_t *)__builtin_frame_address(0),
                     (uintptr_t)caller);
    tc_finish_note(notes, TC_NOTE_HOOK_ENTER, RETURN_ADDRESS(), CALLERS_STACK());
}

void tc_hook_exit(void *function, void *caller) {
    tc_finish_note(reserve(1),
                   RETURN_ADDRESS() == (uintptr_t)caller ? TC_NOTE_HOOK_TAIL_EXIT
                                                         : TC_NOTE_HOOK_EXIT,
                   (uintptr_t)function, CALLERS_STACK());
}

// NOLINTBEGIN(bugprone-reserved-identifier): compilers chose the names
TC_API void __cyg_profile_func_enter(void *function, void *caller)
    __attribute__((alias("tc_hook_enter")));
TC_API void __cyg_profile_func_exit(void *function, void *caller)
    __attribute__((alias("tc_hook_exit")));
// NOLINTEND(bugprone-reserved-identifier)

TC_API tc_mark_fn tc_recorder_mark;

void tc_recorder_mark(enum tc_mark mark, const char *name, const char *detail, uint64_t value) {
    if (!has_started || tc_session.shared == NULL)
        return;
    const struct tc_bytes parts[] = {
        tc_bytes_of(name, MARK_TEXT_BYTES), {"", 1}, tc_bytes_of(detail, MARK_TEXT_BYTES)};
    switch (mark) {
    case TC_MARK_BEGIN:
        tc_write_text(TC_NOTE_SCOPE_BEGIN, RETURN_ADDRESS(), CALLERS_STACK(), parts,
                      detail != NULL ? TC_COUNT(parts) : 1);
        break;
    case TC_MARK_END:
        tc_finish_note(tc_reserve(1), TC_NOTE_SCOPE_END, RETURN_ADDRESS(), CALLERS_STACK());
        break;
    case TC_MARK_INSTANT:
        tc_write_instant(0, CALLERS_STACK(), parts[0]);
        break;
    case TC_MARK_GRANULARITY:
        tc_session.shared->granularity_ns = value;
        break;
    }
}

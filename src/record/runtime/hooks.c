/* What the program calls: the hooks of -finstrument-functions, and trieconv/record.h. */
#include "record/runtime/mappings.h"

#include <trieconv/api.h>
#include <trieconv/record.h>

enum { MAX_REACH_WORDS = 32 };

/* The caller's stack pointer at the call. */
#define CALLERS_STACK() ((const uintptr_t *)__builtin_dwarf_cfa())

/* The stack pointer alone cannot tell a callee from a sibling with a larger frame. The function's
 * return address marks where its frame began, and looking for it needs no frame pointer. */
TC_INLINE uint16_t measure_reach(const uintptr_t *stack, uintptr_t return_address) {
    size_t words = 0;
    while (words < MAX_REACH_WORDS && stack[words] != return_address)
        words++;
    return (uint16_t)(words * sizeof *stack);
}

// NOLINTBEGIN(bugprone-reserved-identifier): compilers chose the names
TC_API void __cyg_profile_func_enter(void *function, void *caller);
TC_API void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller) {
    const uintptr_t address = (uintptr_t)function;
    if (TC_UNLIKELY(!tc_is_reported(address)) && !tc_report_mapping(address))
        return;
    const uintptr_t *stack = CALLERS_STACK();
    tc_write_note(TC_NOTE_ENTER, address,
                  (struct tc_place){.stack = (uintptr_t)stack,
                                    .caller = (uint32_t)(uintptr_t)caller,
                                    .site = (uint16_t)(uintptr_t)__builtin_return_address(0),
                                    .reach = measure_reach(stack, (uintptr_t)caller)});
}

void __cyg_profile_func_exit(void *function, void *caller) {
    const uintptr_t address = (uintptr_t)function;
    if (TC_UNLIKELY(!tc_is_reported(address)) && !tc_report_mapping(address))
        return;
    tc_write_note(__builtin_return_address(0) == caller ? TC_NOTE_TAIL_EXIT : TC_NOTE_EXIT, address,
                  (struct tc_place){.stack = (uintptr_t)CALLERS_STACK()});
}
// NOLINTEND(bugprone-reserved-identifier)

static size_t copy_text(char *to, const char *text) {
    if (text == NULL)
        return 0;
    const size_t size = strnlen(text, TC_MARK_TEXT_BYTES);
    memcpy(to, text, size);
    return size;
}

static void write_mark(enum tc_note_kind kind, const char *name, const char *detail,
                       struct tc_place place) {
    char text[2 * TC_MARK_TEXT_BYTES + 1];
    size_t size = copy_text(text, name);
    if (detail != NULL) {
        text[size++] = '\0';
        size += copy_text(text + size, detail);
    }
    tc_write_text(kind, text, size, place);
}

TC_API tc_mark_fn tc_recorder_mark;

void tc_recorder_mark(enum tc_mark mark, const char *name, const char *detail, uint64_t value) {
    if (!tc_writer_open())
        return;
    const struct tc_place place = {.stack = (uintptr_t)CALLERS_STACK()};
    switch (mark) {
    case TC_MARK_BEGIN:
        write_mark(TC_NOTE_BEGIN, name, detail, place);
        break;
    case TC_MARK_END:
        tc_write_note(TC_NOTE_END, 0, place);
        break;
    case TC_MARK_INSTANT:
        write_mark(TC_NOTE_INSTANT, name, NULL, place);
        break;
    case TC_MARK_GRANULARITY:
        tc_attach()->granularity_ns = value;
        break;
    }
}

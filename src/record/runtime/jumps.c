/* Notes where and when an exception or a longjmp lands, which ends the frames below. */
#undef _FORTIFY_SOURCE /* it would rename the functions that are defined here */

#include "record/runtime/next.h"
#include "record/runtime/writer.h"

#include <setjmp.h>
#include <trieconv/api.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

static void note_landing(enum tc_note_kind kind, uint64_t stack) {
    if (tc_writer_is_open())
        tc_finish_note(tc_reserve(1), kind, 0, stack);
}

struct _Unwind_Context;
TC_API void _Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address);
uintptr_t _Unwind_GetCFA(struct _Unwind_Context *context);

/* The personality routine of every language calls this to enter a handler or a cleanup. The
 * context's CFA is that of the callee that has just been left. */
void _Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address) {
    TC_NEXT(_Unwind_SetIP)(context, address);
    if (tc_writer_is_open())
        note_landing(TC_NOTE_UNWOUND, TC_NEXT(_Unwind_GetCFA)(context));
}

#if defined(__x86_64__) || defined(__aarch64__)

/* glibc saves the stack pointer exclusive-ored with a secret, and on x86-64 rotated. */
static uint64_t hidden_stack(const jmp_buf buffer) {
#if defined(__x86_64__)
    const uint64_t saved = (uint64_t)buffer->__jmpbuf[6];
    return saved >> 17 | saved << 47;
#else
    return buffer->__jmpbuf[13];
#endif
}

__attribute__((noinline)) static uint64_t callers_stack(void) {
    __asm__ volatile(""); /* or the compiler might take the result for a constant */
    return (uintptr_t)__builtin_dwarf_cfa();
}

/* A buffer whose stack pointer we know gives the secret. */
static uint64_t find_secret(void) {
    jmp_buf known;
    _setjmp(known);
    return hidden_stack(known) ^ callers_stack();
}

static void note_jump(const jmp_buf buffer) {
    static _Atomic uint64_t secret;
    if (!tc_writer_is_open())
        return;
    if (secret == 0)
        secret = find_secret();
    note_landing(TC_NOTE_JUMPED, hidden_stack(buffer) ^ secret);
}

#define WATCH_JUMP(name)                                                                           \
    TC_API void name(jmp_buf buffer, int value) {                                                  \
        note_jump(buffer);                                                                         \
        TC_NEXT(name)(buffer, value);                                                              \
        __builtin_unreachable();                                                                   \
    }

TC_API _Noreturn void __longjmp_chk(jmp_buf buffer, int value);

WATCH_JUMP(longjmp)
WATCH_JUMP(_longjmp)
WATCH_JUMP(siglongjmp)
WATCH_JUMP(__longjmp_chk)

#endif

// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

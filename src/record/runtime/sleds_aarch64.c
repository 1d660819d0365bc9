/* Sleds on aarch64. Those of entries and exits have eight instructions, a branch and nops, which is
 * room for a call at any distance:
 *
 *     stp x16, x30, [sp, #-16]!; ldr x16, 1f; blr x16; ldp x16, x30, [sp], #16; b 2f; 1: .quad; 2:
 *
 * The island has the same with a return, for events and the loader. */
#include "record/runtime/sleds.h"

#if defined(__aarch64__)

#include "record/runtime/loader.h"

#include <sys/auxv.h>

enum { SLED_WORDS = 8, LOADER = TC_SLED_KINDS };

static const uint32_t push_pair = 0xa9bf7bf0, nop = 0xd503201f, return_to_link = 0xd65f03c0,
                      branch = 0x14000000, branch_and_link = 0x94000000, offset_bits = 0x3ffffff;

const uint64_t tc_call_reach = 1 << 27;

/* A trampoline keeps the flags and all that a call may change, and calls a function with the place
 * of x0 and on, and the sled's address. For an unwinder it returns to the sled through x16, since
 * x30 must be the function's own. */
__asm__(
    ".macro pairs operation\n"
    "    .irp pair, \"x0, x1, [sp]\", \"x2, x3, [sp, 16]\", \"x4, x5, [sp, 32]\", "
    "\"x6, x7, [sp, 48]\", \"x8, x9, [sp, 64]\", \"x10, x11, [sp, 80]\", "
    "\"x12, x13, [sp, 96]\", \"x14, x15, [sp, 112]\", \"x17, x18, [sp, 128]\"\n"
    "    \\operation \\pair\n"
    "    .endr\n"
    ".endm\n"
    ".macro trampoline name, function\n"
    "    .pushsection .text; .balign 4; .globl \\name; .hidden \\name; .type \\name, %function\n"
    "\\name:\n"
    "    .cfi_startproc; .cfi_return_column 16; .cfi_register 16, 30\n"
    "    .cfi_def_cfa_offset 16; .cfi_offset 30, -8\n"
    "    hint 34\n" /* bti c */
    "    sub sp, sp, 160; .cfi_adjust_cfa_offset 160\n"
    "    mrs x16, nzcv; stp x16, x30, [sp, 144]; .cfi_rel_offset 16, 152\n"
    "    pairs stp\n"
    "    mov x0, sp; mov x1, x30; bl \\function\n"
    "    pairs ldp\n"
    "    ldp x16, x30, [sp, 144]; msr nzcv, x16; .cfi_register 16, 30\n"
    "    add sp, sp, 160; .cfi_adjust_cfa_offset -160\n"
    "    ret\n"
    "    .cfi_endproc; .size \\name, . - \\name; .popsection\n"
    ".endm\n"
    "trampoline tc_enter_trampoline, on_enter\n"
    "trampoline tc_exit_trampoline, on_plain_exit\n"
    "trampoline tc_tail_exit_trampoline, on_tail_exit\n"
    "trampoline tc_argument_trampoline, on_argument\n"
    "trampoline tc_custom_trampoline, on_custom_event\n"
    "trampoline tc_typed_trampoline, on_typed_event\n"
    "trampoline tc_loader_trampoline, tc_loader_changed\n");

/* A system call clears SVE's predicates, and its vectors past 128 bits. These are the ones that the
 * calling convention can have live at a sled. */
__asm__(".macro scalable operation\n"
        "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23\n"
        "    \\operation z\\n, [sp, 2 + \\n, mul vl]\n"
        "    .endr\n"
        "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "    \\operation p\\n, [sp, \\n, mul vl]\n"
        "    .endr\n"
        ".endm\n"
        "    .pushsection .text; .balign 4; .arch_extension sve\n"
        "    .globl tc_call_keeping_sve; .hidden tc_call_keeping_sve\n"
        "    .type tc_call_keeping_sve, %function\n"
        "tc_call_keeping_sve:\n"
        "    .cfi_startproc\n"
        "    stp x29, x30, [sp, -16]!; mov x29, sp\n"
        "    .cfi_def_cfa 29, 16; .cfi_offset 29, -16; .cfi_offset 30, -8\n"
        "    addvl sp, sp, -26\n"
        "    scalable str\n"
        "    blr x0\n"
        "    scalable ldr\n"
        "    mov sp, x29; ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa 31, 0; .cfi_restore 29; .cfi_restore 30\n"
        "    ret\n"
        "    .cfi_endproc; .popsection\n");

typedef void trampoline_fn(void);
TC_HIDDEN trampoline_fn tc_enter_trampoline, tc_exit_trampoline, tc_tail_exit_trampoline,
    tc_argument_trampoline, tc_custom_trampoline, tc_typed_trampoline, tc_loader_trampoline;
TC_HIDDEN void tc_call_keeping_sve(trampoline_fn *function);

static bool has_sve; /* known once there is an island, as there is before any sled runs */

void tc_make_room_keeping_registers(void) {
    if (has_sve)
        tc_call_keeping_sve(tc_writer_make_room);
    else
        tc_writer_make_room();
}

/* Above the trampoline's 20 words and the sled's 2. */
static uint64_t stack_at_sled(const uint64_t *saved) {
    return (uintptr_t)(saved + 22);
}

__attribute__((used)) static void on_enter(const uint64_t *saved, uint64_t sled) {
    tc_finish_note(tc_reserve(1), TC_NOTE_SLED_ENTER, sled, stack_at_sled(saved));
}

__attribute__((used)) static void on_plain_exit(const uint64_t *saved, uint64_t sled) {
    tc_finish_note(tc_reserve(1), TC_NOTE_SLED_EXIT, sled, stack_at_sled(saved));
}

__attribute__((used)) static void on_tail_exit(const uint64_t *saved, uint64_t sled) {
    tc_finish_note(tc_reserve(1), TC_NOTE_SLED_TAIL_EXIT, sled, stack_at_sled(saved));
}

__attribute__((used)) static void on_argument(const uint64_t *saved, uint64_t sled) {
    tc_sled_argument(sled, stack_at_sled(saved), saved[0]);
}

__attribute__((used)) static void on_custom_event(const uint64_t *saved) {
    tc_sled_event((uintptr_t)saved, UINT64_MAX, saved[0], saved[1]);
}

__attribute__((used)) static void on_typed_event(const uint64_t *saved) {
    tc_sled_event((uintptr_t)saved, (uint16_t)saved[0], saved[1], saved[2]);
}

static void store_head(void *code, uint32_t head) {
    atomic_store_explicit((_Atomic uint32_t *)code, head, memory_order_release);
}

/* `target` is a kind of sled, or LOADER. `last` is the instruction that leaves the code. */
static void write_call(uint32_t *code, unsigned target, uint32_t last) {
    trampoline_fn *const trampolines[] = {[TC_SLED_ENTER] = tc_enter_trampoline,
                                          [TC_SLED_EXIT] = tc_exit_trampoline,
                                          [TC_SLED_TAIL_EXIT] = tc_tail_exit_trampoline,
                                          [TC_SLED_ENTER_WITH_ARGUMENTS] = tc_argument_trampoline,
                                          [TC_SLED_CUSTOM_EVENT] = tc_custom_trampoline,
                                          [TC_SLED_TYPED_EVENT] = tc_typed_trampoline,
                                          [LOADER] = tc_loader_trampoline};
    const uint64_t address = (uintptr_t)trampolines[target];
    code[1] = 0x58000090; /* ldr x16, +16 */
    code[2] = 0xd63f0200; /* blr x16 */
    code[3] = 0xa8c17bf0; /* ldp x16, x30, [sp], #16 */
    code[4] = last;
    code[5] = (uint32_t)address;
    code[6] = (uint32_t)(address >> 32);
    store_head(code, push_pair);
}

static uint32_t offset_to(const uint32_t *from, const void *island, unsigned target) {
    const uintptr_t stub = (uintptr_t)island + target * SLED_WORDS * sizeof *from;
    return (uint32_t)((stub - (uintptr_t)from) / sizeof *from) & offset_bits;
}

void tc_fill_island(void *island) {
    has_sve = (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
    for (unsigned target = TC_SLED_CUSTOM_EVENT; target <= LOADER; target++)
        write_call((uint32_t *)island + target * SLED_WORDS, target, return_to_link);
}

bool tc_patch_empty_function(void *function, const void *island) {
    uint32_t *code = function;
    code += code[0] == 0xd503245f; /* bti c */
    if (code[0] != return_to_link)
        return false;
    store_head(code, branch | offset_to(code, island, LOADER));
    return true;
}

/* An event's sled saves x0 and on, moves its operands there, and calls. A move can read a register
 * that an earlier one has overwritten; it then loads the saved one instead. */
static bool patch_event(uint32_t *code, enum tc_sled_kind kind, const void *island) {
    const uint32_t count = kind == TC_SLED_TYPED_EVENT ? 3 : 2;
    uint32_t *moves = code + count;
    if (code[0] != (branch | 3 * count) || (moves[count] & ~offset_bits) != branch_and_link)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t source = moves[i] >> 16 & 31;
        if (moves[i] == (0xaa0003e0 | source << 16 | i) && source < i)
            moves[i] = 0xf94003e0 | source << 10 | i;
    }
    moves[count] = branch_and_link | offset_to(&moves[count], island, kind);
    store_head(code, nop);
    return true;
}

/* `b` or `br`. clang 14 lists the sled before one as a plain exit. */
static bool is_jump(uint32_t word) {
    return (word & ~offset_bits) == branch || (word & 0xfefff000) == 0xd61f0000;
}

bool tc_patch_sled(void *sled, enum tc_sled_kind kind, const void *island) {
    uint32_t *code = sled;
    if (code[0] == push_pair || code[0] == nop)
        return true; /* a linker that folds equal functions lists their sleds more than once */
    if (kind >= TC_SLED_CUSTOM_EVENT)
        return patch_event(code, kind, island);
    if (code[0] != (branch | SLED_WORDS))
        return false;
    const bool is_tail = kind == TC_SLED_EXIT && is_jump(code[SLED_WORDS]);
    write_call(code, is_tail ? TC_SLED_TAIL_EXIT : kind, branch | (SLED_WORDS - 4));
    return true;
}

#endif

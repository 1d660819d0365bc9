/* Sleds on x86-64. Those of entries and exits have 11 bytes:
 *
 *     entry, tail exit     jmp +9; nop...     becomes     call *island; nop...
 *     exit                 ret; nop...                    call *island; ret
 *
 * The island is a table of addresses, so an unwinder never meets code that it does not know.
 * The stack is as the function's caller left it, so the return address tells the sled, and its
 * place the frame. */
#include "record/runtime/sleds.h"

#if defined(__x86_64__)

#include "record/runtime/loader.h"

enum target {
    ENTER,
    EXIT,
    TAIL_EXIT,
    ARGUMENT,
    BRANCH,
    CUSTOM_EVENT,
    TYPED_EVENT,
    LOADER,
    TARGETS
};

enum {
    SLED_BYTES = 11,
    CALL_BYTES = 5,
    CALL_THROUGH_BYTES = 6,
    CALL_THROUGH = 0x15ff,
    JUMP_SHORT = 0xeb,
    JUMP_IF_SHORT = 0x70,
    JUMP_IF_NEAR = 0x80, /* after 0x0f */
    CALL = 0xe8,
    RETURN = 0xc3,
    PUSH = 0x50,
    NOP = 0x90,
    RSP = 4,
};

const uint64_t tc_call_reach = UINT64_C(1) << 31;

/* The three trampolines of nearly all events save only the registers that they use. */
#define FAST_TRAMPOLINE(name, kind)                                                                \
    TC_KEEPS_REGISTERS static void name(void) {                                                    \
        tc_finish_note(tc_reserve(1), (kind), (uintptr_t)__builtin_return_address(0),              \
                       (uintptr_t)__builtin_dwarf_cfa() + sizeof(void *));                         \
    }

FAST_TRAMPOLINE(enter, TC_NOTE_SLED_ENTER)
FAST_TRAMPOLINE(leave, TC_NOTE_SLED_EXIT)
FAST_TRAMPOLINE(leave_by_tail, TC_NOTE_SLED_TAIL_EXIT)

/* The others keep the flags and all that a call may change, and call a function with rdi and the
 * place of their return address. They then drop what the sled has pushed. */
__asm__(".macro trampoline name, function, dropped\n"
        "    .pushsection .text; .globl \\name; .hidden \\name; .type \\name, @function\n"
        "\\name:\n"
        "    .cfi_startproc; .cfi_def_cfa_offset 8 + \\dropped; .cfi_offset 16, -8 - \\dropped\n"
        "    push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n"
        "    mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "    pushfq\n"
        "    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push %\\register; .endr\n"
        "    and $-16, %rsp\n"
        "    lea 8(%rbp), %rsi\n"
        "    call \\function\n"
        "    lea -80(%rbp), %rsp\n"
        "    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax; pop %\\register; .endr\n"
        "    popfq\n"
        "    pop %rbp; .cfi_def_cfa %rsp, 8 + \\dropped; .cfi_restore %rbp\n"
        "    ret $\\dropped\n"
        "    .cfi_endproc; .size \\name, . - \\name; .popsection\n"
        ".endm\n"
        "trampoline tc_make_room_keeping_registers, tc_writer_make_room, 0\n"
        "trampoline tc_loader_trampoline, tc_loader_changed, 0\n"
        "trampoline tc_argument_trampoline, on_argument, 0\n"
        "trampoline tc_branch_trampoline, on_branch, 0\n"
        "trampoline tc_custom_trampoline, on_custom_event, 144\n"
        "trampoline tc_typed_trampoline, on_typed_event, 152\n");

typedef void trampoline_fn(void);
TC_HIDDEN trampoline_fn tc_loader_trampoline, tc_argument_trampoline, tc_branch_trampoline,
    tc_custom_trampoline, tc_typed_trampoline;

__attribute__((used)) static void on_argument(uint64_t rdi, const uint64_t *stack) {
    tc_sled_argument(stack[0], (uintptr_t)(stack + 2), rdi);
}

__attribute__((used)) static void on_branch(uint64_t rdi, const uint64_t *stack) {
    (void)rdi;
    tc_finish_note(tc_reserve(1), TC_NOTE_SLED_TAIL_EXIT, stack[0], (uintptr_t)(stack + 2));
}

__attribute__((used)) static void on_custom_event(uint64_t rdi, const uint64_t *stack) {
    (void)rdi;
    tc_sled_event((uintptr_t)stack, UINT64_MAX, stack[2], stack[1]);
}

__attribute__((used)) static void on_typed_event(uint64_t rdi, const uint64_t *stack) {
    (void)rdi;
    tc_sled_event((uintptr_t)stack, (uint16_t)stack[3], stack[2], stack[1]);
}

/* Instructions, put together before they are stored at `place`. */
struct code {
    uint8_t *place;
    size_t size;
    uint8_t bytes[24];
};

static void add(struct code *code, uint64_t bytes, size_t count) {
    for (; count > 0; count--, bytes >>= 8)
        code->bytes[code->size++] = (uint8_t)bytes;
}

static void add_call(struct code *code, const void *island, enum target target) {
    const uintptr_t next = (uintptr_t)code->place + code->size + CALL_THROUGH_BYTES;
    add(code, CALL_THROUGH, 2);
    add(code, (uintptr_t)island + (uintptr_t)target * sizeof(uintptr_t) - next, 4);
}

static void store(const struct code *code) {
    for (size_t i = 2; i < code->size; i++)
        code->place[i] = code->bytes[i];
    atomic_store_explicit((_Atomic uint16_t *)code->place,
                          (uint16_t)(code->bytes[0] | code->bytes[1] << 8), memory_order_release);
}

void tc_fill_island(void *island) {
    const uintptr_t trampolines[TARGETS] = {[ENTER] = (uintptr_t)enter,
                                            [EXIT] = (uintptr_t)leave,
                                            [TAIL_EXIT] = (uintptr_t)leave_by_tail,
                                            [ARGUMENT] = (uintptr_t)tc_argument_trampoline,
                                            [BRANCH] = (uintptr_t)tc_branch_trampoline,
                                            [CUSTOM_EVENT] = (uintptr_t)tc_custom_trampoline,
                                            [TYPED_EVENT] = (uintptr_t)tc_typed_trampoline,
                                            [LOADER] = (uintptr_t)tc_loader_trampoline};
    for (size_t i = 0; i < TARGETS; i++)
        ((uintptr_t *)island)[i] = trampolines[i];
}

static bool is_padding(const uint8_t *bytes) {
    return bytes[0] == 0x66 || bytes[0] == 0x2e || bytes[0] == NOP || bytes[0] == 0xcc ||
           (bytes[0] == 0x0f && bytes[1] == 0x1f);
}

static bool patch_return(uint8_t *sled, const void *island, enum target target) {
    if (sled[0] != RETURN || !is_padding(sled + 1))
        return false;
    struct code code = {.place = sled};
    add_call(&code, island, target);
    add(&code, RETURN, 1);
    store(&code);
    return true;
}

bool tc_patch_empty_function(void *function, const void *island) {
    uint8_t *bytes = function;
    const bool has_endbr = bytes[0] == 0xf3 && bytes[1] == 0x0f && bytes[2] == 0x1e;
    return (uintptr_t)function % 16 == 0 &&
           patch_return(bytes + (has_endbr ? 4 : 0), island, LOADER);
}

/* The condition of the jump at `bytes`, or -1 if there is none. */
static int condition_of(const uint8_t *bytes) {
    if ((bytes[0] & 0xf0) == JUMP_IF_SHORT)
        return bytes[0] & 0xf;
    return bytes[0] == 0x0f && (bytes[1] & 0xf0) == JUMP_IF_NEAR ? bytes[1] & 0xf : -1;
}

/* clang 14 puts a tail sled before a conditional jump, where the function may yet stay. */
static bool patch_jump(uint8_t *sled, const void *island, enum target target) {
    if (sled[0] != JUMP_SHORT || sled[1] != SLED_BYTES - 2)
        return false;
    const int condition = target == TAIL_EXIT ? condition_of(sled + SLED_BYTES) : -1;
    struct code code = {.place = sled};
    if (condition >= 0) {
        add(&code, JUMP_IF_SHORT | ((unsigned)condition ^ 1) | (SLED_BYTES - 2) << 8, 2);
        add_call(&code, island, BRANCH);
        add(&code, 0x001f0f, 3); /* nop */
    } else {
        add_call(&code, island, target);
        add(&code, 0x0000441f0f, 5); /* nop */
    }
    store(&code);
    return true;
}

/* An event's sled has four bytes for each operand, to push rdi, rsi or rdx and move the operand
 * there. This finds the registers that the operands are in. */
static bool find_operands(const uint8_t *at, size_t count, uint8_t registers[3]) {
    static const uint8_t arguments[] = {7, 6, 2};
    for (size_t i = 0; i < count; i++)
        registers[i] = arguments[i];
    for (const uint8_t *end = at + 4 * count; at < end;) {
        if ((at[0] & 0xf8) == PUSH) {
            at++;
        } else if (at[0] == 0x0f && at[1] == 0x1f) {
            at += 4;
        } else if ((at[0] & 0xfb) == 0x48 && at[1] == 0x89) { /* mov */
            for (size_t i = 0; i < count; i++)
                if ((at[2] & 7) == arguments[i])
                    registers[i] = (uint8_t)((at[0] & 4) << 1 | (at[2] >> 3 & 7));
            at += 3;
        } else {
            return false;
        }
    }
    return at[0] == CALL;
}

/* The compiler's own moves can overwrite an operand before it is read, and its pushes the red zone.
 * So the sled is written anew, to step over the red zone and push the operands as they are. */
static bool patch_event(uint8_t *sled, const void *island, enum target target) {
    const size_t count = target == TYPED_EVENT ? 3 : 2;
    const size_t size = 2 + 5 * count + CALL_BYTES;
    uint8_t registers[3];
    if (sled[0] != JUMP_SHORT || sled[1] != size - 2 || !find_operands(sled + 2, count, registers))
        return false;
    struct code code = {.place = sled};
    add(&code, 0x8024648d48, 5); /* lea -128(%rsp), %rsp */
    for (size_t i = 0; i < count; i++) {
        if (registers[i] == RSP)
            return false;
        add(&code, 0x41, registers[i] / 8);
        add(&code, PUSH | registers[i] % 8, 1);
    }
    add_call(&code, island, target);
    while (code.size < size)
        add(&code, NOP, 1);
    store(&code);
    return true;
}

/* A linker that folds equal functions lists their sleds more than once. */
static bool is_patched(const uint8_t *sled) {
    return sled[0] == (uint8_t)CALL_THROUGH ||
           (condition_of(sled) >= 0 && sled[2] == (uint8_t)CALL_THROUGH) ||
           (sled[0] == 0x48 && sled[1] == 0x8d);
}

bool tc_patch_sled(void *sled, enum tc_sled_kind kind, const void *island) {
    if (is_patched(sled))
        return true;
    switch (kind) {
    case TC_SLED_ENTER:
        return patch_jump(sled, island, ENTER);
    case TC_SLED_EXIT:
        return patch_return(sled, island, EXIT);
    case TC_SLED_TAIL_EXIT:
        return patch_jump(sled, island, TAIL_EXIT);
    case TC_SLED_ENTER_WITH_ARGUMENTS:
        return patch_jump(sled, island, ARGUMENT);
    default:
        return patch_event(sled, island, kind == TC_SLED_TYPED_EVENT ? TYPED_EVENT : CUSTOM_EVENT);
    }
}

#endif

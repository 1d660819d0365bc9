/* Calls a function with each kind of sled while every register holds a value of its own, and prints
 * a digest of what they hold afterwards. It must be the same recorded as not. Each function gets a
 * new thread and many calls, so that the recorder opens a stream and turns pages in its sleds. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

#define SLEDS __attribute__((xray_always_instrument, noinline))
#define NO_SLEDS __attribute__((xray_never_instrument, noinline))

struct registers {
    uint64_t general[32];
    uint8_t vectors[34][256]; /* with SVE, the last two rows hold the predicates */
} __attribute__((used)) before, after;

void (*callee)(void);

/* XRay's runtime has these, and is not linked. */
NO_SLEDS void __xray_CustomEvent(void) {
}

NO_SLEDS void __xray_TypedEvent(void) {
}

NO_SLEDS void untraced(void) {
    __asm__ volatile("");
}

SLEDS void plain(void) {
    __asm__ volatile("");
}

SLEDS void tail(void) {
    untraced();
}

__attribute__((xray_log_args(1))) SLEDS void argument(uint64_t first) {
    __asm__ volatile("" : : "r"(first));
}

#if defined(__x86_64__) || __clang_major__ >= 17
/* The operands are in each other's registers. */
SLEDS void events(size_t size, const char *data, size_t type) {
    __xray_customevent(data, size);
    __xray_typedevent(type, data, size);
}
#endif

void call_with_registers(int width);

#if defined(__x86_64__)
#define VECTORS(move)                                                                              \
    "cmpl $1, width(%rip); ja 2f; je 1f\n"                                                         \
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movdqu " move(                                 \
        "%xmm\\n") "; .endr; jmp 3f\n"                                                             \
                   "1: .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; vmovdqu " move(              \
                       "%ymm\\n") "; .endr; jmp 3f\n"                                              \
                                  "2: .irp n, "                                                    \
                                  "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23," \
                                  "24,25,26,27,28,29,30,31\n"                                      \
                                  "vmovdqu64 " move("%zmm\\n") "; .endr\n3:\n"
#define LOAD(register) "before + 256 + 256 * \\n(%rip), " register
#define STORE(register) register ", after + 256 + 256 * \\n(%rip)"
#define GENERAL "rdi, rsi, rdx, rax, rbx, rcx, rbp, r8, r9, r10, r11, r12, r13, r14, r15"
// clang-format off
__asm__(".lcomm width, 4\n.text\ncall_with_registers:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15, rax; push %\\r; .endr; mov %edi, width(%rip)\n"
        VECTORS(LOAD)
        ".set i, 0; .irp r, " GENERAL "; mov before + i(%rip), %\\r; .set i, i + 8; .endr\n"
        "call *callee(%rip)\n"
        ".set i, 0; .irp r, " GENERAL "; mov %\\r, after + i(%rip); .set i, i + 8; .endr\n"
        VECTORS(STORE)
        ".irp r, rax, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr; ret\n");
// clang-format on
#define WIDTH (!!__builtin_cpu_supports("avx") + !!__builtin_cpu_supports("avx512f"))
#else
#include <sys/auxv.h>
#define UP_TO_15 "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define UP_TO_29 UP_TO_15 ",16,17,18,19,20,21,22,23,24,25,26,27,28,29"
#define MOVE_ALL(move, symbol)                                                                     \
    "adrp x30, " symbol "; add x30, x30, :lo12:" symbol "\n"                                       \
    ".irp n, " UP_TO_29 "; " move " x\\n, [x30, 8 * \\n]; .endr\n"                                 \
    ".irp n, " UP_TO_29 ",30,31; add x30, x30, 256; " move " q\\n, [x30]; .endr\n"
#define MOVE_SCALABLE(move, symbol)                                                                \
    "ldr x30, [sp, 8]; cbz w30, 1f; adrp x30, " symbol "; add x30, x30, :lo12:" symbol "\n"        \
    ".irp n, " UP_TO_15 ",16,17,18,19,20,21,22,23; add x30, x30, 256; " move                       \
    " z\\n, [x30]; .endr\n"                                                                        \
    "add x30, x30, 256 * 9; .irp n, " UP_TO_15 "; " move " p\\n, [x30, \\n, mul vl]; .endr\n1:\n"
#define KEPT(move)                                                                                 \
    ".irp n, 19,20,21,22,23,24,25,26,27,28,29,30; " move " x\\n, [sp, 8 * \\n]; .endr\n"           \
    ".irp n, 8,9,10,11,12,13,14,15; " move " d\\n, [sp, 8 * \\n]; .endr\n"
// clang-format off
__asm__(".text\n.arch_extension sve\ncall_with_registers:\n"
        "sub sp, sp, 256; str x0, [sp, 8]\n" KEPT("str")
        MOVE_ALL("ldr", "before") MOVE_SCALABLE("ldr", "before")
        "adrp x30, callee; ldr x30, [x30, :lo12:callee]; blr x30\n"
        MOVE_ALL("str", "after") MOVE_SCALABLE("str", "after")
        KEPT("ldr") "add sp, sp, 256; ret\n");
// clang-format on
#define WIDTH ((getauxval(AT_HWCAP) & HWCAP_SVE) != 0)
#endif

NO_SLEDS static void *digest(void *name) {
    uint64_t sum = 0;
    for (int call = 0; call < 5000; call++) {
        call_with_registers(WIDTH);
        for (size_t i = 0; i < sizeof after / sizeof sum; i++)
            sum = (sum ^ sum >> 29) * 31 + ((const uint64_t *)&after)[i];
    }
    printf("%s %lx\n", (const char *)name, sum);
    return NULL;
}

NO_SLEDS static void check(const char *name, void (*function)(void)) {
    pthread_t thread;
    callee = function;
    pthread_create(&thread, NULL, digest, (void *)name);
    pthread_join(thread, NULL);
}

NO_SLEDS int main(void) {
    for (size_t i = 0; i < sizeof before; i++)
        ((uint8_t *)&before)[i] = (uint8_t)(i * 7 + i / 251 + 1);
    before.general[0] = 5;
    before.general[1] = (uintptr_t) "hello";
    before.general[2] = 9;
    check("plain", plain);
    check("tail", tail);
    check("argument", (void (*)(void))argument);
#if defined(__x86_64__) || __clang_major__ >= 17
    check("events", (void (*)(void))events);
#endif
}

/* The few things that the recorder needs of the processor, apart from sleds. None calls the C
 * library on a machine that has sleds: see runtime/writer.h. */
#ifndef TC_RECORD_PROTOCOL_MACHINE_H
#define TC_RECORD_PROTOCOL_MACHINE_H

#include "base/common.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A system call. It returns a negated errno on failure, and leaves errno alone. */
#define TC_SYSCALL(...) TC_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define TC_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                           \
    tc_syscall((number), (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline bool tc_syscall_failed(long result) {
    return result < 0 && result > -4096;
}

static inline void *tc_pointer(uint64_t address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t tc_now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#if defined(__x86_64__)

TC_INLINE uint64_t tc_ticks(void) {
    return __builtin_ia32_rdtsc();
}

/* Atomic for the thread's own signal handlers, which takes one instruction and no bus lock. */
TC_INLINE uint64_t tc_fetch_add_in_thread(_Atomic uint64_t *sum, uint64_t value) {
    __asm__ volatile("xaddq %0, %1" : "+r"(value), "+m"(*sum) : : "memory", "cc");
    return value;
}

static inline long tc_syscall(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#else

TC_INLINE uint64_t tc_fetch_add_in_thread(_Atomic uint64_t *sum, uint64_t value) {
    return atomic_fetch_add_explicit(sum, value, memory_order_relaxed);
}

#if defined(__aarch64__)

TC_INLINE uint64_t tc_ticks(void) {
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline long tc_syscall(long number, long a, long b, long c, long d, long e, long f) {
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

#else

TC_INLINE uint64_t tc_ticks(void) {
    return tc_now_ns(CLOCK_MONOTONIC);
}

static inline long tc_syscall(long number, long a, long b, long c, long d, long e, long f) {
    const int saved_errno = errno;
    long result = syscall(number, a, b, c, d, e, f);
    result = result == -1 ? -errno : result;
    errno = saved_errno;
    return result;
}

#endif
#endif

#endif

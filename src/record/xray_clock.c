#include "record/xray_clock.h"

#include <time.h>

enum { ATTEMPTS = 8 };

static uint64_t read_counter(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * TC_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* The quickest attempt is the one least likely to have been interrupted. */
struct tc_xray_moment tc_xray_now(void) {
    struct tc_xray_moment best = {0};
    uint64_t quickest = UINT64_MAX;
    for (int i = 0; i < ATTEMPTS; i++) {
        const uint64_t before = read_counter();
        const uint64_t monotonic_ns = read_clock(CLOCK_MONOTONIC);
        const uint64_t unix_ns = read_clock(CLOCK_REALTIME);
        const uint64_t taken = read_counter() - before;
        if (taken < quickest) {
            quickest = taken;
            best = (struct tc_xray_moment){before + taken / 2, monotonic_ns, unix_ns};
        }
    }
    return best;
}

struct tc_packed_clock tc_xray_measure_counter(struct tc_xray_moment start) {
    const struct tc_xray_moment end = tc_xray_now();
    if (end.ticks <= start.ticks || end.monotonic_ns <= start.monotonic_ns)
        return (struct tc_packed_clock){0};
    const tc_uint128 ticks = end.ticks - start.ticks;
    return (struct tc_packed_clock){
        .hz = (uint64_t)(ticks * TC_NS_PER_SECOND / (end.monotonic_ns - start.monotonic_ns)),
        .sync_ticks = start.ticks,
        .sync_unix_ns = start.unix_ns};
}

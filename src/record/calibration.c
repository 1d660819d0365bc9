#include "record/calibration.h"

#include "record/protocol/machine.h"

enum { ATTEMPTS = 8, LEAST_SPAN_NS = 1000000 };

/* Reads the clock between two readings of the counter, and keeps the least disturbed attempt. */
static struct tc_moment take_moment(clockid_t clock) {
    struct tc_moment best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const uint64_t before = tc_ticks();
        const uint64_t ns = tc_now_ns(clock);
        const uint64_t width = tc_ticks() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct tc_moment){before + width / 2, ns};
        }
    }
    return best;
}

struct tc_calibration tc_calibration_start(void) {
    return (struct tc_calibration){take_moment(CLOCK_MONOTONIC), take_moment(CLOCK_REALTIME)};
}

struct tc_timer tc_calibration_read(const struct tc_calibration *calibration) {
    const struct tc_moment start = calibration->steady;
    while (tc_now_ns(CLOCK_MONOTONIC) - start.ns < LEAST_SPAN_NS)
        nanosleep(&(struct timespec){.tv_nsec = LEAST_SPAN_NS / 4}, NULL);
    const struct tc_moment now = take_moment(CLOCK_MONOTONIC);
    return (struct tc_timer){
        .hz = (uint64_t)((tc_uint128)(now.ticks - start.ticks) * 1000000000 / (now.ns - start.ns)),
        .sync_ticks = calibration->wall.ticks,
        .sync_unix_ns = calibration->wall.ns,
        .is_constant = true,
        .is_nonstop = true};
}

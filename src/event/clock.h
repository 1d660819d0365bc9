/* From one log's ticks to nanoseconds on the trace's time axis. */
#ifndef TC_EVENT_CLOCK_H
#define TC_EVENT_CLOCK_H

#include "base/common.h"

#define TC_NS_PER_SECOND UINT64_C(1000000000)
/* April 2262, the kernel's own limit. s390x declares 1 GHz for a counter that is far past it. */
#define TC_LATEST_REAL_TIME_NS ((uint64_t)INT64_MAX)

/* What a log says of the counter that its times come from. Each number is 0 if unknown. */
struct tc_timer {
    uint64_t hz, measured_hz;          /* as stated, and as the log's own wall times show */
    uint64_t sync_ticks, sync_unix_ns; /* one moment on both clocks */
    bool is_constant, is_nonstop;      /* its rate; its running while the processor sleeps */
};

enum tc_clock_source {
    TC_CLOCK_UNKNOWN, /* no frequency: a tick stands for a nanosecond */
    TC_CLOCK_REAL_TIME,
    TC_CLOCK_HEADER,
    TC_CLOCK_MEASURED,
    TC_CLOCK_GIVEN,
};

struct tc_clock {
    enum tc_clock_source source;
    uint64_t hz;
    uint64_t origin_ticks, origin_ns; /* the log's earliest event */
    uint64_t origin_unix_ns;          /* 0 if unknown */
    uint64_t last_ticks;              /* the latest that converts without overflow */
    uint64_t whole, fraction;         /* nanoseconds a tick, in 64.64 fixed point */
};

/* `given_hz` is the user's, or 0. The origin is put at 0 ns. */
struct tc_clock tc_clock_choose(const struct tc_timer *timer, uint64_t given_hz,
                                uint64_t origin_ticks);
/* Moves the origin to its distance from the earliest event of all logs. False if that is too far.
 */
bool tc_clock_align(struct tc_clock *clock, const struct tc_clock *earliest, bool by_real_time);

/* Monotone and within 1 ns of exact, from `origin_ticks` to `last_ticks`. */
TC_INLINE uint64_t tc_clock_ns(const struct tc_clock *clock, uint64_t ticks) {
    const uint64_t elapsed = ticks - clock->origin_ticks;
    return clock->origin_ns + elapsed * clock->whole +
           (uint64_t)((tc_uint128)elapsed * clock->fraction >> 64);
}

#endif

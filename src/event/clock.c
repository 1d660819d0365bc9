#include "event/clock.h"

#include "base/bounds.h"

/* September 2001. A counter at 1 GHz would take 31 years to get here. */
#define EARLIEST_REAL_TIME_NS (TC_NS_PER_SECOND * TC_NS_PER_SECOND)

static void place_origin(struct tc_clock *clock, uint64_t ticks, uint64_t ns) {
    const tc_uint128 scale = (tc_uint128)clock->whole << 64 | clock->fraction;
    const tc_uint128 last = ticks + ((tc_uint128)(TC_MAX_TIME_NS - ns) << 64) / scale;
    clock->origin_ticks = ticks;
    clock->origin_ns = ns;
    clock->last_ticks = last > UINT64_MAX ? UINT64_MAX : (uint64_t)last;
}

static struct tc_clock clock_at(enum tc_clock_source source, uint64_t hz, uint64_t origin_ticks) {
    /* Rounded up, so that a whole number of nanoseconds is never missed from below. */
    const tc_uint128 scale = (((tc_uint128)TC_NS_PER_SECOND << 64) + hz - 1) / hz;
    struct tc_clock clock = {
        .source = source, .hz = hz, .whole = (uint64_t)(scale >> 64), .fraction = (uint64_t)scale};
    place_origin(&clock, origin_ticks, 0);
    clock.origin_unix_ns = source == TC_CLOCK_REAL_TIME ? origin_ticks : 0;
    return clock;
}

static struct tc_clock choose_frequency(uint64_t header_hz, uint64_t measured_hz, uint64_t given_hz,
                                        uint64_t origin_ticks) {
    if (header_hz == TC_NS_PER_SECOND && origin_ticks >= EARLIEST_REAL_TIME_NS &&
        origin_ticks <= TC_LATEST_REAL_TIME_NS)
        return clock_at(TC_CLOCK_REAL_TIME, header_hz, origin_ticks);
    if (given_hz != 0)
        return clock_at(TC_CLOCK_GIVEN, given_hz, origin_ticks);
    const uint64_t disagreement = tc_max(header_hz, measured_hz) - tc_min(header_hz, measured_hz);
    if (measured_hz != 0 && disagreement > header_hz / 100)
        return clock_at(TC_CLOCK_MEASURED, measured_hz, origin_ticks);
    if (header_hz != 0)
        return clock_at(TC_CLOCK_HEADER, header_hz, origin_ticks);
    return clock_at(TC_CLOCK_UNKNOWN, TC_NS_PER_SECOND, origin_ticks);
}

struct tc_clock tc_clock_choose(const struct tc_timer *timer, uint64_t given_hz,
                                uint64_t origin_ticks) {
    struct tc_clock clock = choose_frequency(timer->hz, timer->measured_hz, given_hz, origin_ticks);
    if (timer->sync_unix_ns == 0 || clock.source == TC_CLOCK_UNKNOWN)
        return clock;
    const uint64_t ticks = timer->sync_ticks;
    const uint64_t apart = tc_max(ticks, origin_ticks) - tc_min(ticks, origin_ticks);
    const uint64_t ns = (uint64_t)((tc_uint128)apart * TC_NS_PER_SECOND / clock.hz);
    clock.origin_unix_ns =
        ticks < origin_ticks ? timer->sync_unix_ns + ns : timer->sync_unix_ns - ns;
    return clock;
}

bool tc_clock_align(struct tc_clock *clock, const struct tc_clock *earliest, bool by_real_time) {
    const uint64_t origin_ticks = clock->origin_ticks;
    const uint64_t earliest_ticks = earliest->origin_ticks;
    if (by_real_time) {
        const uint64_t ns = clock->origin_unix_ns - earliest->origin_unix_ns;
        place_origin(clock, origin_ticks, tc_min(ns, TC_MAX_TIME_NS));
        return ns < TC_MAX_TIME_NS;
    }
    place_origin(clock, earliest_ticks, 0);
    if (origin_ticks > clock->last_ticks)
        return false;
    place_origin(clock, origin_ticks, tc_clock_ns(clock, origin_ticks));
    return true;
}

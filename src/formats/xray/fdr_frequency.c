/* The wall clock stands still through a suspend, while the counter runs on or starts over. So the
 * log is cut into intervals, and those that stray from the median rate are left out:
 *
 *     wall       1 s      1 s       1 s
 *     ticks      3e9      1803e9    3e9       3 GHz, not 603
 */
#include "formats/xray/fdr_frequency.h"

enum {
    US_PER_SECOND = 1000000,
    LEAST_INTERVAL_US = 1000, /* wall times are in whole microseconds */
    LEAST_MEASURED_US = 100000,
    /* A thread may be preempted between its readings of the two clocks. */
    SLACK_US = 50000,
};

struct interval {
    uint64_t us, ticks;
};

struct intervals {
    TC_VECTOR(struct interval) list;
    struct interval rest; /* at the end, and too short to show a rate */
};

static int compare_wall_times(const void *first, const void *second) {
    const struct tc_fdr_buffer *a = first;
    const struct tc_fdr_buffer *b = second;
    return a->wall_us != b->wall_us ? tc_compare(a->wall_us, b->wall_us)
                                    : tc_compare(a->first_ticks, b->first_ticks);
}

static double ticks_per_us(const struct interval *interval) {
    return (double)interval->ticks / (double)interval->us;
}

static int compare_rates(const void *a, const void *b) {
    return (ticks_per_us(a) > ticks_per_us(b)) - (ticks_per_us(a) < ticks_per_us(b));
}

static enum tc_status cut(const struct tc_fdr_buffers *buffers, struct intervals *intervals,
                          struct tc_error *err) {
    const struct tc_fdr_buffer *start = buffers->list.items;
    for (size_t i = 1; i < buffers->list.count; i++) {
        const struct tc_fdr_buffer *end = &buffers->list.items[i];
        const struct interval interval = {end->wall_us - start->wall_us,
                                          end->first_ticks - start->first_ticks};
        const bool goes_on = end->first_ticks > start->first_ticks;
        const bool is_long = interval.us >= LEAST_INTERVAL_US;
        intervals->rest = goes_on && !is_long ? interval : (struct interval){0};
        if (goes_on && is_long)
            TC_TRY(TC_PUSH(&intervals->list, interval, err));
        start = is_long ? end : start;
    }
    return TC_OK;
}

static bool agrees(const struct interval *interval, double rate) {
    const double us = (double)interval->us;
    const double excess = (double)interval->ticks / rate - us;
    return (excess < 0 ? -excess : excess) <= us / 100 + SLACK_US;
}

/* The list is in order of rate, and not empty. A suspend only adds ticks, so of two in the middle
 * the slower counts. */
static uint64_t measure(const struct intervals *intervals) {
    const double median = ticks_per_us(&intervals->list.items[(intervals->list.count - 1) / 2]);
    uint64_t us = 0;
    tc_uint128 ticks = 0;
    for (size_t i = 0; i <= intervals->list.count; i++) {
        const struct interval *each =
            i < intervals->list.count ? &intervals->list.items[i] : &intervals->rest;
        if (agrees(each, median)) {
            us += each->us;
            ticks += each->ticks;
        }
    }
    const tc_uint128 hz = us < LEAST_MEASURED_US ? 0 : ticks * US_PER_SECOND / us;
    return hz > UINT64_MAX ? 0 : (uint64_t)hz;
}

enum tc_status tc_fdr_measure_frequency(struct tc_fdr_buffers *buffers, struct tc_timer *timer,
                                        struct tc_error *err) {
    struct intervals intervals = {0};
    TC_SORT(&buffers->list, compare_wall_times);
    const enum tc_status status = cut(buffers, &intervals, err);
    if (status == TC_OK && intervals.list.count > 0) {
        TC_SORT(&intervals.list, compare_rates);
        const uint64_t hz = measure(&intervals);
        /* A header errs on the high side, unless its 1 GHz only stands for "unknown". */
        const bool may_be_suspend = intervals.list.count == 1 && hz > timer->hz && timer->hz != 0 &&
                                    timer->hz != TC_NS_PER_SECOND;
        timer->measured_hz = may_be_suspend ? 0 : hz;
    }
    free(intervals.list.items);
    return status;
}

/* Measures the CPU's counter against the system's clocks. */
#ifndef TC_RECORD_CALIBRATION_H
#define TC_RECORD_CALIBRATION_H

#include "event/clock.h"

struct tc_moment {
    uint64_t ticks, ns;
};

struct tc_calibration {
    struct tc_moment steady, wall;
};

struct tc_calibration tc_calibration_start(void);
/* The longer since the start, the more exact. Waits if that is less than a millisecond. */
struct tc_timer tc_calibration_read(const struct tc_calibration *calibration);

#endif

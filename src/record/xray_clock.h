/* Measures the counter that XRay may take its timestamps from against the system's clocks. */
#ifndef TC_RECORD_XRAY_CLOCK_H
#define TC_RECORD_XRAY_CLOCK_H

#include "write/packer.h"

struct tc_xray_moment {
    uint64_t ticks; /* 0 on machines where XRay has no such counter */
    uint64_t monotonic_ns, unix_ns;
};

struct tc_xray_moment tc_xray_now(void);
/* From `start` until now. All zero if there is no counter. */
struct tc_packed_clock tc_xray_measure_counter(struct tc_xray_moment start);

#endif

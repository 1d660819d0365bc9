/* The command's side of a recording: answers the recorded processes, and packs their notes. */
#ifndef TC_RECORD_COLLECTOR_H
#define TC_RECORD_COLLECTOR_H

#include "record/calibration.h"
#include "record/follow/round.h"
#include "record/omissions.h"

struct tc_collector {
    struct tc_segments segments;
    struct tc_roster roster;
    struct tc_crew crew; /* has the packer and the catalog, which are ours */
    struct tc_calibration calibration;
    struct tc_omissions omissions;
    uint64_t granularity_ns, hz;
    uint64_t next_sweep_ns, next_check_ns;
    size_t threads_after_sweep;
    uint32_t doorbell; /* as last seen */
    size_t file_count;
    bool was_busy; /* since the last sweep */
};

/* One thread must make all calls. Destroy it even if this fails; threads that still run then go on
 * unrecorded. */
enum tc_status tc_collector_create(struct tc_output *out, const char *recorder,
                                   uint64_t granularity_ns, struct tc_collector **collector,
                                   struct tc_error *err);
void tc_collector_destroy(struct tc_collector *collector);

/* Does what there is to do, or else sleeps for a millisecond at most. */
enum tc_status tc_collector_step(struct tc_collector *collector, struct tc_error *err);
/* Takes what is left, and ends the log. */
enum tc_status tc_collector_finish(struct tc_collector *collector, struct tc_error *err);

/* How often threads waited for a page, and how long in all. */
uint64_t tc_collector_waits(const struct tc_collector *collector, uint64_t *ns);

#endif

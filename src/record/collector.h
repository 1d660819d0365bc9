/* Owns the shared memory, and packs what the recorded threads put there. */
#ifndef TC_RECORD_COLLECTOR_H
#define TC_RECORD_COLLECTOR_H

#include "record/calibration.h"
#include "record/follower.h"

struct tc_followed {
    struct tc_ring *ring;
    struct tc_follower *follower; /* NULL once the thread has ended */
};

struct tc_collector {
    int segment;
    struct tc_shared *shared;
    struct tc_catalog catalog;
    struct tc_calibration calibration;
    uint64_t granularity_ns, adopted, next_save_ns;
    bool unsaved;
    TC_VECTOR(struct tc_followed) threads; /* oldest first */
};

/* One thread must make all calls. Call tc_collector_deinit even if this fails. */
enum tc_status tc_collector_init(struct tc_collector *collector, struct tc_output *out,
                                 uint64_t granularity_ns, struct tc_error *err);
/* Threads that still run go on unrecorded. */
void tc_collector_deinit(struct tc_collector *collector);

/* Visits every thread once. `taken` is the number of notes found. */
enum tc_status tc_collector_step(struct tc_collector *collector, uint64_t *taken,
                                 struct tc_error *err);
/* Takes what is left, and ends the log. */
enum tc_status tc_collector_finish(struct tc_collector *collector, struct tc_error *err);

#endif

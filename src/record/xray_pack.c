#include "record/xray_pack.h"

#include "read/trace.h"

#include <trieconv/backend.h>

static enum tc_status name_threads(struct tc_packer *packer, const struct tc_trace *trace,
                                   const struct tc_xray_notes *notes, struct tc_error *err) {
    for (size_t i = 0; i < tc_trace_thread_count(trace); i++) {
        const struct tc_thread *thread = tc_trace_thread(trace, i);
        const struct tc_thread_id id = {thread->pid, thread->tid};
        const struct tc_thread_id leader = {thread->pid, thread->pid};
        TC_TRY(tc_packer_thread(packer, id, tc_xray_notes_name(notes, id, thread->name),
                                tc_xray_notes_name(notes, leader, thread->process_name), err));
    }
    return TC_OK;
}

/* XRay logs real time where it finds no frequency for the CPU's counter. Elsewhere its header has
 * the CPU's top speed, which need not be the counter's. */
static enum tc_status set_clock(struct tc_packer *packer, const struct tc_log *log,
                                const struct tc_xray_recording *recording, struct tc_error *err) {
    struct tc_packed_clock clock = {.hz = log->header.hz};
    if (log->clock.source == TC_CLOCK_REAL_TIME)
        clock.sync_ticks = clock.sync_unix_ns = log->clock.origin_ticks;
    else if (recording->counter.hz != 0 && log->threads.count != 0)
        clock = recording->counter;
    clock.granularity_ns = recording->granularity_ns;
    return tc_packer_clock(packer, &clock, &log->header, err);
}

static enum tc_status add_trace(struct tc_packer *packer, const struct tc_trace *trace,
                                const struct tc_xray_recording *recording, struct tc_error *err) {
    struct tc_profile *profile;
    TC_TRY(tc_profile_create(trace, tc_backend_find("packed"), NULL, &profile, err));
    const enum tc_status status = tc_packer_add_profile(packer, profile, err);
    tc_profile_destroy(profile);
    TC_TRY(status);
    TC_TRY(name_threads(packer, trace, &recording->notes, err));
    return set_clock(packer, &trace->logs.items[0], recording, err);
}

static enum tc_status add_log(struct tc_packer *packer, const struct tc_xray_recording *recording,
                              bool *has_events, struct tc_error *err) {
    const struct tc_trace_options options = {.logs = &recording->log,
                                             .log_count = 1,
                                             .maps = recording->maps,
                                             .map_count = recording->map_count};
    struct tc_trace *trace;
    TC_TRY(tc_trace_open(&options, &trace, err));
    *has_events = tc_trace_thread_count(trace) != 0;
    const enum tc_status status = add_trace(packer, trace, recording, err);
    tc_trace_close(trace);
    return status;
}

enum tc_status tc_xray_pack(const struct tc_xray_recording *recording, struct tc_output *out,
                            bool *has_events, struct tc_error *err) {
    *has_events = false;
    struct tc_packer *packer;
    TC_TRY(tc_packer_create(out, &packer, err));
    enum tc_status status =
        recording->log != NULL ? add_log(packer, recording, has_events, err) : TC_OK;
    if (status == TC_OK)
        status = tc_packer_finish(packer, err);
    tc_packer_destroy(packer);
    return status;
}

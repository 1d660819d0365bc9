/* Chooses how to record a program, and runs it under our own recorder. */
#include "record/collector.h"
#include "record/launch.h"
#include "record/xray.h"

#include <inttypes.h>
#include <trieconv/run.h>

enum { SHORTEST_NAP_NS = 100000, LONGEST_NAP_NS = 2000000 };

static enum tc_status start_program(const struct tc_record_options *options, const char *path,
                                    int segment, struct tc_launch *launch, struct tc_error *err) {
    char preload[PATH_MAX + 16];
    char shared[64];
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", options->preload_library);
    snprintf(shared, sizeof shared, TC_SHARED_VARIABLE "=%d", segment);
    return tc_launch_start(launch, path, options->argv, (const char *[]){preload, shared, NULL},
                           err);
}

/* Naps when there is little to take: reading right behind a thread would slow it down. */
static enum tc_status collect(struct tc_collector *collector, struct tc_launch *launch,
                              struct tc_error *err) {
    uint64_t nap_ns = SHORTEST_NAP_NS;
    while (!tc_launch_poll(launch)) {
        uint64_t taken;
        TC_TRY(tc_collector_step(collector, &taken, err));
        nap_ns = taken > 0 ? SHORTEST_NAP_NS : tc_min(2 * nap_ns, LONGEST_NAP_NS);
        if (taken < TC_RING_NOTES / 4)
            nanosleep(&(struct timespec){.tv_nsec = (long)nap_ns}, NULL);
    }
    return tc_collector_finish(collector, err);
}

static void note_omissions(const struct tc_collector *collector, const char *path,
                           struct tc_record_result *result) {
    const uint64_t refused = collector->shared->refused_threads;
    if (collector->adopted == 0)
        snprintf(result->notice, sizeof result->notice,
                 "%.700s logged no calls; build it with -finstrument-functions (gcc or clang, "
                 "linked dynamically) or -fxray-instrument (clang)",
                 path);
    else if (refused > 0)
        snprintf(result->notice, sizeof result->notice,
                 "left out %" PRIu64 " thread%s: only %d can be recorded at a time", refused,
                 tc_plural(refused), TC_RINGS);
    else if (collector->threads.count > 0)
        snprintf(result->notice, sizeof result->notice,
                 "the program left processes running; their later calls are not in the log");
}

/* Once the program runs, a failure stops only the recording. */
static void follow_program(struct tc_collector *collector, struct tc_launch *launch,
                           const char *path, struct tc_record_result *result) {
    struct tc_error failure;
    if (collect(collector, launch, &failure) == TC_OK)
        note_omissions(collector, path, result);
    else
        snprintf(result->notice, sizeof result->notice, "recording stopped early: %.900s",
                 failure.text);
    collector->shared->stopped = true;
    tc_launch_wait(launch);
    result->wait_status = launch->wait_status;
}

static enum tc_status record_preloaded(const struct tc_record_options *options, const char *path,
                                       struct tc_output *out, struct tc_record_result *result,
                                       struct tc_error *err) {
    struct tc_collector collector;
    struct tc_launch launch;
    enum tc_status status = tc_collector_init(&collector, out, options->granularity_ns, err);
    if (status == TC_OK)
        status = start_program(options, path, collector.segment, &launch, err);
    if (status == TC_OK)
        follow_program(&collector, &launch, path, result);
    tc_collector_deinit(&collector);
    return status;
}

static enum tc_status check_recorder(const char *library, struct tc_error *err) {
    if (library == NULL || access(library, R_OK) != 0)
        return TC_FAIL(err, TC_IO, "cannot find the recorder, libtrieconv-record.so");
    if (strpbrk(library, " :") != NULL)
        return TC_FAIL(err, TC_IO, "%s: cannot preload a path with a space or a colon", library);
    return TC_OK;
}

enum tc_status tc_record(const struct tc_record_options *options, struct tc_output *out,
                         struct tc_record_result *result, struct tc_error *err) {
    if (options->argv == NULL || options->argv[0] == NULL)
        return TC_FAIL(err, TC_INVALID, "no program to record");
    char path[PATH_MAX];
    TC_TRY(tc_find_program(options->argv[0], path, err));
    TC_TRY(check_recorder(options->preload_library, err));
    *result = (struct tc_record_result){0};
    if (tc_is_xray_program(path))
        return tc_record_xray(options, path, out, result, err);
    return record_preloaded(options, path, out, result, err);
}

/* Runs a program under the recorder, until it and its recorded descendants have ended. */
#include "base/digits.h"
#include "record/collector.h"
#include "record/launch.h"
#include "record/protocol/environment.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <trieconv/run.h>

/* How long the recording outlasts the program, for processes that have nothing to record yet or
 * that an interrupt is ending; and how long before it says that it is waiting. */
enum { GRACE_NS = 1000000000, SILENCE_NS = 20000000 };

struct recording {
    const struct tc_record_options *options;
    struct tc_record_result *result;
    struct tc_collector *collector;
    struct tc_launch launch;
};

TC_PRINTF(2) static void add_notice(struct tc_record_result *result, const char *format, ...) {
    size_t used = strlen(result->notice);
    if (used > 0 && used + strlen("; ") < sizeof result->notice)
        used = (size_t)(stpcpy(result->notice + used, "; ") - result->notice);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->notice + used, sizeof result->notice - used, format, arguments);
    va_end(arguments);
}

static enum tc_status start_program(struct recording *self, const char *path,
                                    struct tc_error *err) {
    const struct tc_segments *segments = &self->collector->segments;
    void *room = malloc(tc_environment_room(segments->shared, environ));
    if (room == NULL)
        return TC_FAIL_NOMEM(err);
    const uint64_t ticket = tc_ticket_issue(segments->shared, path, 0);
    const enum tc_status status = tc_launch_start(
        &self->launch, path, self->options->argv,
        tc_environment_amend(segments->shared, segments->id, ticket, environ, room), err);
    free(room);
    TC_TRY(status);
    tc_ticket_assign(segments->shared, ticket, (uint32_t)self->launch.pid);
    return TC_OK;
}

/* Across an exec, a process has a ticket before it lets go of the shared memory, and has that again
 * before it hands the ticket in. */
static bool has_descendants(const struct tc_segments *segments) {
    return tc_segments_processes(segments) > 0 || tc_check_tickets(segments->shared, false) > 0 ||
           tc_segments_processes(segments) > 0;
}

static enum tc_status follow_descendants(struct recording *self, struct tc_error *err) {
    struct tc_segments *segments = &self->collector->segments;
    const uint64_t ended_ns = tc_now_ns(CLOCK_MONOTONIC);
    const unsigned interrupts = tc_launch_interrupts();
    uint64_t recorded_ns = ended_ns; /* when a recorded process was last seen */
    for (bool has_said = false; tc_launch_interrupts() == interrupts;) {
        const uint64_t now = tc_now_ns(CLOCK_MONOTONIC);
        const uint64_t recorded = tc_segments_recorded_processes(segments);
        recorded_ns = recorded > 0 ? now : recorded_ns;
        if (now - recorded_ns > GRACE_NS) /* so they are not just starting */
            tc_check_tickets(segments->shared, true);
        if (!has_descendants(segments) ||
            now - (interrupts > 0 ? ended_ns : recorded_ns) > GRACE_NS)
            break;
        if (recorded > 0 && !has_said && now - ended_ns > SILENCE_NS &&
            self->options->on_waiting != NULL) {
            self->options->on_waiting(self->options->context, recorded);
            has_said = true;
        }
        TC_TRY(tc_collector_step(self->collector, err));
    }
    return TC_OK;
}

static enum tc_status collect(struct recording *self, struct tc_error *err) {
    while (!tc_launch_poll(&self->launch))
        TC_TRY(tc_collector_step(self->collector, err));
    if (!self->options->ends_with_program)
        TC_TRY(follow_descendants(self, err));
    return tc_collector_finish(self->collector, err);
}

static void report(const struct tc_collector *collector, struct tc_record_result *result) {
    for (size_t i = 0; i < collector->omissions.count; i++)
        add_notice(result, "%s", collector->omissions.items[i].text);
    if (result->is_empty && collector->omissions.count == 0)
        add_notice(result, TC_NO_CALLS_ADVICE);
    uint64_t ns;
    const uint64_t waits = tc_collector_waits(collector, &ns);
    if (waits > 0)
        add_notice(
            result,
            "threads waited for the recorder %s time%s, %s in all; see the [recorder] frames",
            tc_count_text(waits).text, tc_plural(waits), tc_duration_text(ns, false).text);
}

/* Once the program runs, a failure stops only the recording. The collector keeps open every file
 * that was loaded, and the program does not inherit the room for that. */
static void follow_program(struct recording *self) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct tc_error failure;
    self->result->stopped_early = collect(self, &failure) != TC_OK;
    self->result->is_empty = tc_packer_block_count(self->collector->crew.packer) == 0;
    if (self->result->stopped_early)
        add_notice(self->result, "recording stopped early: %s", failure.text);
    else
        report(self->collector, self->result);
    self->collector->segments.shared->stopped = true;
    tc_launch_finish(&self->launch);
    self->result->wait_status = self->launch.wait_status;
    setrlimit(RLIMIT_NOFILE, &files);
}

/* Programs may change their directory before they execute others. */
static enum tc_status find_recorder(const char *library, char path[PATH_MAX],
                                    struct tc_error *err) {
    if (library == NULL || realpath(library, path) == NULL || access(path, R_OK) != 0)
        return TC_FAIL(err, TC_IO, "cannot find the recorder, libtrieconv-record.so");
    if (strpbrk(path, " :") != NULL)
        return TC_FAIL(err, TC_IO, "%s: cannot preload a path with a space or a colon", path);
    return TC_OK;
}

enum tc_status tc_record(const struct tc_record_options *options, struct tc_output *out,
                         struct tc_record_result *result, struct tc_error *err) {
    TC_TRY(TC_CHECK_ROOM(options, "tc_record_options", err));
    if (options->argv == NULL || options->argv[0] == NULL)
        return TC_FAIL(err, TC_INVALID, "no program to record");
    char path[PATH_MAX];
    char recorder[PATH_MAX];
    TC_TRY(tc_find_program(options->argv[0], path, err));
    TC_TRY(find_recorder(options->preload_library, recorder, err));
    *result = (struct tc_record_result){0};
    struct recording recording = {options, .result = result};
    enum tc_status status =
        tc_collector_create(out, recorder, options->granularity_ns, &recording.collector, err);
    if (status == TC_OK)
        status = start_program(&recording, path, err);
    if (status == TC_OK)
        follow_program(&recording);
    tc_collector_destroy(recording.collector);
    return status;
}

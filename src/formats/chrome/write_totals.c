/* Totals tracks, as clang's -ftime-trace has them: a thread per name, longest first, each holding
 * one event as long as all that name's outermost calls together. */
#include "formats/chrome/writer.h"

#include <inttypes.h>
#include <stdlib.h>

struct track {
    const struct tc_profile *profile;
    uint32_t pid;
    uint64_t tid;
    const struct tc_total *total;
    const struct tc_function *function;
};

static void write_time(const struct track *track, const char *key, uint64_t ns,
                       struct tc_output *out) {
    tc_output_format(out, ",\"%s\":%" PRIu64, key, ns / 1000);
    if (tc_profile_options(track->profile)->resolution == TC_RESOLUTION_NS)
        tc_output_format(out, ".%03" PRIu64, ns % 1000);
}

static void open_event(const struct track *track, char phase, uint64_t ns, struct tc_output *out) {
    tc_output_format(out, ",\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu64, phase,
                     track->pid, track->tid);
    write_time(track, "ts", ns, out);
    tc_output_format(out, ",\"name\":\"Total %s\"", track->function->label);
}

static void close_with_arguments(const struct tc_total *total, struct tc_output *out) {
    const uint64_t count = total->outermost_calls;
    const tc_uint128 average_ps = count == 0 ? 0 : (tc_uint128)total->total_ns * 1000 / count;
    tc_output_format(out, ",\"args\":{\"count\":%" PRIu64 ",\"avg ms\":%" PRIu64 ".%09" PRIu64 "}}",
                     count, (uint64_t)(average_ps / 1000000000),
                     (uint64_t)(average_ps % 1000000000));
}

static void write_track(const struct track *track, size_t row, enum tc_events form,
                        struct tc_output *out) {
    const uint64_t ns = track->total->total_ns;
    tc_output_format(out,
                     ",\n{\"ph\":\"M\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu64
                     ",\"name\":\"thread_name\",\"args\":{\"name\":\"Total %s\"}}",
                     track->pid, track->tid, track->function->label);
    open_event(track, form == TC_EVENTS_COMPLETE ? 'X' : 'B', 0, out);
    if (form == TC_EVENTS_COMPLETE)
        write_time(track, "dur", ns, out);
    else
        tc_output_format(out, ",\"sf\":\"t%zu\"", row);
    close_with_arguments(track->total, out);
    if (form == TC_EVENTS_DURATION) {
        open_event(track, 'E', ns, out);
        tc_output_string(out, "}");
    }
}

enum tc_status tc_chrome_write_totals(const struct tc_profile *profile, enum tc_events form,
                                      struct tc_chrome_totals *totals, struct tc_output *out,
                                      struct tc_error *err) {
    const struct tc_trace *trace = tc_profile_trace(profile);
    TC_TRY(tc_profile_totals(profile, &totals->rows, &totals->count, err));
    totals->count = tc_top_count(profile, totals->count);
    uint64_t highest_tid = 0;
    for (size_t i = 0; i < tc_trace_thread_count(trace); i++)
        highest_tid = tc_max(highest_tid, tc_trace_thread(trace, i)->tid);
    for (size_t i = 0; i < totals->count; i++) {
        const struct tc_total *total = &totals->rows[i];
        const struct track track = {profile, tc_profile_thread(profile, 0)->timeline_pid,
                                    highest_tid + 1 + i, total,
                                    tc_profile_function(profile, total->function)};
        write_track(&track, i, form, out);
    }
    return TC_OK;
}

static enum tc_status write_totals(const struct tc_profile *profile, struct tc_output *out,
                                   struct tc_error *err) {
    struct tc_chrome_totals totals;
    tc_chrome_begin(profile, false, out);
    TC_TRY(tc_chrome_write_totals(profile, TC_EVENTS_COMPLETE, &totals, out, err));
    free(totals.rows);
    tc_output_string(out, TC_CHROME_BEGIN_FRAMES);
    tc_chrome_end(profile, out);
    return TC_OK;
}

const struct tc_backend tc_totals_backend = {
    .name = "totals",
    .summary = "Chrome trace JSON with a track per name, longest total first",
    .escape = tc_escape_json,
    .write = write_totals,
};

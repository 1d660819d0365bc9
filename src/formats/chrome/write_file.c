/* The parts of a Chrome trace around its events. */
#include "formats/chrome/writer.h"

#include <inttypes.h>

static void write_name(const char *separator, const struct tc_thread *thread, const char *kind,
                       const char *name, struct tc_output *out) {
    tc_output_format(out,
                     "%s\n{\"ph\":\"M\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32
                     ",\"name\":\"%s\",\"args\":{\"name\":\"",
                     separator, thread->timeline_pid, thread->tid, kind);
    tc_write_escaped(tc_escape_json, name, out);
    tc_output_string(out, "\"}}");
}

void tc_chrome_begin(const struct tc_profile *profile, bool name_threads, struct tc_output *out) {
    tc_output_string(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    for (size_t i = 0; i < tc_profile_thread_count(profile); i++) {
        const struct tc_thread *thread = tc_profile_thread(profile, i);
        if (i == 0 || (name_threads &&
                       thread->timeline_pid != tc_profile_thread(profile, i - 1)->timeline_pid))
            write_name(i == 0 ? "" : ",", thread, "process_name", thread->process_name, out);
        if (name_threads)
            write_name(",", thread, "thread_name", thread->name, out);
    }
}

void tc_chrome_end(const struct tc_profile *profile, struct tc_output *out) {
    const struct tc_trace *trace = tc_profile_trace(profile);
    tc_output_string(out, "\n}");
    if (tc_trace_origin_unix_ns(trace) != 0)
        tc_output_format(out, ",\"beginningOfTime\":%" PRIu64,
                         tc_trace_origin_unix_ns(trace) / 1000);
    if (tc_trace_in_ticks(trace))
        tc_output_string(out, ",\"metadata\":{\"time unit\":\"ticks of unknown frequency, shown as "
                              "nanoseconds\"}");
    tc_output_string(out, "}\n");
}

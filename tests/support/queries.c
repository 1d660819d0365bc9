#include "support/queries.h"

#include "trace/trace.h"

struct tc_trace *open_log(const char *log, unsigned jobs, bool has_checkpoints) {
    struct tc_trace *trace = NULL;
    require_ok(tc_trace_open(&(struct tc_trace_options){.logs = &log, .log_count = 1, .jobs = jobs},
                             &trace, &last_error));
    trace->work_bytes = UINT32_MAX; /* so that every job gets work */
    for (size_t i = 0; i < trace->tracks.count; i++)
        trace->tracks.items[i].interval_bytes = has_checkpoints ? 1 : UINT32_MAX;
    return trace;
}

const char *ask(const struct tc_trace *trace, const char *format, struct tc_options options) {
    struct tc_profile *profile = NULL;
    struct tc_output *out = new_buffer();
    require_ok(tc_profile_create(trace, tc_backend_find(format), &options, &profile, &last_error));
    require_ok(tc_profile_write(profile, out, &last_error));
    tc_profile_destroy(profile);
    return text_of(out);
}

struct tc_filter random_window(uint64_t span_ns) {
    struct tc_filter window = {.from_ns = random_below(5) == 0 ? 0 : random_below(span_ns)};
    window.to_ns = random_below(5) == 0 ? 0 : window.from_ns + 1 + random_below(span_ns / 4);
    return window;
}

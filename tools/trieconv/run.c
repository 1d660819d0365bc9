#include "run.h"

#include "console.h"
#include "destination.h"

#include <limits.h>
#include <unistd.h>

static enum tc_status convert(const struct request *request, struct tc_output *out,
                              struct tc_error *err) {
    struct progress_line line = start_progress_line();
    const struct tc_trace_options sources = {
        .logs = request->operands,
        .log_count = request->operand_count,
        .maps = request->maps.files,
        .map_count = request->maps.count,
        .frequency_hz = request->frequency_hz,
        .jobs = request->jobs < UINT_MAX ? (unsigned)request->jobs : UINT_MAX,
        .progress = !request->quiet && isatty(STDERR_FILENO) ? show_progress : NULL,
        .progress_context = &line};
    struct tc_trace *trace = NULL;
    struct tc_profile *profile = NULL;
    enum tc_status status = tc_trace_open(&sources, &trace, err);
    if (status == TC_OK)
        status = tc_profile_create(trace, tc_backend_find(request->format), &request->options,
                                   &profile, err);
    if (status == TC_OK) {
        print_notices(request, profile);
        line.paused = writes_to_terminal(request);
        status = tc_profile_write(profile, out, err);
    }
    tc_profile_destroy(profile);
    tc_trace_close(trace);
    return status;
}

enum tc_status run_backend(struct request *request, struct tc_error *err) {
    static const char *const standard_input[] = {"-"};
    if (request->operand_count == 0) {
        if (isatty(STDIN_FILENO))
            return tc_error_set(err, TC_INVALID, "no log given, and standard input is a terminal");
        request->operands = standard_input;
        request->operand_count = 1;
    }
    request->options.width = request->width != 0 && request->width < UINT_MAX
                                 ? (unsigned)request->width
                                 : terminal_width(request);
    struct tc_output *out;
    const enum tc_status status = open_destination(request, &out, err);
    return status != TC_OK ? status : close_destination(out, convert(request, out, err), err);
}

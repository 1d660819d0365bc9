#include "run.h"

#include "console.h"
#include "destination.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SIDES = 2 };

/* Some logs. They are opened once, for the first result. */
struct side {
    const char *const *logs;
    size_t log_count;
    const struct map_files *own_maps; /* over those for all logs */
    struct tc_profile *first;         /* that result's, which owns the trace */
};

static unsigned clamp(uint64_t value) {
    return value < UINT_MAX ? (unsigned)value : UINT_MAX;
}

static enum tc_status open_side(const struct request *request, struct side *side,
                                const struct tc_backend *backend, const struct tc_options *options,
                                struct progress_line *line, struct tc_error *err) {
    struct tc_map_file maps[MAX_MAPS];
    struct tc_trace_options sources = {
        .logs = side->logs,
        .log_count = side->log_count,
        .maps = maps,
        .frequency_hz = request->frequency_hz,
        .jobs = clamp(request->jobs),
        .progress = !request->quiet && isatty(STDERR_FILENO) ? show_progress : NULL,
        .progress_context = line};
    for (uint32_t object = 0; object < MAX_MAPS; object++) {
        const char *own = side->own_maps->paths[object];
        const struct tc_map_file map = {.object = object,
                                        .path = own != NULL ? own : request->maps[0].paths[object],
                                        .debug_path = request->debug_files.paths[object]};
        if (map.path != NULL || map.debug_path != NULL)
            maps[sources.map_count++] = map;
    }
    return tc_profile_open(&sources, backend, options, &side->first, err);
}

static bool is_timeline(const struct request *request, const struct result *result) {
    return (find_backend(request->command, result->format)->traits & TC_WRITES_TIMELINE) != 0;
}

static struct tc_options options_for(const struct request *request, const struct result *result) {
    struct tc_options options = request->options;
    options.width = request->width != 0 ? clamp(request->width) : terminal_width(result);
    options.filter.threads = (struct tc_strings){request->threads.items, request->threads.count};
    options.filter.focus = (struct tc_strings){request->focus.items, request->focus.count};
    options.filter.hide = (struct tc_strings){request->hide.items, request->hide.count};
    for (size_t i = 0; i < request->result_count; i++)
        if (!is_timeline(request, result) && is_timeline(request, &request->results[i]))
            options.max_bytes = 0; /* it is meant for that one */
    if (request->command->adjust != NULL)
        request->command->adjust(result->format, &options);
    return options;
}

/* Writes the last side's profile, with the one before it as its baseline. */
static enum tc_status write_result(const struct request *request, const struct result *result,
                                   struct side *sides, size_t count, struct progress_line *line,
                                   struct tc_output *out, struct tc_error *err) {
    const struct tc_backend *backend = find_backend(request->command, result->format);
    struct tc_options options = options_for(request, result);
    struct tc_profile *later[MAX_SIDES] = {0};
    const struct tc_profile *profile = NULL;
    enum tc_status status = TC_OK;
    line->paused = false;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        const struct tc_profile *first = sides[i].first;
        options.baseline = profile;
        status = first == NULL ? open_side(request, &sides[i], backend, &options, line, err)
                               : tc_profile_create(tc_profile_trace(first), backend, &options,
                                                   &later[i], err);
        profile = first == NULL ? sides[i].first : later[i];
        if (status == TC_OK)
            print_notices(request, profile, first);
    }
    line->paused = writes_to_terminal(result);
    if (status == TC_OK)
        status = tc_profile_write(profile, out, err);
    if (status == TC_OK)
        print_size_notice(request, backend, tc_output_written(out));
    while (count-- > 0)
        tc_profile_destroy(later[count]);
    return status;
}

static enum tc_status open_outputs(const struct request *request, struct tc_output **outputs,
                                   struct tc_error *err) {
    if (check_destinations(request, err) != TC_OK)
        return err->code;
    for (size_t i = 0; i < request->result_count; i++) {
        const struct result *result = &request->results[i];
        if ((find_backend(request->command, result->format)->traits & TC_WRITES_BINARY) != 0 &&
            writes_to_terminal(result))
            return tc_error_set(err, TC_INVALID,
                                "the %s format is binary; redirect it, or use -o FILE",
                                result->format);
        if (open_destination(result, &outputs[i], err) != TC_OK)
            return err->code;
    }
    return TC_OK;
}

/* A reader that closes its pipe has had what it wanted, and the other results go on. */
static bool goes_on(enum tc_status status) {
    return status == TC_OK || status == TC_CLOSED;
}

/* No file is replaced until all results are written. */
static enum tc_status run_sides(struct request *request, struct side *sides, size_t count,
                                struct tc_error *err) {
    struct tc_output *outputs[MAX_REPEATS] = {0};
    struct progress_line line = start_progress_line();
    enum tc_status status = open_outputs(request, outputs, err);
    for (size_t i = 0; i < request->result_count && goes_on(status); i++)
        status = write_result(request, &request->results[i], sides, count, &line, outputs[i], err);
    for (size_t i = 0; i < request->result_count; i++) {
        if (goes_on(status))
            status = tc_output_finish(outputs[i], err);
        tc_output_destroy(outputs[i]);
    }
    if (goes_on(status) && request->threshold.given)
        status = tc_diff_check(sides[count - 1].first, request->options.sort,
                               request->threshold.percent, request->ignore_below_ns, err);
    while (count-- > 0)
        tc_profile_destroy(sides[count].first);
    return status;
}

enum tc_status run_without_logs(struct request *request, struct tc_error *err) {
    return run_sides(request, &(struct side){.own_maps = request->maps}, 1, err);
}

enum tc_status run_backend(struct request *request, struct tc_error *err) {
    static const char *const standard_input[] = {"-"};
    if (request->operand_count == 0) {
        if (isatty(STDIN_FILENO))
            return tc_error_set(err, TC_INVALID, "no log given, and standard input is a terminal");
        request->operands = standard_input;
        request->operand_count = 1;
    }
    struct side side = {request->operands, request->operand_count, .own_maps = request->maps};
    return run_sides(request, &side, 1, err);
}

enum tc_status run_comparison(struct request *request, struct tc_error *err) {
    if (request->operand_count != 2)
        return tc_error_set(err, TC_INVALID, "%s takes two logs", request->command->name);
    if (strcmp(request->operands[0], "-") == 0 && strcmp(request->operands[1], "-") == 0)
        return tc_error_set(err, TC_INVALID, "standard input can be read only once");
    struct side sides[MAX_SIDES] = {{request->operands, 1, .own_maps = &request->maps[1]},
                                    {request->operands + 1, 1, .own_maps = &request->maps[2]}};
    return run_sides(request, sides, MAX_SIDES, err);
}

#include "run.h"

#include "console.h"
#include "destination.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Some logs, replayed. */
struct side {
    const char *const *logs;
    size_t log_count;
    const struct map_files *own_maps; /* over those for all logs */

    struct tc_profile *profile;
};

static unsigned clamp(uint64_t value) {
    return value < UINT_MAX ? (unsigned)value : UINT_MAX;
}

static enum tc_status load_side(const struct request *request, struct side *side,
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
    if (tc_profile_open(&sources, request->backend, &request->options, &side->profile, err) !=
        TC_OK)
        return err->code;
    print_notices(request, side->profile);
    return TC_OK;
}

/* Writes the last side's profile, with the one before it as its baseline. */
static enum tc_status run_sides(struct request *request, struct side *sides, size_t count,
                                struct tc_error *err) {
    request->backend = find_backend(request->command, request->format);
    request->options.width = request->width != 0 ? clamp(request->width) : terminal_width(request);
    request->options.filter.threads =
        (struct tc_strings){request->threads.items, request->threads.count};
    request->options.filter.focus = (struct tc_strings){request->focus.items, request->focus.count};
    request->options.filter.hide = (struct tc_strings){request->hide.items, request->hide.count};
    struct tc_output *out;
    if (open_destination(request, &out, err) != TC_OK)
        return err->code;
    struct progress_line line = start_progress_line();
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        request->options.baseline = i > 0 ? sides[i - 1].profile : NULL;
        status = load_side(request, &sides[i], &line, err);
    }
    line.paused = writes_to_terminal(request);
    if (status == TC_OK)
        status = tc_profile_write(sides[count - 1].profile, out, err);
    if (status == TC_OK)
        print_size_notice(request, tc_output_written(out));
    status = close_destination(out, status, err);
    if ((status == TC_OK || status == TC_CLOSED) && request->threshold.given)
        status = tc_diff_check(sides[count - 1].profile, request->options.sort,
                               request->threshold.percent, request->ignore_below_ns, err);
    while (count-- > 0)
        tc_profile_destroy(sides[count].profile);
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
    struct side sides[] = {{request->operands, 1, .own_maps = &request->maps[1]},
                           {request->operands + 1, 1, .own_maps = &request->maps[2]}};
    return run_sides(request, sides, 2, err);
}

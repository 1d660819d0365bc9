/* The targets that drive the whole library: a log or a map, to some format with some options. */
#include "laws.h"
#include "registry.h"
#include "trace/trace.h"

#include <string.h>

/* 0, which is an option's default, but for one time in `odds`. */
static uint64_t seldom_below(uint64_t odds, uint64_t bound) {
    return one_in(odds) ? choose_below(bound) : 0;
}

/* Every order of magnitude is as likely. */
static uint64_t seldom_any_size(uint64_t odds) {
    return seldom_below(odds, UINT64_C(1) << choose_below(40));
}

static struct tc_strings seldom_a_pattern(void) {
    static const char *const patterns[] = {"1", "[2-5a-f]", "."};
    return (struct tc_strings){&patterns[choose_below(TC_COUNT(patterns))], one_in(12)};
}

static struct tc_filter choose_filter(void) {
    struct tc_filter filter = {.from_ns = seldom_any_size(10)};
    filter.to_ns = one_in(10) ? filter.from_ns + 1 + seldom_any_size(1) : 0;
    filter.threads = seldom_a_pattern();
    filter.focus = seldom_a_pattern();
    filter.hide = seldom_a_pattern();
    filter.max_depth = seldom_below(12, 5);
    return filter;
}

static enum tc_statistic choose_statistic(void) {
    return (enum tc_statistic)seldom_below(2, TC_STAT_SELF + 1);
}

static struct tc_options choose_options(const struct tc_backend *backend) {
    const bool is_timeline = (backend->traits & TC_WRITES_TIMELINE) != 0;
    return (struct tc_options){.names = (enum tc_names)choose_below(3),
                               .detail = one_in(4),
                               .strict = one_in(20),
                               .no_inference = one_in(8),
                               .filter = choose_filter(),
                               .merge_threads = !is_timeline && one_in(3),
                               .weight = (enum tc_weight)one_in(4),
                               .events = (enum tc_events)one_in(2),
                               .granularity_ns = is_timeline ? seldom_any_size(4) : 0,
                               .max_bytes = is_timeline ? seldom_below(6, 8000) : 0,
                               .resolution = (enum tc_resolution)one_in(3),
                               .totals = one_in(3),
                               .top = seldom_below(4, 5),
                               .width = (unsigned)seldom_below(2, 120),
                               .sort = choose_statistic(),
                               .order = (enum tc_order)choose_below(3),
                               .per_thread = one_in(3),
                               .recursive_only = one_in(6),
                               .slowest = seldom_below(3, 4),
                               .edges = {choose_statistic(), choose_statistic()},
                               .vertices = {choose_statistic(), choose_statistic()},
                               .name_columns = seldom_below(4, 20),
                               .file_order = one_in(2),
                               .ids_only = one_in(4),
                               .verify = one_in(2)};
}

static const struct tc_backend *choose_backend(const struct tc_trace *trace) {
    if (trace->logs.items[0].reader == &tc_fdr_reader && one_in(6))
        return tc_backend_find("fdr-dump"); /* which walks the records in its own way */
    size_t count = 0;
    while (tc_backend_at(count) != NULL)
        count++;
    return tc_backend_at(choose_below(count));
}

/* NULL if the input is refused. */
static struct tc_output *convert(const struct tc_trace *trace, const struct tc_backend *backend,
                                 const struct tc_options *options) {
    struct tc_error err;
    struct tc_profile *profile;
    if (!succeeded(tc_profile_create(trace, backend, options, &profile, &err), &err))
        return NULL;
    check_profile(profile, backend);
    struct tc_output *out = create_buffer();
    const bool written = succeeded(tc_profile_write(profile, out, &err), &err);
    tc_profile_destroy(profile);
    if (!written) {
        tc_output_destroy(out);
        return NULL;
    }
    check_output(bytes_of(out), backend);
    return out;
}

/* Sharing out the work never changes the output. No input here is large enough to be shared out,
 * so the trace is made to look large. */
static void check_in_parallel(struct tc_trace *trace, const struct tc_backend *backend,
                              const struct tc_options *options, struct bytes expected) {
    trace->work.jobs = 2 + (unsigned)choose_below(3);
    trace->work_bytes = UINT32_MAX;
    for (size_t i = 0; i < trace->tracks.count; i++) { /* so that shards start blind */
        tc_resolved_track_destroy(atomic_exchange(&trace->tracks.items[i].resolved, NULL));
        trace->tracks.items[i].interval_bytes = 1;
    }
    struct tc_output *out = convert(trace, backend, options);
    REQUIRE(out != NULL && are_equal(bytes_of(out), expected));
    tc_output_destroy(out);
}

/* A comparison's baseline is the same trace under another filter. */
static void convert_somehow(struct tc_trace *trace, const struct tc_backend *backend) {
    struct tc_options options = choose_options(backend);
    struct tc_profile *baseline = NULL;
    struct tc_error err;
    if (strstr(backend->name, "diff") != NULL &&
        !succeeded(tc_profile_create(trace, backend, &options, &baseline, &err), &err))
        return;
    options.filter = choose_filter();
    options.baseline = baseline;
    struct tc_output *out = convert(trace, backend, &options);
    if (out != NULL && baseline == NULL && one_in(32))
        check_in_parallel(trace, backend, &options, bytes_of(out));
    tc_output_destroy(out);
    tc_profile_destroy(baseline);
}

/* NULL if the input is refused. */
static struct tc_trace *open_trace(struct tc_trace_options sources) {
    struct tc_error err;
    struct tc_trace *trace;
    sources.jobs = 1; /* so that coverage repeats */
    return succeeded(tc_trace_open(&sources, &trace, &err), &err) ? trace : NULL;
}

static void check_same_stacks(const struct tc_trace *a, const struct tc_trace *b) {
    struct tc_output *first = convert(a, tc_backend_find("folded"), NULL);
    struct tc_output *second = convert(b, tc_backend_find("folded"), NULL);
    REQUIRE(first != NULL && second != NULL && are_equal(bytes_of(first), bytes_of(second)));
    tc_output_destroy(first);
    tc_output_destroy(second);
}

/* Whatever trieconv writes as a log, it reads; and one log loses nothing by being packed, unless
 * it is a packed one whose headers tell of events that it lacks. */
static void check_reads_back(const struct tc_trace *trace, const char *format) {
    struct tc_output *written = convert(trace, tc_backend_find(format), NULL);
    if (written == NULL)
        return;
    const struct memory_file file = memory_file_open(bytes_of(written));
    struct tc_trace *copy =
        open_trace((struct tc_trace_options){.logs = &(const char *){file.path}, .log_count = 1});
    REQUIRE(copy != NULL);
    if (strcmp(format, "packed") == 0 && trace->logs.count == 1 &&
        trace->logs.items[0].reader != &tc_packed_reader)
        check_same_stacks(trace, copy);
    tc_trace_close(copy);
    memory_file_close(&file);
    tc_output_destroy(written);
}

void fuzz_log(struct bytes input) {
    static const char *const log_formats[] = {"packed", "yaml", "raw", "chrome"};
    const struct memory_file file = memory_file_open(input);
    struct tc_trace *trace =
        open_trace((struct tc_trace_options){.logs = (const char *[]){file.path, file.path},
                                             .log_count = one_in(10) ? 2 : 1,
                                             .frequency_hz = seldom_any_size(10)});
    if (trace != NULL && one_in(12))
        check_reads_back(trace, log_formats[choose_below(TC_COUNT(log_formats))]);
    else if (trace != NULL)
        convert_somehow(trace, choose_backend(trace));
    tc_trace_close(trace);
    memory_file_close(&file);
}

void fuzz_map(struct bytes input) {
    static const char calls[] = "records: [{kind: function-enter, func-id: 1, tsc: 1},"
                                "{kind: function-enter, func-id: 2, tsc: 2},"
                                "{kind: function-tail-exit, func-id: 2, tsc: 3},"
                                "{kind: function-exit, func-id: 16777217, tsc: 4}]\n"
                                "header: {version: 3, type: 0, cycle-frequency: 1000}";
    const struct memory_file file = memory_file_open(input);
    const struct memory_file log =
        memory_file_open((struct bytes){(const uint8_t *)calls, strlen(calls)});
    const struct tc_map_file map = {.path = file.path, .debug_path = one_in(8) ? file.path : NULL};
    const bool extracts = one_in(2);
    struct tc_trace *trace = open_trace((struct tc_trace_options){
        .logs = &(const char *){log.path}, .log_count = !extracts, .maps = &map, .map_count = 1});
    if (trace != NULL)
        convert_somehow(trace, tc_backend_find(extracts    ? "map"
                                               : one_in(2) ? "account-csv"
                                                           : "info"));
    tc_trace_close(trace);
    memory_file_close(&log);
    memory_file_close(&file);
}

/* Fails each allocation, each read and each write in turn, for every input and output format. */
#include "faults/job.h"
#include "support/encode.h"

SUITE(each_call);

#define PROGRAM "fixtures/clang22/calc"
#define BASIC_LOG "fixtures/clang22/throw.basic"
#define FDR_LOG "fixtures/clang22/ring.fdr"

/* A failure that lasts finds cleanup that needs more; one that passes finds errors that are lost.
 */
static void fail_each_call(struct job job) {
    static const struct trial trials[] = {
        {{.call = CALL_ALLOCATE}, .complaints = {"memory"}},
        {{.call = CALL_ALLOCATE, .lasts = true}, .complaints = {"memory"}},
        {{.call = CALL_READ}, .complaints = {"cannot read: Input/output error"}},
        {{.call = CALL_WRITE}, .complaints = {"No space left"}},
    };
    for (size_t i = 0; i < TC_COUNT(trials); i++)
        try_each_fault(&job, &trials[i]);
}

/* Has threads, processes, arguments, instants and most repairs, in few calls. */
static const char *small_log(void) {
    return fdr("-4@1 +1@2 +2(7)@3 !note@4 +3@5 -2@9 -9@10 +1@11 ~1@12 -1@20 2/3: +1@5 +2@6 -2@8");
}

static const char *small_log_as(const char *format) {
    output_of("trieconv convert -q %s -m " PROGRAM " -f %s -o log.%s", small_log(), format, format);
    return text("log.%s", format);
}

Test(each_call, of_every_backend) {
    const char *log = small_log();
    for (size_t i = 0; tc_backend_at(i) != NULL; i++) {
        const char *format = tc_backend_at(i)->name;
        if (strcmp(format, "map") != 0)
            fail_each_call((struct job){log, .format = format, .compares = strstr(format, "diff")});
    }
}

Test(each_call, of_options_that_add_work) {
    const struct tc_filter filter = {.from_ns = 2, .to_ns = 15, .max_depth = 2};
    const struct job jobs[] = {
        {.format = "chrome", .options = {.totals = true, .events = TC_EVENTS_COMPLETE}},
        {.format = "chrome", .options.resolution = TC_RESOLUTION_US},
        {.format = "chrome", .options.max_bytes = 1400},
        {.format = "chrome", .options.filter = filter},
        {.format = "raw", .options.filter = filter},
        {.format = "yaml", .options.file_order = true},
        {.format = "account-text", .options = {.slowest = 2, .per_thread = true}},
        {.format = "account-json", .options = {.slowest = 2, .recursive_only = true}},
        {.format = "fdr-dump", .options.verify = true},
        {.format = "folded", .suffix = ".gz"},
        {.format = "folded", .suffix = ".zst"},
        {.format = "chrome", .other_log = BASIC_LOG},
    };
    for (size_t i = 0; i < TC_COUNT(jobs); i++) {
        struct job job = jobs[i];
        job.log = small_log();
        fail_each_call(job);
    }
}

Test(each_call, of_patterns) {
    const char *const pattern[] = {"2"};
    fail_each_call((struct job){small_log(), .format = "folded",
                                .options.filter.hide = {pattern, 1}, .library_leaks = true});
}

Test(each_call, of_xray_logs) {
    static const char *const logs[] = {BASIC_LOG, FDR_LOG, "fixtures/clang22/fork.basic"};
    for (size_t i = 0; i < TC_COUNT(logs); i++)
        fail_each_call((struct job){logs[i], .format = "chrome"});
}

Test(each_call, of_inference_that_spills_to_a_file) {
    const char *log = fdr(text("+1@0 %s -1@9", repeated("+2@1 +3@1 +4@1 -2@1 ", 18000)));
    try_each_fault(&(struct job){log, .format = "folded"},
                   &(struct trial){{.call = CALL_WRITE}, .complaints = {"No space left"}});
}

Test(each_call, of_sums) {
    fail_each_call((struct job){"fixtures/clang22/serve.profile", .format = "folded"});
    fail_each_call((struct job){small_log_as("folded"), .format = "account-text"});
}

Test(each_call, of_packed_logs) {
    fail_each_call((struct job){small_log_as("packed"), .format = "chrome"});
}

Test(each_call, of_yaml_logs) {
    fail_each_call((struct job){small_log_as("yaml"), .format = "chrome"});
}

Test(each_call, of_compressed_logs) {
    output_of("gzip -c %s >log.gz; zstd -c %s >log.zst", small_log(), small_log());
    fail_each_call((struct job){"log.gz", .format = "folded"});
    fail_each_call((struct job){"log.zst", .format = "folded"});
}

Test(each_call, of_names_from_a_program) {
    fail_each_call((struct job){small_log(), .map = PROGRAM, .format = "folded"});
    fail_each_call((struct job){.map = PROGRAM, .format = "map"});
}

/* libdw does not check some of its small allocations. */
Test(each_call, of_source_lines) {
    try_each_fault(
        &(struct job){small_log(), .map = PROGRAM, .format = "account-csv", .library_leaks = true},
        &(struct trial){{CALL_ALLOCATE, .least_bytes = 4000}, .complaints = {"memory"}});
}

Test(each_call, of_names_from_yaml) {
    output_of("trieconv extract -s " PROGRAM " | head -n 4 >map.yaml");
    fail_each_call((struct job){.map = "map.yaml", .format = "map"});
    fail_each_call((struct job){small_log(), .map = "map.yaml", .format = "folded"});
}

Test(each_call, of_json) {
    fail_each_call((struct job){small_log_as("chrome"), .format = "chrome"});
}

/* glibc's fts_open does not check one small allocation. */
Test(each_call, of_directories) {
    output_of(
        "mkdir -p traces/more; cp %s traces/a.json; zstd <traces/a.json >traces/more/b.json.zst",
        small_log_as("chrome"));
    try_each_fault(&(struct job){"traces", .format = "folded"},
                   &(struct trial){{CALL_ALLOCATE, .least_bytes = 1000}, .complaints = {"memory"}});
}

/* How many times each job reads its log. */
#include "faults/inject.h"
#include "support/encode.h"

SUITE(passes);

enum { CALLS = 200000, CALL_NS = 3000 };

/* One thread, in which main is open throughout and has no exit, which --strict refuses. */
static const char *long_script(void) {
    struct tc_output *script = new_buffer();
    tc_output_string(script, "+1(5)@1 ");
    for (size_t ns = CALL_NS; ns <= (size_t)CALLS * CALL_NS; ns += CALL_NS)
        tc_output_format(script, "+2@%zu -2@%zu ", ns, ns + (size_t)random_below(CALL_NS));
    return text_of(script);
}

static double passes_since(const char *log) {
    const size_t read = take_bytes_read();
    return (double)read / (double)read_file(log).size;
}

static double passes_of(const char *log, const char *format, struct tc_options options,
                        enum tc_status expected) {
    const struct tc_trace_options sources = {.logs = &log, .log_count = 1, .jobs = 4};
    struct tc_profile *profile = NULL;
    struct tc_output *out = NULL;
    require_ok(tc_output_create_file("/dev/null", &out, &last_error));
    take_bytes_read();
    cr_assert_eq(
        tc_profile_open(&sources, tc_backend_find(format), &options, &profile, &last_error),
        expected);
    if (profile != NULL)
        require_ok(tc_profile_write(profile, out, &last_error));
    tc_profile_destroy(profile);
    tc_output_destroy(out);
    return passes_since(log);
}

#define EXPECT_PASSES(actual, least, most)                                                         \
    do {                                                                                           \
        const double passes = (actual);                                                            \
        cr_assert(passes >= (least) && passes < (most), "%.2f passes", passes);                    \
    } while (0)

static const struct tc_filter narrow = {.from_ns = 300000000, .to_ns = 301000000};

/* A shard that failed to join would be read again. */
Test(passes, stacks_take_one_even_if_they_are_refused) {
    const char *script = long_script();
    const char *const logs[] = {basic(script), fdr(script)};
    for (size_t i = 0; i < TC_COUNT(logs); i++) {
        EXPECT_PASSES(passes_of(logs[i], "folded", (struct tc_options){0}, TC_OK), 0.99, 1.1);
        EXPECT_PASSES(
            passes_of(logs[i], "folded", (struct tc_options){.strict = true}, TC_MALFORMED), 0.99,
            1.1);
    }
}

Test(passes, a_timeline_takes_one_more_over_its_window) {
    const char *script = long_script();
    const char *const logs[] = {basic(script), fdr(script)};
    for (size_t i = 0; i < TC_COUNT(logs); i++) {
        EXPECT_PASSES(passes_of(logs[i], "chrome", (struct tc_options){0}, TC_OK), 1.99, 2.1);
        EXPECT_PASSES(passes_of(logs[i], "chrome", (struct tc_options){.filter = narrow}, TC_OK),
                      0.99, 1.15);
    }
}

Test(passes, a_size_budget_takes_no_more_than_a_whole_timeline) {
    const char *log = fdr(long_script());
    for (enum tc_resolution each = TC_RESOLUTION_NS; each <= TC_RESOLUTION_US; each++)
        EXPECT_PASSES(passes_of(log, "chrome",
                                (struct tc_options){.max_bytes = 1000000, .resolution = each},
                                TC_OK),
                      1.99, 2.1);
}

Test(passes, a_resolved_trace_reads_only_the_window) {
    const char *log = fdr(long_script());
    struct tc_trace *trace = NULL;
    struct tc_profile *profiles[2] = {0};
    require_ok(tc_trace_open(&(struct tc_trace_options){.logs = &log, .log_count = 1}, &trace,
                             &last_error));
    require_ok(
        tc_profile_create(trace, tc_backend_find("folded"), NULL, &profiles[0], &last_error));
    take_bytes_read();
    require_ok(tc_profile_create(trace, tc_backend_find("account-text"),
                                 &(struct tc_options){.filter = narrow}, &profiles[1],
                                 &last_error));
    EXPECT_PASSES(passes_since(log), 0.001, 0.15);
    cr_assert_eq(tc_profile_repairs(profiles[1], TC_REPAIR_OPEN_AT_END), 1);
    tc_profile_destroy(profiles[0]);
    tc_profile_destroy(profiles[1]);
    tc_trace_close(trace);
}

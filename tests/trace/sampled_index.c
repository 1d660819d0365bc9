/* tc_profile_open samples a large basic-mode log. Whatever lies between the records that it looks
 * at, the result must be that of tc_trace_open, which reads them all. */
#include "faults/inject.h"
#include "support/encode.h"

SUITE(sampled_index);

enum { FLUSH_CALLS = 512, FLUSHES = 160 };

/* Flushes of `threads` threads in turn, with `odd` put in after `odd_at` calls. */
static const char *log_with(size_t threads, size_t odd_at, const char *odd) {
    struct tc_output *script = new_buffer();
    for (size_t call = 0; call < (size_t)FLUSHES * FLUSH_CALLS; call++) {
        if (call == odd_at)
            tc_output_string(script, odd);
        tc_output_format(script, " 1/%zu: +%zu@%zu -%zu@%zu ", 1 + call / FLUSH_CALLS % threads,
                         1 + call % 3, 1000 + 20 * call, 1 + call % 3, 1010 + 20 * call);
    }
    return basic(text_of(script));
}

/* Returns whether the log was read only once. */
static bool expect_same_result(const char *log) {
    const struct tc_trace_options sources = {.logs = &log, .log_count = 1};
    const struct tc_backend *backend = tc_backend_find("chrome");
    struct tc_profile *profile;
    struct tc_output *out = new_buffer();
    take_bytes_read();
    require_ok(tc_profile_open(&sources, backend, NULL, &profile, &last_error));
    const size_t read = take_bytes_read();
    require_ok(tc_profile_write(profile, out, &last_error));
    const struct outcome thorough = convert(&sources, backend, NULL);
    EXPECT_TEXT(text_of(out), thorough.out);
    const char *notice = tc_profile_notice(profile, 0);
    cr_assert_eq(notice == NULL, thorough.err[0] == '\0');
    if (notice != NULL)
        EXPECT_PART(thorough.err, notice);
    tc_profile_destroy(profile);
    return read < read_file(log).size * 3 / 2;
}

Test(sampled_index, whole_flushes_are_read_once) {
    cr_assert(expect_same_result(log_with(1, 0, "")));
    cr_assert(expect_same_result(log_with(3, 0, "")));
}

Test(sampled_index, a_short_flush_among_several_threads_is_found) {
    cr_assert(expect_same_result(log_with(3, 20 * FLUSH_CALLS, "1/9: +4@5 -4@6")));
}

Test(sampled_index, what_hides_inside_a_flush_is_not_missed) {
    const char *const oddities[] = {
        "1/9: +4@5 -4@6",      /* the earliest thread of all */
        "? ?", "+4@5 -4@6",    /* a step back */
        "+2@205780 -2@205790", /* a repeat */
    };
    for (size_t i = 0; i < TC_COUNT(oddities); i++)
        for (size_t threads = 1; threads <= 2; threads++)
            cr_assert_not(
                expect_same_result(log_with(threads, 20 * FLUSH_CALLS + 100, oddities[i])));
}

Test(sampled_index, a_hidden_thread_can_be_asked_for) {
    const char *log = log_with(1, 20 * FLUSH_CALLS + 100, "1/9: +4@5 -4@6");
    EXPECT_TEXT(output_of("trieconv stack --thread 9 %s", log), "thread_9;#4 1\n");
}

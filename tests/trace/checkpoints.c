/* Wherever checkpoints fall, and whichever query came first, every answer is the same. */
#include "support/encode.h"
#include "support/queries.h"

SUITE(checkpoints);

static void expect_same_answers(const char *log, unsigned jobs, uint64_t span_ns, bool detail) {
    static const char *const formats[] = {"chrome", "account-json", "report", "folded"};
    struct tc_trace *shared = open_log(log, jobs, true);
    for (size_t i = 0; i < 3 * TC_COUNT(formats); i++) {
        struct tc_options options = {.detail = detail, .no_inference = random_below(4) == 0};
        options.filter = random_window(span_ns);
        const char *format = formats[random_below(TC_COUNT(formats))];
        struct tc_trace *plain = open_log(log, 1, false);
        EXPECT_TEXT(ask(shared, format, options), ask(plain, format, options));
        tc_trace_close(plain);
    }
    tc_trace_close(shared);
}

enum { SCRIPT_NS = 6000 };

static uint64_t odd_time(uint64_t oddity, uint64_t now) {
    return oddity == 40 ? now << 45 : oddity == 41 ? now / 2 : now;
}

/* Short buffers, arguments and instants; with `irregular`, also missing ends and wild times. */
static const char *buffered_script(bool irregular) {
    struct tc_output *script = new_buffer();
    uint64_t open[64] = {0};
    size_t depth = 0;
    for (uint64_t now = 1; now < SCRIPT_NS; now += random_below(20)) {
        const uint64_t oddity = random_below(irregular ? 60 : 40);
        const uint64_t ticks = odd_time(oddity, now);
        if (oddity < 4)
            tc_output_format(script, oddity == 0 ? "!x@%" PRIu64 " " : "!7:y@%" PRIu64 " | ",
                             ticks);
        if (depth < TC_COUNT(open) && random_below(2) == 0) {
            open[depth] = 1 + random_below(6);
            tc_output_format(script, "+%" PRIu64 "%s@%" PRIu64 " ", open[depth++],
                             oddity % 3 == 0 ? text("(%" PRIu64 ",2)", now) : "", ticks);
        } else if (depth > 0 || irregular) {
            depth -= oddity == 42 && depth > 0;
            tc_output_format(script, "-%" PRIu64 "@%" PRIu64 " ",
                             depth > 0 && oddity != 43 ? open[--depth] : 1 + random_below(9),
                             ticks);
        }
    }
    return text_of(script);
}

Test(checkpoints, change_no_answer) {
    for (unsigned round = 0; round < 48; round++)
        expect_same_answers(
            fdr(text("%s 2: %s", buffered_script(round % 3 != 0), buffered_script(false))),
            1 + round % 4, SCRIPT_NS, false);
}

Test(checkpoints, lie_inside_long_segments_too) {
    char *script = (char *)random_script(30000, true);
    for (char *bar; (bar = strchr(script, '|')) != NULL;)
        *bar = ' ';
    expect_same_answers(fdr(script), 3, 10000000, false);
    expect_same_answers(basic(script), 2, 10000000, false);
}

Test(checkpoints, hold_across_gaps_and_inferred_exits) {
    struct tc_output *script = new_buffer();
    for (size_t ns = 0; ns < 4000000; ns += 4000)
        tc_output_format(
            script, "%s +2@%zu +3@%zu +4@%zu -4@%zu +2@%zu +3@%zu -3@%zu -2@%zu ",
            ns % 1000000 == 0 ? text("%s -8@%zu +1@%zu", repeated("? ", 1024), ns, ns) : "",
            ns + 20, ns + 40, ns + 3040, ns + 3060, ns + 3080, ns + 3100, ns + 3120, ns + 3140);
    tc_output_string(script, "-1@4000000");
    const char *log = basic(text_of(script));
    EXPECT_PART(convert_log(log, "folded").err, "by a guess");
    EXPECT_PART(convert_log(log, "folded").err, "3 gaps");
    output_of("trieconv convert -q -f packed %s -o packed", log);
    for (unsigned jobs = 1; jobs <= 3; jobs++) {
        expect_same_answers(log, jobs, 4000000, false);
        expect_same_answers("packed", jobs, 4000000, false);
    }
}

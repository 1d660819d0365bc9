/* Rule 11: the clock is set back. */
#include "support/chrome.h"
#include "support/encode.h"

SUITE(set_back);

#define START UINT64_C(1800000000000000000)
#define STEP (120 * GIGAHERTZ)
#define LATE "18000001200000000" /* two more digits make a time */
#define EARLY "18000000000000000"

Test(set_back, later_calls_keep_their_lengths_and_open_ones_are_partial) {
    const char *script = "+1@" LATE "00 +2(7)@" LATE "10 +3@" EARLY "20 -3@" EARLY "25 -2@" EARLY
                         "30 +2@" EARLY "40 -2@" EARLY "47 -1@" EARLY "50";
    const char *const logs[] = {basic(script), fdr(script)};
    for (size_t i = 0; i < TC_COUNT(logs); i++) {
        EXPECT_TEXT(calls_of(logs[i]),
                    "#1 0..40 partial\n#1;#2 10..20 partial\n#1;#2;#3 10..15\n#1;#2 30..37\n");
        EXPECT_PART(convert_log(logs[i], "chrome").out, "\"arg0\":7");
        EXPECT_PART(convert_log(logs[i], "account-json").out,
                    "\"count\":2,\"partial\":1,\"total_ns\":17,\"self_ns\":12,\"min_ns\":7");
        EXPECT_FAILURE(shell("trieconv stack --strict %s", logs[i]), 1, "1 step back");
    }
}

Test(set_back, the_last_event_may_show_it) {
    EXPECT_TEXT(calls_of(basic("+1@" LATE "00 +2@" LATE "10 -2@" LATE "20 -1@" EARLY "30")),
                "#1 0..20 partial\n#1;#2 10..20\n");
}

Test(set_back, one_early_time_moves_no_other) {
    EXPECT_TEXT(calls_of(basic("+1@" LATE "00 +2@" EARLY "10 -2@" LATE "20 -1@" LATE "30")),
                "#1 0..30\n#1;#2 0..20\n");
}

/* Inside two calls, one of which began before the log: events 1 ms apart, with a step before
 * `place`. */
static const char *log_with_step(size_t events, size_t place) {
    struct tc_output *script = new_buffer();
    tc_output_format(script, "+1@%" PRIu64 " ", START);
    for (size_t i = 1; i <= events + 2; i++)
        tc_output_format(script, "%s@%" PRIu64 " ",
                         i > events ? (i % 2 ? "-1" : "-9") : (i % 2 ? "+2" : "-2"),
                         START + i * 1000000 - (i >= place ? STEP : 0));
    return basic(text_of(script));
}

Test(set_back, it_is_the_same_wherever_batches_parts_and_windows_end) {
    const size_t places[] = {2, 4095, 4096, 65534, 65535, 65536, 100000};
    for (size_t i = 0; i < TC_COUNT(places); i++) {
        const char *log = log_with_step(120000, places[i]);
        const char *csv = output_of("trieconv account -f csv -j1 %s", log);
        EXPECT_PART(csv, text("2,60000,%s", repeated("1.000000e-03,", 5)));
        EXPECT_TEXT(output_of("trieconv account -f csv -j4 %s", log), csv);
        EXPECT_TEXT(calls_in(output_of("trieconv convert --from 119999.5ms %s", log)),
                    "#9 119999500000..120001000000 partial\n"
                    "#9;#1 119999500000..120000000000 partial\n");
        EXPECT_TEXT(output_of("trieconv convert -j4 %s | grep '\"B\"' | grep -c partial", log),
                    places[i] % 2 == 0 ? "3\n" : "2\n");
    }
}

Test(set_back, a_window_of_a_packed_copy_is_the_same) {
    const char *log = log_with_step(600000, 1000);
    output_of("trieconv convert -f packed %s -o copy", log);
    EXPECT_TEXT(output_of("trieconv stack --from 500s --to 501s copy"),
                "thread_1;#9;#1 500000000\nthread_1;#9;#1;#2 500000000\n");
}

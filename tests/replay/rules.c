/* Rules 1 to 6, each through both readers, in the aggregate and in the timeline. */
#include "support/chrome.h"
#include "support/encode.h"

SUITE(rules);

static void check(const char *script, const char *stacks, const char *calls, const char *repair) {
    const char *const logs[] = {basic(script), fdr(script)};
    for (size_t i = 0; i < TC_COUNT(logs); i++) {
        EXPECT_TEXT(folded(logs[i]), stacks);
        EXPECT_TEXT(calls_of(logs[i]), calls);
        EXPECT_PART(convert_log(logs[i], "info").out, repair);
    }
}

Test(rules, self_time_is_duration_less_callees) {
    check("+1@100 +2@110 -2@130 +2@140 -2@145 -1@200", "#1 75\n#1;#2 25\n",
          "#1 0..100\n#1;#2 10..30\n#1;#2 40..45\n", "repairs    none");
}

Test(rules, a_tail_exit_ends_the_call) {
    check("+1@0 +2@10 ~2@20 +3@20 -3@50 -1@60", "#1 20\n#1;#2 10\n#1;#3 30\n",
          "#1 0..60\n#1;#2 10..20\n#1;#3 20..50\n", "1 tail exit followed");
}

Test(rules, time_that_steps_back_keeps_the_order) {
    check("+1@1000 +2@3000 -2@2900 -1@4000", "#1 3000\n", "#1 0..3000\n#1;#2 2000..2000\n",
          "1 backward timestamp");
}

Test(rules, an_outer_exit_ends_the_frames_above_it) {
    check("+1@1000 +2@2000 +3@3000 -1@9000", "#1 1000\n#1;#2 1000\n#1;#2;#3 6000\n",
          "#1 0..8000\n#1;#2 1000..8000 partial\n#1;#2;#3 2000..8000 partial\n",
          "2 calls with no exit");
}

Test(rules, an_outer_exit_takes_the_nearest_match) {
    check("+1@0 +1@10 +2@20 -1@30 -1@50", "#1 30\n#1;#1 10\n#1;#1;#2 10\n",
          "#1 0..50\n#1;#1 10..30\n#1;#1;#2 20..30 partial\n", "1 call with no exit");
}

Test(rules, an_exit_with_nothing_open_is_the_caller_of_all_before) {
    check("+3@10 -3@20 -2@30 +4@40 -4@45 -1@60 +5@70 -5@71",
          "#1 25\n#1;#2 10\n#1;#2;#3 10\n#1;#4 5\n#5 1\n",
          "#1 0..50 partial\n#1;#2 0..20 partial\n#1;#2;#3 0..10\n#1;#4 30..35\n#5 60..61\n",
          "2 calls with no entry");
}

Test(rules, a_stray_exit_is_ignored) {
    check("+1@1000 +2@2000 -9@3000 +3@4000 -3@5000 -2@6000 -1@9000",
          "#1 4000\n#1;#2 3000\n#1;#2;#3 1000\n",
          "#1 0..8000\n#1;#2 1000..5000\n#1;#2;#3 3000..4000\n", "1 stray exit");
}

Test(rules, a_stray_exit_does_not_end_a_call_older_than_the_log) {
    check("+2@0 -1@10 -2@20 -1@30", "#1 10\n#1;#2 20\n", "#1 0..30 partial\n#1;#2 0..20\n",
          "1 stray exit");
}

Test(rules, open_frames_end_at_the_threads_last_time) {
    check("+1@1000 +2@2000 -2@3000 +3@4000 2: +4@1000 -4@9000", "#1 2000\n#1;#2 1000\n#4 8000\n",
          "#1 0..3000 partial\n#1;#2 1000..2000\n#1;#3 3000..3000 partial\n#4 0..8000\n",
          "2 calls still open");
}

Test(rules, one_tid_in_two_processes_is_two_threads) {
    check("1/5: +1@1000 2/5: +2@1500 1/5: -1@2000 2/5: -2@3000", "#1 1000\n#2 1500\n",
          "#1 0..1000\n#2 500..2000\n", "repairs    none");
}

Test(rules, strict_refuses_guesses_only) {
    const char *const refused[] = {"+1@0 +2@1 -1@2", "-1@0", "+1@0 -2@1 -1@2", "+1@0",
                                   "+1@0 ? -1@1"};
    for (size_t i = 0; i < TC_COUNT(refused); i++) {
        const struct outcome outcome = shell("trieconv stack --strict -q %s", basic(refused[i]));
        EXPECT_FAILURE(outcome, 1, "--strict refuses");
        EXPECT_TEXT(outcome.out, "");
    }
    EXPECT_TEXT(output_of("trieconv stack --strict %s", basic("+1@5 +2@4 ~2@6 -1@7")),
                "thread_1;#1 1\nthread_1;#1;#2 1\n");
}

Test(rules, many_repairs_make_one_summary) {
    const char *log = basic(text("+1@1 %s", repeated("-2@2 ", 2000)));
    EXPECT_TEXT(shell("trieconv stack %s", log).err,
                text("trieconv: %s: repaired: 2,000 stray exits ignored; 1 call still open at "
                     "the end\n",
                     log));
}

Test(rules, depth_takes_no_recursion) {
    const char *thread = text("%s%s", repeated("+1@1 ", 100000), repeated("-1@9 ", 100000));
    const char *log = fdr(text("%s 2: %s", thread, thread));
    EXPECT_TEXT(folded(log), text("%s#1 16\n", repeated("#1;", 99999)));
    cr_assert_eq(count_of(convert_log(log, "chrome").out, "\"ph\":\"E\""), 200000);
}

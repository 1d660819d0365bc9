/* The logs that clang 14 and 22 made of fixtures/calc.cpp, against what that program does. */
#include "support/chrome.h"

SUITE(real_logs);

static const char *const compilers[] = {"clang14", "clang22"};

static struct outcome run(const char *compiler, const char *command, const char *log) {
    const struct outcome outcome =
        shell("cd fixtures/%s && trieconv %s -m calc %s", compiler, command, log);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    return outcome;
}

static void expect_counts(const char *log, const char *part, const char *notice) {
    for (size_t i = 0; i < TC_COUNT(compilers); i++) {
        const struct outcome counts =
            run(compilers[i], "stack --merge-threads --weight count --names short", log);
        EXPECT_PART(counts.out, part);
        EXPECT_PART(counts.err, notice);
    }
}

Test(real_logs, both_modes_of_both_compilers_hold_the_same_calls) {
    const char *command = "stack --merge-threads --weight count --strict";
    const char *counts = run("clang22", command, "serve.basic").out;
    EXPECT_PART(counts, "\nmain;calc::serve(void*);calc::handle(long, char const*) 9\n");
    EXPECT_PART(counts, "calc::reply(long);calc::sign(long);void calc::mix<300>(long) 9\n");
    for (size_t i = 0; i < TC_COUNT(compilers); i++) {
        EXPECT_TEXT(run(compilers[i], command, "serve.basic").out, counts);
        EXPECT_TEXT(run(compilers[i], command, "serve.fdr").out, counts);
        EXPECT_TEXT(run(compilers[i], command, "serve.fdr").err, "");
    }
}

Test(real_logs, arguments_and_events_reach_the_timeline) {
    for (size_t i = 0; i < TC_COUNT(compilers); i++) {
        const char *json = run(compilers[i], "convert", "serve.fdr").out;
        cr_assert_eq(count_of(calls_in(json), "calc::handle(long, char const*) "), 18);
        cr_assert_eq(count_of(json, "{\"data\":\"served\"}"), 2);
        EXPECT_PART(json, "\"args\":{\"arg0\":108}");
        EXPECT_PART(json, "\"process_name\",\"args\":{\"name\":\"calc\"}");
    }
}

Test(real_logs, a_wrapped_ring_finds_its_callers) {
    expect_counts("ring.fdr", "\nmain;calc::serve;calc::handle ", "with no entry");
}

Test(real_logs, a_repeated_buffer_counts_once) {
    expect_counts("blocked.fdr", "\nmain;calc::serve;calc::handle 9\n", "1 repeated buffer");
}

Test(real_logs, a_fork_counts_the_parents_calls_once) {
    expect_counts("fork.basic", "\nmain;calc::spawn;calc::mix 1\nmain;calc::spawn;calc::reply 1\n",
                  "1 repeated buffer");
}

Test(real_logs, exit_leaves_its_callers_open) {
    expect_counts("exit.basic", "main 1\nmain;calc::quit 1\n", "2 calls still open");
}

Test(real_logs, a_throw_ends_with_its_catcher) {
    expect_counts("throw.basic", "\nmain;calc::handle 2\n", "7 calls with no exit");
}

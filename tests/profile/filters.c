/* Filters, the size budget and whole microseconds. */
#include "support/chrome.h"
#include "support/encode.h"

#include <stdlib.h>

SUITE(filters);

#define NESTED "+1@0 +2@10 +3@20 -3@30 -2@40 +3@50 +2@55 -2@65 -3@70 -1@100"

/* The same filter through an aggregate, a timeline and records. */
static void check(const char *script, const char *filter, const char *stacks, const char *calls) {
    const char *input = text("%s %s", filter, fdr(script));
    EXPECT_TEXT(output_of("trieconv stack --merge-threads %s", input), stacks);
    EXPECT_TEXT(calls_in(output_of("trieconv convert %s", input)), calls);
    EXPECT_TEXT(output_of("trieconv convert -f yaml %s | trieconv stack --merge-threads", input),
                stacks);
}

Test(filters, a_window_clips_calls_and_keeps_those_around_it) {
    check(
        NESTED, "--from 25ns --to 55ns", "#1 10\n#1;#2 10\n#1;#2;#3 5\n#1;#3 5\n",
        "#1 25..55 partial\n#1;#2 25..40 partial\n#1;#2;#3 25..30 partial\n#1;#3 50..55 partial\n");
    check("+3@0 -3@10 -2@50 -1@60", "--from 10ns --to 20ns", "#1;#2 10\n",
          "#1 10..20 partial\n#1;#2 10..20 partial\n");
}

Test(filters, a_hidden_calls_time_goes_to_its_nearest_visible_caller) {
    check(NESTED, "--hide '^#2$'", "#1 70\n#1;#3 30\n", "#1 0..100\n#1;#3 20..30\n#1;#3 50..70\n");
    check(NESTED, "--hide 2 --hide 3", "#1 100\n", "#1 0..100\n");
}

Test(filters, focus_makes_roots_of_the_outermost_matches) {
    check(NESTED, "--focus 2", "#2 30\n#2;#3 10\n", "#2 10..40\n#2;#3 20..30\n#2 55..65\n");
    EXPECT_FAILURE(shell("trieconv stack --focus nothing %s", basic(NESTED)), 0, "leave no calls");
    EXPECT_FAILURE(shell("trieconv stack --focus '(' %s", basic(NESTED)), 2,
                   "no regular expression");
}

Test(filters, depth_counts_the_calls_that_are_shown) {
    check(NESTED, "--max-depth 2", "#1 50\n#1;#2 30\n#1;#3 20\n",
          "#1 0..100\n#1;#2 10..40\n#1;#3 50..70\n");
    check(NESTED, "--max-depth 1 --hide 1", "#2 30\n#3 20\n", "#2 10..40\n#3 50..70\n");
}

Test(filters, threads_are_chosen_by_id_or_name) {
    const char *script = "+1@0 -1@1 2: +2@5 -2@7 3/2: +3@0 -3@3";
    check(script, "--thread 2", "#2 2\n#3 3\n", "#2 5..7\n#3 0..3\n");
    check(script, "--thread main --thread 3/2", "#1 1\n#3 3\n", "#1 0..1\n#3 0..3\n");
    EXPECT_FAILURE(shell("trieconv stack --thread 9 %s", basic(script)), 1, "no thread is '9'");
}

Test(filters, they_hold_for_statistics_sums_and_instants) {
    EXPECT_TEXT(output_of("trieconv account -f json --hide 3 --to 60ns %s | jq -c '.functions[] | "
                          "[.count, .self_ns, .max_ns]'",
                          basic(NESTED)),
                "[1,25,null]\n[2,35,30]\n");
    EXPECT_TEXT(output_of("printf 'a 1\\na;b 2\\na;b;c 4\\n' | trieconv stack --hide b"),
                "a 3\na;c 4\n");
    const char *log = fdr("+1@0 !out@1 +2@2 +3@3 !in@4 -3@5 -2@6 -1@7");
    EXPECT_TEXT(output_of("trieconv convert --focus 2 --hide 3 %s | grep -o '\"data[^}]*'", log),
                "\"data\":\"in\"\n");
}

static uint64_t sum_of(const char *arguments) {
    return strtoull(
        output_of("trieconv stack %s | awk '{ s += $NF } END { printf \"%%.0f\", s }'", arguments),
        NULL, 10);
}

Test(filters, time_is_conserved) {
    const char *log = fdr(text("+7@0 %s", random_script(150000, false)));
    const uint64_t all = sum_of(log);
    cr_assert_gt(all, 0);
    cr_assert_eq(sum_of(text("%s --hide '1|3'", log)), all);
    cr_assert_eq(sum_of(text("%s --max-depth 3", log)), all);
    cr_assert_eq(sum_of(text("%s -j4 --to 9ms", log)) +
                     sum_of(text("%s -j4 --from 9ms --to 50ms", log)) +
                     sum_of(text("%s --from 50ms", log)),
                 all);
}

Test(filters, a_budget_is_never_passed_and_is_half_used) {
    const char *log = fdr(random_script(30000, true));
    static const char *const formats[] = {"chrome", "chrome --events complete --totals", "perfetto",
                                          "speedscope"};
    for (size_t i = 0; i < TC_COUNT(formats); i++) {
        for (size_t budget = 5000; budget < 400000; budget *= 7) {
            const struct outcome fitted =
                shell("trieconv convert -f %s --max-size %zu %s -o out", formats[i], budget, log);
            EXPECT_FAILURE(fitted, 0, "--granularity");
            const size_t size = read_file("out").size;
            cr_assert(size <= budget && size >= budget / 2, "%zu of %zu", size, budget);
            const uint64_t chosen =
                strtoull(strstr(fitted.err, "--granularity") + strlen("--granularity"), NULL, 10);
            output_of("trieconv convert -f %s --granularity %" PRIu64 "ns %s | cmp - out",
                      formats[i], chosen, log);
        }
    }
    EXPECT_FAILURE(shell("trieconv convert --max-size 1G %s", log), 0, "all calls fit");
    EXPECT_FAILURE(shell("trieconv convert --max-size 100 %s", log), 1, "with no calls at all");
}

Test(filters, what_viewers_cannot_open_is_pointed_out) {
    EXPECT_FAILURE(shell("trieconv convert %s", basic(repeated("+1@1 ", 600))), 0,
                   "--max-depth 512");
    output_of("echo '- {id: 1, function-name: %s}' >map", repeated("x", 60000));
    EXPECT_FAILURE(
        shell("trieconv convert -m map %s >/dev/null", basic(repeated("+1@1 -1@1 ", 5000))), 0,
        "--max-size");
}

/* The listing of a timeline shows that its calls nest, and that siblings do not overlap. */
Test(filters, whole_microseconds_round_each_duration_down_and_keep_the_nesting) {
    const char *durations =
        "| awk '{ split($2, t, /[.][.]/); print $1, int((t[2] - t[1]) / 1000), $3 }'";
    for (size_t round = 0; round < 30; round++) {
        const char *log = fdr(random_script(round == 0 ? 12000 : 200, round % 2));
        const char *json = output_of("trieconv convert --resolution us %s", log);
        const char *rounded = calls_in(json);
        const char *exact = calls_of(log);
        cr_assert_eq(count_of(json, "."), 0);
        EXPECT_TEXT(output_of("cat %s %s", write_file(rounded, strlen(rounded)), durations),
                    output_of("cat %s %s", write_file(exact, strlen(exact)), durations));
    }
    EXPECT_TEXT(calls_in(output_of("trieconv convert --resolution us --events complete %s",
                                   fdr("!x@0 +1@900 +2@1000 -2@2000 -1@2800 +1@3100 -1@4100"))),
                "#1 0..1000\n#1;#2 0..1000\n#1 3000..4000\n");
}

/* Rule 12: a thread id comes round. */
#include "support/chrome.h"
#include "support/encode.h"

SUITE(restarts);

/* Thread 1 writes `first`, and after many records of thread 2, which begins with function 8,
 * `second`. */
static const char *script_of(const char *first, const char *second) {
    return text("%s 2: %s 1: %s", first, repeated("+8@0 -8@0 ", 100), second);
}

static void check(const char *first, const char *second, const char *stacks, bool restarts) {
    const char *const logs[] = {basic(script_of(first, second)), fdr(script_of(first, second))};
    for (size_t i = 0; i < TC_COUNT(logs); i++) {
        const struct outcome outcome = shell("trieconv stack --merge-threads %s", logs[i]);
        EXPECT_TEXT(outcome.out, stacks);
        cr_assert_eq(count_of(outcome.err, "1 thread with a reused id"), restarts);
        const struct outcome copy =
            shell("trieconv convert -q -f packed %s | trieconv stack --merge-threads", logs[i]);
        EXPECT_TEXT(copy.out, stacks);
        cr_assert_eq(count_of(copy.err, "gap"), 0);
    }
}

#define LEFT_OPEN "+1@10 +2@11 -2@13"

Test(restarts, a_thread_that_starts_again_at_a_root_is_a_new_one) {
    check(LEFT_OPEN, "+1@900 +2@901 -2@903", "#1 2\n#1;#2 4\n", true);
    check(LEFT_OPEN, "+8@900 -8@905", "#1 1\n#1;#2 2\n#8 5\n", true);
    EXPECT_TEXT(calls_in(output_of("trieconv convert --thread 1 %s",
                                   fdr(script_of(LEFT_OPEN, "+1@900 -1@905")))),
                "#1 10..13 partial\n#1;#2 11..13\n#1 900..905\n");
}

Test(restarts, recursion_that_returns_is_untouched) {
    check(LEFT_OPEN, "+1@20 -1@25 -1@30", "#1 13\n#1;#1 5\n#1;#2 2\n", false);
}

Test(restarts, a_call_of_no_root_is_untouched) {
    check(LEFT_OPEN, "+2@20 -2@25", "#1 8\n#1;#2 7\n", false);
}

Test(restarts, recursion_after_a_full_buffer_is_untouched) {
    const char *full = text("+1@10 %s +3@10", repeated("+2@10 -2@10 ", 511));
    check(full, "+1@20 +2@21 -2@23", "#1;#3 10\n#1;#3;#1 1\n#1;#3;#1;#2 2\n", false);
}

Test(restarts, an_id_whose_calls_have_all_ended_needs_no_repair) {
    check("+1@10 -1@13", "+1@900 -1@905", "#1 8\n", false);
}

Test(restarts, typed_events_make_a_full_buffer_look_short) {
    EXPECT_TEXT(folded(fdr("+1@10 !9:a@11 | +1@20 +2@21 -2@23")), "#1 10\n#1;#1 1\n#1;#1;#2 2\n");
}

Test(restarts, a_forked_childs_short_flush_ends_no_thread) {
    const char *script = text("+1@10 +2@11 -2@13 2/2: %s 1/1: +1@10 +2@11 -2@13 +8@20 -8@25",
                              repeated("+8@15 -8@15 ", 100));
    EXPECT_TEXT(folded(basic(script)), "#1 8\n#1;#2 2\n#1;#8 5\n");
}

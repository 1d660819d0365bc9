/* Rule 7 without the program. Real programs are in tests/real/unwinding.test.mjs. */
#include "support/chrome.h"
#include "support/encode.h"

SUITE(unwinding);

enum { STEP_TICKS = 20, PAUSE_TICKS = 3000 };

/* Gives each word its time. The word "_" is a pause, such as the unwinder makes. */
static const char *timed(const char *words) {
    struct tc_output *script = new_buffer();
    uint64_t now = 0;
    for (const char *word = words; *word != '\0'; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (*word == '?')
            tc_output_string(script, "? ");
        else if (*word != '_')
            tc_output_format(script, "%.*s@%" PRIu64 " ", length, word, now);
        now += *word == '_' ? PAUSE_TICKS : STEP_TICKS;
        word += length;
    }
    return text_of(script);
}

/* 1 calls 2 in a loop, which calls 3. Every other time 3 throws, and 1's handler calls 4. */
static const char *server(size_t throws, const char *pause) {
    return repeated(text("+2 +3 %s +4 -4 +2 +3 -3 -2 ", pause), throws);
}

static const char *server_counts(size_t throws) {
    return text("#1 1\n#1;#2 %zu\n#1;#2;#3 %zu\n#1;#4 %zu\n", 2 * throws, 2 * throws, throws);
}

Test(unwinding, the_trie_does_not_grow_with_the_throws) {
    for (size_t throws = 1000; throws <= 100000; throws *= 10) {
        const char *script = timed(text("+1 %s -1", server(throws, "_")));
        EXPECT_TEXT(folded_counts(basic(script)), server_counts(throws));
        EXPECT_TEXT(folded_counts(fdr(script)), server_counts(throws));
    }
}

Test(unwinding, frames_that_no_exit_ends_stay_open_and_the_program_is_asked_for) {
    const char *log = basic(timed(text("+1 %s", server(100, "_"))));
    EXPECT_TEXT(folded(log), output_of("trieconv stack --merge-threads --no-inference %s", log));
    const char *notices = shell("trieconv stack %s", log).err;
    EXPECT_PART(notices, "201 calls stay open, one inside the other");
    EXPECT_PART(notices, "with -m");
}

Test(unwinding, a_jump_without_a_pause_shows_in_habits) {
    const char *script = timed(text("+1 +4 -4 %s -1", server(1000, "")));
    EXPECT_TEXT(folded_counts(basic(script)), "#1 1\n#1;#2 2000\n#1;#2;#3 2000\n#1;#4 1001\n");
}

Test(unwinding, a_catcher_older_than_the_log_keeps_its_callers) {
    const char *script = timed(text("-3 -2 %s -1 +5 -5 -9", server(1000, "_")));
    EXPECT_TEXT(folded_counts(fdr(script)),
                "#9 1\n#9;#1 1\n#9;#1;#2 2001\n#9;#1;#2;#3 2001\n#9;#1;#4 1000\n#9;#5 1\n");
}

/* As in a ring, or a forked child. */
Test(unwinding, the_exit_of_an_older_catcher_proves_one_throw) {
    const char *clean = repeated("+2 +3 -3 -2 ", 1000);
    EXPECT_TEXT(folded_counts(fdr(timed(text("%s +2 +3 _ %s -1 -9", clean, clean)))),
                "#9 1\n#9;#1 1\n#9;#1;#2 2001\n#9;#1;#2;#3 2001\n");
}

Test(unwinding, frames_that_were_open_are_not_cut_short) {
    const char *work = repeated("+3 -3 _ +4 -4 ", 2000);
    const char *const scripts[] = {text("+1 +3 -3 +2 %s _ -1", work),   /* throws at its end */
                                   text("+1 +2 %s +2 %s", work, work)}; /* exits in recursion */
    for (size_t i = 0; i < TC_COUNT(scripts); i++) {
        const char *log = basic(timed(scripts[i]));
        EXPECT_TEXT(folded(log),
                    output_of("trieconv stack --merge-threads --no-inference %s", log));
    }
}

Test(unwinding, a_recursion_that_never_returns_stays_whole) {
    const char *const pages[] = {repeated("+2 +4 -4 ", 200), repeated("+2 +3 ", 100),
                                 repeated("+2 +3 +4 -4 ", 3), repeated("+2 -2 +2 +3 ", 100)};
    for (size_t i = 0; i < TC_COUNT(pages); i++) {
        const char *log = basic(timed(text("+1 %s", repeated(text("%s _ ", pages[i]), 2000))));
        EXPECT_TEXT(output_of("trieconv account %s", log),
                    output_of("trieconv account --no-inference %s", log));
    }
}

Test(unwinding, a_short_thread_may_throw_every_time) {
    const char *log = basic(timed(text("+1 %s -1", repeated("+2 +3 _ ", 20))));
    EXPECT_TEXT(folded_counts(log), "#1 1\n#1;#2 20\n#1;#2;#3 20\n");
}

Test(unwinding, most_calls_may_jump) {
    const char *calls = repeated("+2 +3 -3 -2 +2 +3 +2 +3 +2 +3 ", 200);
    EXPECT_TEXT(folded_counts(basic(timed(text("+1 %s +2 +3 -3 -2 -1", calls)))),
                "#1 1\n#1;#2 801\n#1;#2;#3 801\n");
}

/* As when a message is printed before a longjmp. */
Test(unwinding, only_some_jumps_may_pause) {
    const char *const tries[][3] = {{"+2 +3 -3 -2 ", "+2 +3 ", "#1;#2 4000\n#1;#2;#3 4000\n"},
                                    {"+2 -2 ", "+2 ", "#1;#2 4000\n"}};
    for (size_t i = 0; i < TC_COUNT(tries); i++) {
        const char *round = text("+4 -4 %s +4 -4 %s", tries[i][0], tries[i][1]);
        const char *rounds = text("%s %s", repeated(text("%s _ ", round), 3), round);
        EXPECT_TEXT(folded_counts(basic(timed(text("+1 %s -1", repeated(rounds, 500))))),
                    text("#1 1\n%s#1;#4 4000\n", tries[i][2]));
    }
}

Test(unwinding, the_catcher_may_call_a_recursion_that_has_no_cleanups) {
    const char *success = "+2 +2 -2 +2 -2 -2 ";
    const char *rounds = text("+2 +2 +3 _ %s", repeated(success, 9));
    EXPECT_TEXT(folded_counts(basic(timed(text("+1 %s -1", repeated(rounds, 300))))),
                "#1 1\n#1;#2 3000\n#1;#2;#2 5700\n#1;#2;#2;#3 300\n");
}

Test(unwinding, both_sides_of_a_gap_are_mended) {
    const char *half = server(1000, "_");
    const char *log =
        basic(timed(text("+1 %s -1 %s _ +1 %s -1", half, repeated("? ", 1024), half)));
    EXPECT_TEXT(folded_counts(log), "#1 2\n#1;#2 4000\n#1;#2;#3 4000\n#1;#4 2000\n");
}

Test(unwinding, the_number_of_jobs_makes_no_difference) {
    const char *log = basic(timed(text("+9 +1 %s -1 +5 +2 _ -5 -9", server(40000, "_"))));
    output_of("trieconv convert --jobs 1 %s >alone; test -s alone", log);
    for (int jobs = 2; jobs <= 5; jobs++)
        output_of("trieconv convert --jobs %d %s | cmp - alone", jobs, log);
}

Test(unwinding, a_jump_straight_to_a_frame_that_returns_is_left_to_rule_3) {
    const char *log = basic(timed(text("+1 %s -1", repeated("+2 +4 -4 +3 _ +4 -4 +5 -2 ", 1000))));
    EXPECT_TEXT(
        folded_counts(log),
        "#1 1\n#1;#2 1000\n#1;#2;#3 1000\n#1;#2;#3;#4 1000\n#1;#2;#3;#5 1000\n#1;#2;#4 1000\n");
}

Test(unwinding, inferred_ends_are_partial_and_counted) {
    const char *log = basic(timed(text("+1 %s -1", server(1000, "_"))));
    cr_assert_eq(count_of(calls_of(log), " partial"), 2000);
    EXPECT_PART(output_of("trieconv info %s", log), "2,000 calls with no exit ended by a guess");
    EXPECT_PART(output_of("trieconv info --no-inference %s", log),
                "2,000 calls with no exit (exception, longjmp) ended with a caller");
}

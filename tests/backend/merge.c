#include "support/encode.h"

SUITE(merge);

static struct tc_profile *profile_of(const char *log, const char *format) {
    struct tc_profile *profile = NULL;
    require_ok(tc_profile_open(&(struct tc_trace_options){.logs = &log, .log_count = 1},
                               tc_backend_find(format), NULL, &profile, &last_error));
    return profile;
}

static struct tc_profile *profile_of_text(const char *stacks) {
    return profile_of(write_file(stacks, strlen(stacks)), "folded");
}

/* Destroys the parts. NULL on failure. */
static struct tc_profile *merged(struct tc_profile *a, struct tc_profile *b, const char *format) {
    struct tc_profile *sum = NULL;
    tc_profile_merge((const struct tc_profile *[]){a, b}, 2, tc_backend_find(format), NULL, &sum,
                     &last_error);
    tc_profile_destroy(a);
    tc_profile_destroy(b);
    return sum;
}

/* Destroys the profile. */
static const char *written(struct tc_profile *profile) {
    struct tc_output *out = new_buffer();
    cr_assert_not_null(profile, "%s", last_error.text);
    require_ok(tc_profile_write(profile, out, &last_error));
    tc_profile_destroy(profile);
    return text_of(out);
}

Test(merge, functions_are_matched_by_name) {
    EXPECT_TEXT(written(merged(profile_of_text("a;b 5\n"), profile_of_text("x;y 7\n"), "folded")),
                "a;b 5\nx;y 7\n");
    EXPECT_TEXT(
        written(merged(profile_of_text("b;c 5\n"), profile_of_text("a 1\nb;c 7\n"), "folded")),
        "a 1\nb;c 12\n");
}

Test(merge, tries_that_number_their_functions_differently_are_refused) {
    struct tc_profile *parts[] = {profile_of_text("a;b 5\n"), profile_of_text("a;b 1\n"),
                                  profile_of_text("x;y 7\n")};
    struct tc_trie *own = NULL;
    require_ok(tc_trie_create(NULL, &own, &last_error));
    struct tc_trie *const targets[] = {own, tc_profile_stacks(parts[0], 0)->trie};
    for (size_t i = 0; i < TC_COUNT(targets); i++) {
        require_ok(tc_trie_merge(targets[i], tc_profile_stacks(parts[1], 0)->trie, &last_error));
        cr_assert_eq(tc_trie_merge(targets[i], tc_profile_stacks(parts[2], 0)->trie, &last_error),
                     TC_INVALID);
    }
    EXPECT_TEXT(written(parts[0]), "a;b 6\n");
    tc_profile_destroy(parts[1]);
    tc_profile_destroy(parts[2]);
    tc_trie_destroy(own);
}

/* Rows without their ids, which a merged profile numbers anew. */
static const char *rows_of(const char *json) {
    return output_of("jq -c '[.functions[] | del(.id)] | sort' %s", write_file(json, strlen(json)));
}

Test(merge, any_grouping_gives_what_the_logs_give_together) {
    const char *a = basic(text("%s 2: %s", random_script(400, true), random_script(400, false)));
    const char *b = fdr(text("2: %s", random_script(400, true)));
    const char *c = fdr(text("3/3: %s", random_script(400, true)));
    EXPECT_TEXT(
        written(merged(profile_of(a, "tree"),
                       merged(profile_of(b, "html"), profile_of(c, "folded"), "tree"), "folded")),
        output_of("trieconv stack %s %s %s", a, b, c));
    const char *percentiles =
        written(merged(merged(profile_of(c, "graph"), profile_of(a, "account-csv"), "account-text"),
                       profile_of(b, "account-text"), "account-json"));
    EXPECT_TEXT(rows_of(percentiles),
                rows_of(output_of("trieconv account -f json %s %s %s", a, b, c)));
}

static const char *maxima_of(const char *json) {
    return output_of("jq -c '[.functions | sort_by(.name)[].max_ns]' %s",
                     write_file(json, strlen(json)));
}

Test(merge, a_row_with_calls_that_came_as_sums_has_no_percentiles) {
    const char *calls = basic("+1@0 -1@5 +2@5 -2@8 +3@8 -3@9");
    const char *sums = basic("+1@0 -1@50 +3@50");
    EXPECT_TEXT(maxima_of(written(merged(profile_of(sums, "folded"),
                                         profile_of(calls, "account-json"), "account-json"))),
                "[null,3,1]\n");
    EXPECT_TEXT(maxima_of(output_of("echo '#2;#1 9' | trieconv account -f json %s -", calls)),
                "[null,null,1]\n");
}

Test(merge, repairs_add_up) {
    struct tc_profile *sum = merged(profile_of(basic("+1@0"), "folded"),
                                    profile_of(fdr("+1@0 +2@1"), "folded"), "folded");
    cr_assert_eq(tc_profile_repairs(sum, TC_REPAIR_OPEN_AT_END), 3);
    tc_profile_destroy(sum);
}

Test(merge, what_would_be_wrong_is_refused) {
    const char *log = basic("+1@0 -1@5");
    static const char *const cases[][4] = {{"folded", "folded", "chrome", "no timeline"},
                                           {"graph", "account-text", "graph", "by function"},
                                           {"report", "folded", "folded", "ticks cannot be added"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        cr_assert_null(
            merged(profile_of(log, cases[i][0]), profile_of(log, cases[i][1]), cases[i][2]));
        EXPECT_PART(last_error.text, cases[i][3]);
    }
}

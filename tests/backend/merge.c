#include "support/encode.h"

SUITE(merge);

static struct tc_profile *profile_with(const char *log, const char *format,
                                       const struct tc_options *options) {
    struct tc_profile *profile = NULL;
    require_ok(tc_profile_open(&(struct tc_trace_options){.logs = &log, .log_count = 1},
                               tc_backend_find(format), options, &profile, &last_error));
    return profile;
}

static struct tc_profile *profile_of(const char *log, const char *format) {
    return profile_with(log, format, NULL);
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

/* Destroys the part. NULL on failure. */
static struct tc_profile *merged_alone(struct tc_profile *part, const char *format,
                                       const struct tc_options *options) {
    struct tc_profile *sum = NULL;
    tc_profile_merge((const struct tc_profile *[]){part}, 1, tc_backend_find(format), options, &sum,
                     &last_error);
    tc_profile_destroy(part);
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

Test(merge, nameless_functions_of_different_processes_get_a_notice) {
    struct tc_profile *sum = merged(profile_of(basic("7/7: +1@0 -1@2"), "folded"),
                                    profile_of(basic("8/8: +1@0 -1@3"), "folded"), "folded");
    cr_assert_not_null(tc_profile_advice(sum, 0));
    EXPECT_PART(tc_profile_advice(sum, 0),
                "1 other log: functions without names are matched by id");
    tc_profile_destroy(sum);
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

static const char *at_two_gigahertz(const char *script) {
    return encode((struct encoding){.version = 3, .hz = 2 * GIGAHERTZ}, script);
}

Test(merge, a_part_in_ticks_keeps_its_clock) {
    const char *log = at_two_gigahertz("+1@0 +2@10 -2@30 -1@100");
    struct tc_profile *again = merged_alone(profile_of(log, "report"), "report", NULL);
    cr_assert_null(tc_profile_notice(again, 0));
    EXPECT_TEXT(written(merged(again, profile_of(log, "folded"), "folded")),
                "thread_1;#1 80\nthread_1;#1;#2 20\n");
    EXPECT_TEXT(written(merged_alone(profile_of(log, "report"), "report", NULL)),
                convert_log(log, "report").out);

    struct tc_profile *mixed =
        merged(profile_of(log, "report"), profile_of(basic("+1@0 -1@5"), "report"), "report");
    cr_assert_null(merged_alone(mixed, "folded", NULL));
    EXPECT_PART(last_error.text, "different clocks");
}

Test(merge, threads_keep_their_names) {
    const char json[] =
        "[{\"ph\":\"M\",\"tid\":4,\"name\":\"thread_name\",\"args\":{\"name\":\"io\"}},"
        "{\"ph\":\"X\",\"tid\":4,\"ts\":0,\"dur\":1,\"name\":\"a\"},"
        "{\"ph\":\"X\",\"tid\":5,\"ts\":0,\"dur\":1,\"name\":\"b\"}]";
    const struct tc_options options = {.filter.threads = {&(const char *){"io"}, 1}};
    EXPECT_TEXT(written(merged_alone(profile_of_text(json), "folded", &options)),
                "thread_4;a 1000\n");
}

Test(merge, counts_of_folded_stacks_never_become_times) {
    const struct tc_options by_count = {.weight = TC_WEIGHT_COUNT};
    struct tc_profile *sum = merged_alone(profile_with(write_file("a 3\n", 4), "folded", &by_count),
                                          "folded", &by_count);
    cr_assert_not_null(sum);
    cr_assert_null(merged_alone(sum, "folded", NULL));
    EXPECT_PART(last_error.text, "`weight`");
    cr_assert_null(merged_alone(profile_of_text("a 3\n"), "folded", &by_count));
}

Test(merge, what_a_part_cannot_give_is_refused_and_the_remedy_works) {
    const char *log = at_two_gigahertz("+1@0 +2@2 -2@4 -1@6");
    const struct {
        const char *part, *format;
        struct tc_options options;
        const char *message;
    } cases[] = {{"folded", "folded", {.names = TC_NAMES_SHORT}, "the same `names`"},
                 {"folded", "folded", {.detail = true}, "the same `detail`"},
                 {"folded", "folded", {.no_inference = true}, "the same `no_inference`"},
                 {"account-csv", "account-csv", {.per_thread = true}, "threads added up"},
                 {"account-csv", "folded", {0}, "threads added up"},
                 {"account-csv", "graph", {0}, "make it for graph"},
                 {"account-csv", "account-csv", {.filter.max_depth = 1}, "`max_depth`"},
                 {"folded", "report", {0}, "not in ticks; make it for report"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        const char *format = cases[i].format;
        const struct tc_options *options = &cases[i].options;
        cr_assert_null(merged_alone(profile_of(log, cases[i].part), format, options));
        EXPECT_PART(last_error.text, cases[i].message);
        EXPECT_TEXT(written(merged_alone(profile_with(log, format, options), format, options)),
                    written(profile_with(log, format, options)));
    }
    const struct tc_options one_thread = {.filter.threads = {&(const char *){"1"}, 1}};
    cr_assert_null(merged_alone(profile_of(log, "graph"), "graph", &one_thread));
    EXPECT_PART(last_error.text, "threads added up");
    cr_assert_null(merged_alone(profile_of(log, "folded"), "chrome", NULL));
    EXPECT_PART(last_error.text, "no timeline");
}

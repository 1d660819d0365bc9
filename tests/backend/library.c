/* What a library user supplies: events, payloads, and structs. */
#include "support/encode.h"

SUITE(library);

static enum tc_status list_call(void *list, const struct tc_call *call, struct tc_error *err) {
    tc_output_format(list, "%" PRIu32 ": %" PRIu64 " of %" PRIu64 " at depth %" PRIu32 "%s",
                     call->thread->tid, call->self_ns, call->duration_ns, call->node->depth,
                     call->partial ? " partial" : "");
    for (size_t i = 0; i < call->argument_count; i++)
        tc_output_format(list, " (%" PRIu64 ")", call->arguments[i]);
    tc_output_format(list, "%s\n", call->detail != NULL ? call->detail : "");
    return tc_output_check(list, err);
}

static enum tc_status list_sums(void *list, struct tc_node *node, struct tc_error *err) {
    tc_output_format(list, "%" PRIu64 " of %" PRIu64 "\n", tc_node_self_ns(node), node->total_ns);
    return tc_output_check(list, err);
}

static enum tc_status merge_nothing(void *into, const void *from, struct tc_error *err) {
    (void)into, (void)from, (void)err;
    return TC_OK;
}

static enum tc_status write_nothing(const struct tc_profile *profile, struct tc_output *out,
                                    struct tc_error *err) {
    (void)profile;
    return tc_output_check(out, err);
}

static const struct tc_payload_ops listing = {
    .merge = merge_nothing, .add_call = list_call, .add_sums = list_sums};
static const struct tc_backend lister = {
    .name = "list", .payload = &listing, .write = write_nothing};

static const char *listed(const char *log, struct tc_options options) {
    options.payload_context = new_buffer();
    cr_assert_eq(
        convert(&(struct tc_trace_options){.logs = &log, .log_count = 1}, &lister, &options).status,
        TC_OK);
    return text_of(options.payload_context);
}

Test(library, a_payload_gets_its_context_self_times_and_arguments) {
    const char *log = fdr("+1(7,8)@0 +2@10 +3(9)@20 -3@30 -2@45 -1@100 2: +1@5 -1@6");
    EXPECT_TEXT(listed(log, (struct tc_options){.granularity_ns = 50}),
                "1: 10 of 10 at depth 3 (9)\n1: 25 of 35 at depth 2\n1: 65 of 100 at depth 1 (7) "
                "(8)\n2: 1 of 1 at depth 1\n");
    const struct tc_filter filter = {.from_ns = 25, .hide = {&(const char *){"2"}, 1}};
    EXPECT_TEXT(listed(log, (struct tc_options){.filter = filter}),
                "1: 5 of 5 at depth 2 partial (9)\n1: 70 of 75 at depth 1 partial (7) (8)\n");
    const char json[] =
        "[{\"ph\":\"X\",\"tid\":4,\"ts\":0,\"dur\":1,\"name\":\"a\",\"args\":{\"detail\":\"!\"}}]";
    EXPECT_TEXT(listed(write_file(json, strlen(json)), (struct tc_options){0}),
                "4: 1000 of 1000 at depth 1!\n");
}

Test(library, a_payload_is_fed_by_sums_or_refuses_them) {
    output_of("printf 'a 2\\na;b 5\\n' >stacks");
    EXPECT_TEXT(listed("stacks", (struct tc_options){0}), "5 of 5\n2 of 7\n");
    EXPECT_TEXT(listed("stacks", (struct tc_options){.filter.max_depth = 1}), "7 of 7\n");
    EXPECT_TEXT(listed("stacks", (struct tc_options){.filter.hide = {&(const char *){"b"}, 1}}),
                "7 of 7\n");
    EXPECT_FAILURE(shell("spread stacks"), 1, "spread needs single calls");
}

Test(library, a_merge_cannot_filter_what_add_call_has_seen) {
    const char *log = basic("+1@0 +2@1 +3@2 -3@3 -2@4 -1@5");
    struct tc_options options = {.filter.max_depth = 2, .payload_context = new_buffer()};
    struct tc_profile *part = NULL;
    struct tc_profile *sum = NULL;
    require_ok(tc_profile_open(&(struct tc_trace_options){.logs = &log, .log_count = 1}, &lister,
                               &options, &part, &last_error));
    const struct tc_profile *const parts[] = {part};
    require_ok(tc_profile_merge(parts, 1, &lister, &options, &sum, &last_error));
    tc_profile_destroy(sum);
    options.filter.max_depth = 1;
    cr_assert_eq(tc_profile_merge(parts, 1, &lister, &options, &sum, &last_error), TC_INVALID);
    EXPECT_PART(last_error.text, "give the filter to the parts");
    tc_profile_destroy(part);
    tc_output_destroy(options.payload_context);
}

Test(library, a_refusal_of_sums_names_what_needs_the_times) {
    static const char *const options[][2] = {
        {"--from", "1"}, {"--to", "1"}, {"--slowest", "1"}, {"--recursive-calls-only", ""}};
    output_of("echo 'a 2' >stacks");
    for (size_t i = 0; i < TC_COUNT(options); i++)
        EXPECT_FAILURE(shell("trieconv account stacks %s %s", options[i][0], options[i][1]), 1,
                       text("%s needs the times", options[i][0]));
    const char *const logs[] = {"stacks", basic("+1@0 -1@5")};
    const struct tc_options with_list = {.payload_context = new_buffer()};
    EXPECT_FAILURE(
        convert(&(struct tc_trace_options){.logs = logs, .log_count = 2}, &lister, &with_list),
        TC_MALFORMED, "`add_call` needs the times");
    tc_output_destroy(with_list.payload_context);
}

Test(library, a_missing_function_is_refused) {
    const char *log = basic("+1@0 -1@5");
    const struct tc_trace_options sources = {.logs = &log, .log_count = 1};
    const struct tc_payload_ops payload = {.add_call = list_call};
    struct tc_backend backend = {.name = "mine", .payload = &payload};
    EXPECT_FAILURE(convert(&sources, &backend, NULL), TC_INVALID, "`merge`");
    backend.payload = NULL;
    EXPECT_FAILURE(convert(&sources, &backend, NULL), TC_INVALID, "`write`");
    struct tc_trie *tries[2];
    require_ok(tc_trie_create(&payload, &tries[0], &last_error));
    require_ok(tc_trie_create(&payload, &tries[1], &last_error));
    cr_assert_eq(tc_trie_merge(tries[0], tries[1], &last_error), TC_INVALID);
    tc_trie_destroy(tries[0]);
    tc_trie_destroy(tries[1]);
}

Test(library, the_example_reads_a_format_of_its_own) {
    const struct outcome outcome =
        shell("printf '1 0 enter main\\n1 10 enter f 3\\n2 0 enter f 9\\n1 30 exit f\\n"
              "2 4 exit f\\n1 40 enter f 8\\n1 45 exit f\\n' | reader 5");
    EXPECT_TEXT(outcome.out, "f: 4 of 4 ns\nmain: 0 of 20 ns\n  f: 5 of 25 ns\n");
    EXPECT_PART(outcome.err, "1 call still open at the end");
    EXPECT_FAILURE(shell("echo '1 0 enter f\n1 2 leave f' | reader"), 1,
                   "standard input: line 2: neither");
}

/* Exits a function that lies `*context` past the one that it has entered. */
static enum tc_status read_memory(void *context, struct tc_feed *feed, struct tc_error *err) {
    uint32_t function;
    TC_TRY(tc_feed_function(feed, "_Z4workv", &function, err));
    TC_TRY(tc_feed_thread(feed, 3, 4, "worker", err));
    TC_TRY(tc_feed_enter(feed, 10, function, (const uint64_t[]){6}, 1, err));
    TC_TRY(tc_feed_instant(feed, 11, "hit", 3, err));
    return tc_feed_exit(feed, 12, function + *(const uint32_t *)context, err);
}

Test(library, events_from_memory_go_beside_logs) {
    uint32_t mistake = 0;
    const char *log = basic("+1@0 -1@5");
    const struct tc_source source = {"memory", read_memory, &mistake, .frequency_hz = 1000000};
    const struct tc_trace_options sources = {
        .logs = &log, .log_count = 1, .sources = &source, .source_count = 1};
    EXPECT_TEXT(convert(&sources, tc_backend_find("folded"), NULL).out,
                "process_1;thread_1;#1 5\nprocess_3;thread_4;work() 2000\n");
    const char *timeline = convert(&sources, tc_backend_find("chrome"), NULL).out;
    EXPECT_PART(timeline, "\"worker\"");
    EXPECT_PART(timeline, "\"arg0\":6");
    EXPECT_PART(timeline, "\"data\":\"hit\"");
    mistake = 1;
    EXPECT_FAILURE(convert(&sources, tc_backend_find("folded"), NULL), TC_INVALID,
                   "memory: function 2 is not from");
}

Test(library, a_field_from_a_later_release_is_refused) {
    const char *log = basic("+1@0 -1@5");
    struct tc_map_file map = {.path = "fixtures/clang22/calc"};
    struct tc_source source = {"memory", read_memory, .context = &(uint32_t){0}};
    struct tc_trace_options sources = {&log, 1, &map, 1, .sources = &source, .source_count = 1};
    struct tc_payload_ops payload = {.merge = merge_nothing};
    struct tc_backend backend = {.name = "none", .payload = &payload, .write = write_nothing};
    struct tc_options options = {0};
    uint64_t *const rooms[] = {map.reserved,           source.reserved,  sources.reserved,
                               payload.reserved,       backend.reserved, options.reserved,
                               options.filter.reserved};
    for (size_t i = 0; i < TC_COUNT(rooms); i++) {
        rooms[i][3] = 1;
        EXPECT_FAILURE(convert(&sources, &backend, &options), TC_INVALID, "does not know");
        rooms[i][3] = 0;
    }
    cr_assert_eq(convert(&sources, &backend, &options).status, TC_OK);
}

/* A new field must come out of a struct's room to grow. */
#ifdef __LP64__
_Static_assert(sizeof(struct tc_map_file) == 56, "the ABI has changed");
_Static_assert(sizeof(struct tc_source) == 96, "the ABI has changed");
_Static_assert(sizeof(struct tc_trace_options) == 208, "the ABI has changed");
_Static_assert(sizeof(struct tc_payload_ops) == 112, "the ABI has changed");
_Static_assert(sizeof(struct tc_backend) == 128, "the ABI has changed");
_Static_assert(sizeof(struct tc_filter) == 136, "the ABI has changed");
_Static_assert(sizeof(struct tc_options) == 520, "the ABI has changed");
_Static_assert(sizeof(struct tc_record_options) == 240, "the ABI has changed");
_Static_assert(sizeof(struct tc_record_result) == 1096, "the ABI has changed");
#endif

/* YAML traces and maps, folded stacks, and profiling-mode files. */
#include "support/chrome.h"
#include "support/encode.h"

SUITE(text_inputs);

static const char *file_of(const char *content) {
    return write_file(content, strlen(content));
}

#define TYPED_YAML                                                                                 \
    "# by hand\nrecords:\n  - kind: function-enter   # block style\n    func-id: 0x10\n    "       \
    "function: _Z1fv\n    tsc: '100'\n    args: [1]\n\n"                                           \
    "  - {tsc: 300,\n     func-id: 16, kind: function-exit}\nheader: {cycle-frequency: "           \
    "2000000000, constant-tsc: Yes}"

Test(text_inputs, yaml_reads_as_people_type_and_save_it) {
    static const char *const savings[] = {"cat", "sed 's/$/\\r/'", "sed '1s/^/\\xef\\xbb\\xbf/'",
                                          "iconv -t UTF-16", "gzip"};
    for (size_t i = 0; i < TC_COUNT(savings); i++)
        EXPECT_TEXT(
            output_of("%s <%s | trieconv stack --merge-threads", savings[i], file_of(TYPED_YAML)),
            "f() 100\n");
}

Test(text_inputs, bad_yaml_is_refused_with_its_line) {
    static const char *const cases[][2] = {
        {"records:\n- {kind: function-enter, tsc: 1, funcid: 1}", "line 2: unknown key 'funcid'"},
        {"records:\n- {kind: enter, tsc: 1}", "line 2: kind should be one of function-enter "},
        {"records:\n- {kind: function-enter, func-id: 1}", "line 2: tsc is missing"},
        {"records:\n- {kind: function-enter, tsc: 1}", "line 2: func-id is missing"},
        {"records:\n- {kind: function-enter, tsc: 1.5}", "tsc should be a whole number, not '1.5'"},
        {"records:\n- {tsc: 1, thread: 4294967296}", "the most is 4294967295"},
        {"records:\n- {kind: function-enter, ", "bad YAML"},
        {"---\n- { id: 1 }", "pass a map with -m"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++)
        EXPECT_FAILURE(convert_log(file_of(cases[i][0]), "folded"), TC_MALFORMED, cases[i][1]);
}

Test(text_inputs, payloads_that_llvm_xray_writes_against_the_grammar_are_read) {
    static const char *const cases[][2] = {
        {"\"a\x7f\\\\\x7f'\\\"\"", "\"a\\u007f\\\\\\u007f'\\\"\""},
        {"one, two,,3\t4", "\"one, two,,3\\u00094\""},
        {"'x, data: a, b'", "\"x, data: a, b\""},
        {"a, cpu: 1", "\"a\"}"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        const char *yaml =
            text("records:\n  - { type: 0, function: '0', kind: custom-event, tsc: 1, "
                 "data: %s }\r\n",
                 cases[i][0]);
        EXPECT_PART(convert_log(file_of(yaml), "chrome").out, cases[i][1]);
    }
}

Test(text_inputs, yaml_and_raw_lose_no_record) {
    const char *log = basic(text("%s 2: %s 3/3: %s", random_script(9000, true),
                                 random_script(9000, true), random_script(99, true)));
    const char *calls = calls_of(log);
    EXPECT_TEXT(calls_in(output_of("trieconv convert -f yaml %s | trieconv convert", log)), calls);
    EXPECT_TEXT(calls_in(output_of("trieconv convert -f raw %s | trieconv convert", log)), calls);
    EXPECT_TEXT(
        output_of("trieconv convert -f raw -s=false %s | trieconv convert -f yaml --sort=false",
                  log),
        output_of("trieconv convert -f yaml --sort=false %s", log));
}

Test(text_inputs, a_typed_map_may_be_sparse_and_out_of_order) {
    const char *map = file_of("- id: 900\n  function-name: 'std::vector<int> ns::f<int>(char)'\n- "
                              "{id: 2}\n- {id: 900}\n");
    EXPECT_TEXT(
        output_of("trieconv stack --names short -m %s %s", map, basic("+900@0 +2@0 -2@1 -900@1")),
        "thread_1;ns::f;#2 1\n");
    EXPECT_FAILURE(shell("trieconv stack -m %s %s",
                         file_of("[{id: 1, function-name: a}, {id: 1, function-name: b}]"),
                         basic("")),
                   1, "id 1 has two names");
}

Test(text_inputs, an_object_that_fdr_cannot_tell_apart_gets_no_name) {
    const char *maps = text("-m %s -m 1=%s -m 17=%s", file_of("- {id: 1, function-name: main}"),
                            file_of("- {id: 1, function-name: one}"), file_of("[]"));
    const char *script = "+1@0 +16777217@0 -16777217@1 -1@1";
    EXPECT_TEXT(output_of("trieconv stack %s %s", maps, basic(script)), "thread_1;main;one 1\n");
    const struct outcome doubtful = shell("trieconv stack %s %s", maps, fdr(script));
    EXPECT_TEXT(doubtful.out, "thread_1;main;#1@object1 1\n");
    EXPECT_PART(doubtful.err, "cannot tell object 1 from object 17");
}

Test(text_inputs, folded_stacks_read_back_the_same) {
    const char *log = basic(text("%s 2: %s 3/3: %s", random_script(900, true),
                                 random_script(900, true), random_script(99, true)));
    static const char *const options[] = {"", "--merge-threads", "--weight count"};
    for (size_t i = 0; i < TC_COUNT(options); i++)
        EXPECT_TEXT(output_of("trieconv stack %s %s | shuf | trieconv stack %s", options[i], log,
                              options[i]),
                    output_of("trieconv stack %s %s", options[i], log));
}

Test(text_inputs, folded_stacks_read_as_people_save_them) {
    EXPECT_TEXT(convert_log(file_of("\xef\xbb\xbf# total 500\r\n\r\nmain;f(int, char)\t3 \r\n#7 "
                                    "2.0\r\nmain;f(int, char) 1"),
                            "folded")
                    .out,
                "#7 2\nmain;f(int, char) 4\n");
    EXPECT_TEXT(
        output_of("seq 90000 | sed 's/.*/é😀 1/' | iconv -f UTF-8 -t UTF-16 | trieconv stack"),
        "é😀 90000\n");
    EXPECT_TEXT(folded(file_of(text("%s 1\n", repeated("x", 300000)))),
                text("%s 1\n", repeated("x", 300000)));
}

Test(text_inputs, folded_stacks_that_would_mislead_are_refused) {
    EXPECT_FAILURE(convert_log(file_of("main; 10\nmain;f; 4\n"), "folded"), TC_MALFORMED,
                   "llvm-xray's flame output");
    EXPECT_FAILURE(convert_log(file_of("main 1\rmain;f 3\r"), "folded"), TC_MALFORMED,
                   "carriage return");
    EXPECT_FAILURE(convert_log(file_of("main 1 2\nmain;f 3 4\n"), "folded"), TC_MALFORMED,
                   "two numbers");
    EXPECT_FAILURE(convert_log(file_of("main 1\nmain;f 1,000\nmain;g 2,000\n"), "folded"),
                   TC_MALFORMED, "line 2: a folded stack ends in");
    EXPECT_FAILURE(
        convert_log(file_of("A trace\nrecords:\n- tsc: 1\n  func-id: 1\n  cpu: 0\n"), "folded"),
        TC_MALFORMED, "most lines are no folded stacks: line 1");
    EXPECT_FAILURE(convert_log(file_of("a 1\nb 99999999999999999999\n"), "folded"), TC_LIMIT,
                   "line 2: the values come to more");
    EXPECT_FAILURE(
        convert_log(file_of("# run 3\n{\"traceEvents\": [\n{\"ts\": 5\n}]}\n"), "folded"),
        TC_MALFORMED, "line 2: JSON begins here");
    EXPECT_FAILURE(convert_log(file_of("// trace\n[{\"ts\":5}]"), "folded"), TC_MALFORMED,
                   "line 2: JSON begins here");
}

Test(text_inputs, a_folded_stack_may_end_in_a_semicolon_or_be_empty) {
    EXPECT_TEXT(output_of("trieconv stack --strict %s 2>&1", file_of("a;b; 3\n 7\na;b 1\n;; 2\n")),
                "[no stack] 9\na;b 4\n");
}

Test(text_inputs, lines_that_are_no_stacks_are_skipped_and_counted) {
    const char *file = file_of("Warning: lost chunks!\na;b 2\n7\na 1\na;c -4\na;d 5.\n");
    const struct outcome outcome = convert_log(file, "folded");
    EXPECT_TEXT(outcome.out, "a 1\na;b 2\na;d 5\n");
    EXPECT_PART(outcome.err, "3 lines skipped (line 1: a folded stack ends in");
    EXPECT_FAILURE(shell("trieconv stack --strict %s", file), 1, "3 lines skipped");
    const char *stack = text("%sf 1\n", repeated("frame;", 2000));
    EXPECT_TEXT(folded(file_of(text("a title\n%s", stack))), stack);
}

Test(text_inputs, fractional_weights_are_rounded_and_keep_their_sum) {
    const struct outcome outcome =
        convert_log(file_of(text("a;b 1.5\na 2.0\n%s", repeated("c 0.25\n", 40))), "folded");
    EXPECT_TEXT(outcome.out, "a 2\na;b 2\nc 10\n");
    EXPECT_PART(outcome.err, "41 lines rounded");
}

Test(text_inputs, sums_have_totals_but_no_timeline) {
    const char *const inputs[] = {file_of("main 1\n"), "fixtures/clang14/serve.profile"};
    for (size_t i = 0; i < TC_COUNT(inputs); i++) {
        EXPECT_FAILURE(shell("trieconv convert %s", inputs[i]), 1, "has no timeline");
        EXPECT_FAILURE(shell("trieconv convert -f yaml %s", inputs[i]), 1, "has no timeline");
        EXPECT_PART(calls_in(output_of("trieconv convert -f totals %s", inputs[i])), "Total ");
    }
}

Test(text_inputs, a_profiles_totals_are_raised_to_its_callees) {
    /* main never ended; under it 2 has a time below zero, and under that 3 took 40 ticks. */
    const uint32_t words[] = {0x70726f66, 0x78726179, 0x20180424, 0, 0, 0, 7, 0, 100, 0,  8,
                              0,          1,          0,          0, 0, 0, 0, 2, 1,   0,  1,
                              0,          UINT32_MAX, UINT32_MAX, 3, 2, 1, 0, 2, 0,   40, 0};
    const char *profile = write_file(words, sizeof words);
    EXPECT_TEXT(output_of("trieconv stack --frequency 2GHz %s", profile), "thread_8;#1;#2;#3 20\n");
    EXPECT_TEXT(folded_counts(profile), "#1 1\n#1;#2 1\n#1;#2;#3 2\n");
    for (size_t size = 33; size < sizeof words; size++)
        EXPECT_FAILURE(convert_log(write_file(words, size), "folded"), TC_OK, "cut short");
}

Test(text_inputs, a_folded_name_may_extend_the_one_above_it) {
    EXPECT_TEXT(folded(file_of("a;b 1\na;bc;d 2\n")), "a;b 1\na;bc;d 2\n");
}

Test(text_inputs, a_single_folded_name_may_end_in_a_number) {
    EXPECT_TEXT(folded(file_of("step 1 5\n")), "step_1 5\n");
}

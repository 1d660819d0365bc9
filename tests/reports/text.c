/* Folded stacks, the tree, and names that try to be more than text. */
#include "io/text.h"
#include "support/encode.h"

SUITE(text);

static const char *label(const char *format, const char *name) {
    const struct tc_backend *backend = tc_backend_find(format);
    struct tc_output *buffer = new_buffer();
    (backend->escape != NULL ? backend->escape : tc_escape_text)(buffer, name, strlen(name));
    return text_of(buffer);
}

Test(text, folded_lines_name_the_thread_and_leave_out_zeros) {
    const char *log = basic("1/4294967295: +1@0 +2@0 -2@7 +3@7 -3@7 -1@7 1/2: +1@0 -1@3");
    EXPECT_TEXT(convert_log(log, "folded").out, "thread_2;#1 3\nthread_4294967295;#1;#2 7\n");
    EXPECT_TEXT(folded_counts(log), "#1 2\n#1;#2 1\n#1;#3 1\n");
    EXPECT_TEXT(output_of("trieconv stack %s %s", log, log),
                "thread_2;#1 6\nthread_4294967295;#1;#2 14\n");
}

Test(text, a_name_stays_one_frame) {
    EXPECT_TEXT(label("folded", "f<[u8; 4]>\n"), "f<[u8: 4]>\\x0a");
    EXPECT_TEXT(label("folded", "step 12"), "step_12");
    EXPECT_TEXT(label("folded", "v 1.5 "), "v_1.5 ");
    EXPECT_TEXT(label("folded", "f 2x"), "f 2x");
}

Test(text, a_name_stays_text_in_json_and_on_a_terminal) {
    EXPECT_TEXT(label("chrome", "a\"\\\t\xc3\xa9\xff\xf0\x9f\x98\x80"),
                "a\\\"\\\\\\u0009\xc3\xa9\\\\xff\xf0\x9f\x98\x80");
    EXPECT_TEXT(label("chrome", "RunTask"), "RunTask()");
    EXPECT_TEXT(label("tree", "\x1b[2J\xc2\x9b\xed\xa0\x80\xc3"),
                "\\x1b[2J\\xc2\\x9b\\xed\\xa0\\x80\\xc3");
}

Test(text, the_tree_puts_the_hottest_first) {
    EXPECT_TEXT(
        convert_log(basic("+1@0 +2@0 -2@500 +3@1000 -3@1501000 +2@1600000 -2@1601000 -1@2000000"),
                    "tree")
            .out,
        "thread 1\n"
        "  total     self  calls  percent  function\n"
        "2.00 ms   498 us      1   100.0%  #1\n"
        "1.50 ms  1.50 ms      1    75.0%    #3\n"
        "1.50 us  1.50 us      2     0.1%    #2\n");
}

Test(text, the_tree_fits_the_terminal) {
    EXPECT_TEXT(
        output_of("script -qec 'stty cols 60; trieconv stack -f tree -m fixtures/clang22/calc "
                  "fixtures/clang22/serve.fdr' /dev/null | tr -d '\\r' | wc -L"),
        "60\n");
}

Test(text, a_name_cannot_reorder_its_line) {
    EXPECT_TEXT(label("chrome", text("a\xe2\x81%cz", 0xa6)), "a\\u2066z");
}

Test(text, a_wide_character_takes_two_columns) {
    cr_assert_eq(tc_text_bytes_that_fit("日本語", strlen("日本語"), 5), strlen("日本"));
}

Test(text, the_tree_follows_the_weight) {
    const char *log = basic("+1@0 -1@9 +2@9 -2@10 +2@10 -2@11");
    EXPECT_TEXT(output_of("trieconv stack -f tree --weight count %s | grep -o '#.'", log),
                "#2\n#1\n");
}

Test(text, the_tree_shows_shares_of_sample_counts) {
    EXPECT_TEXT(
        output_of("printf 'a;b 1500\\na;c 100\\nd 400\\n' | trieconv stack -f tree --weight count"),
        "  total     self  calls  percent  function\n"
        "  1,600        0      0    80.0%  a\n"
        "  1,500    1,500  1,500    75.0%    b\n"
        "    100      100    100     5.0%    c\n"
        "    400      400    400    20.0%  d\n");
}

#include "support/chrome.h"
#include "support/encode.h"

SUITE(chrome);

Test(chrome, the_file_has_the_documented_shape) {
    const char *log = basic("7/7: +1@1000 +2(5)@1500 -1@1002001");
    EXPECT_TEXT(
        convert_log(log, "chrome").out,
        "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
        "{\"ph\":\"M\",\"pid\":7,\"tid\":7,\"name\":\"process_name\",\"args\":{\"name\":\"file1\"}}"
        ",\n"
        "{\"ph\":\"M\",\"pid\":7,\"tid\":7,\"name\":\"thread_name\",\"args\":{\"name\":\"main\"}},"
        "\n"
        "{\"ph\":\"B\",\"pid\":7,\"tid\":7,\"ts\":0.000,\"name\":\"#1\",\"sf\":\"1\"},\n"
        "{\"ph\":\"B\",\"pid\":7,\"tid\":7,\"ts\":0.500,\"cat\":\"partial\",\"name\":\"#2\",\"sf\":"
        "\"2\",\"args\":{\"arg0\":5}},\n"
        "{\"ph\":\"E\",\"pid\":7,\"tid\":7,\"ts\":1001.001,\"cat\":\"partial\",\"name\":\"#2\"},\n"
        "{\"ph\":\"E\",\"pid\":7,\"tid\":7,\"ts\":1001.001,\"name\":\"#1\"}\n"
        "],\"stackFrames\":{\n\"1\":{\"name\":\"#1\"},\n\"2\":{\"name\":\"#2\",\"parent\":\"1\"}\n}"
        "}\n");
}

Test(chrome, granularity_drops_short_calls_but_not_from_the_totals) {
    const char *log = basic("+1@0 +2@10 -2@1009 +2@2000 +3@2001 -3@2002 -2@3000 -1@5000");
    const char *json = output_of("trieconv convert --granularity 1 --totals %s", log);
    EXPECT_TEXT(
        calls_in(json),
        "#1 0..5000\n#1;#2 2000..3000\nTotal #1 0..5000\nTotal #2 0..1999\nTotal #3 0..1\n");
    cr_assert_eq(count_of(json, "\"ph\":\"X\""), 0);
    cr_assert_eq(count_of(json, "{\"name\":\"#3\""), 0);
    EXPECT_TEXT(
        calls_in(output_of("trieconv convert --granularity 1001ns --events complete %s", log)),
        "#1 0..5000\n");
}

Test(chrome, totals_are_outermost_calls_on_tids_above_the_real_ones) {
    const char *log = basic("1/40: +1@0 +1@1 -1@2 -1@3 +2@3 -2@1003 1/9: +1@0 -1@4 +3@4 -3@5");
    const char *json = output_of("trieconv convert --format totals --top 2 %s", log);
    EXPECT_TEXT(calls_in(json), "Total #2 0..1000\nTotal #1 0..7\n");
    EXPECT_PART(json, "\"tid\":42,\"ts\":0.000,\"name\":\"Total "
                      "#1\",\"dur\":0.007,\"args\":{\"count\":2,\"avg ms\":0.000003500}");
}

Test(chrome, a_pid_that_two_logs_share_is_given_out_once) {
    const char *json = output_of("trieconv convert %s %s", basic("5/5: +1@0 -1@1"),
                                 basic("1/1: +2@0 -2@1 5/6: +3@0 -3@1"));
    EXPECT_PART(json, "\"pid\":2,\"tid\":6,\"name\":\"process_name\",\"args\":{\"name\":\"file");
    EXPECT_PART(json, " (pid 5)\"");
    EXPECT_PART(json,
                "\"pid\":2,\"tid\":6,\"name\":\"thread_name\",\"args\":{\"name\":\"thread 6\"");
    EXPECT_PART(json, "\"pid\":5,\"tid\":5,\"ts\":0.000,\"name\":\"#1\"");
}

Test(chrome, values_that_viewers_would_alter_are_strings) {
    const char *json =
        convert_log(fdr("+1(18446744073709551615)@0 !\xff\x01@1 !\"\x1b@2 -1@3"), "chrome").out;
    EXPECT_TEXT(calls_in(json), "#1 0..3\n");
    EXPECT_PART(json, "\"arg0\":\"18446744073709551615\"");
    EXPECT_PART(json, "\"hex\":\"ff01\"");
    EXPECT_PART(json, "\"data\":\"\\\"\\u001b\"");
}

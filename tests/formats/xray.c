/* Every version and byte order, and the ways that a log reaches us. */
#include "support/chrome.h"
#include "support/encode.h"

SUITE(formats);

Test(formats, every_version_and_byte_order_gives_the_same_calls) {
    for (unsigned i = 0; i < 2 * (3 + 5); i++) {
        const bool is_fdr = i / 2 >= 3;
        const struct encoding as = {is_fdr, i / 2 - (is_fdr ? 3 : 0) + 1, i % 2, GIGAHERTZ, 0};
        const char *log = encode(as, "7/8: +1@100 +2(42,43)@110 | ~2@3000000110 7/9: +3@120 -3@121 "
                                     "7/8: -1@9000000100");
        const struct outcome chrome = convert_log(log, "chrome");
        EXPECT_TEXT(calls_in(chrome.out), "#1 0..9000000000\n#1;#2 10..3000000010\n#3 20..21\n");
        EXPECT_PART(chrome.out, "\"args\":{\"arg0\":42,\"arg1\":43}");
        EXPECT_PART(chrome.out, as.version >= 3 ? "\"pid\":7,\"tid\":9," : "\"pid\":1,\"tid\":9,");
        EXPECT_TEXT(chrome.err, "");
    }
}

Test(formats, events_keep_their_time_in_every_fdr_version) {
    for (unsigned i = 2; i < 2 * 6; i++) {
        const struct encoding as = {true, i / 2, i % 2, GIGAHERTZ, 0};
        const char *json =
            convert_log(encode(as, "+1@1000 !hello@1001 !@1002 !4660:abc@1003 -1@1010"), "chrome")
                .out;
        EXPECT_TEXT(calls_in(json), "#1 0..10\n");
        EXPECT_PART(
            json,
            "\"ts\":0.001,\"name\":\"custom event\",\"s\":\"t\",\"args\":{\"data\":\"hello\"}");
        EXPECT_PART(json,
                    "\"ts\":0.002,\"name\":\"custom event\",\"s\":\"t\",\"args\":{\"data\":\"\"}");
        EXPECT_PART(json, "\"ts\":0.003,\"name\":\"typed "
                          "event\",\"s\":\"t\",\"args\":{\"type\":4660,\"data\":\"abc\"}");
    }
}

Test(formats, a_payload_may_be_larger_than_the_read_buffer) {
    const char *payload = repeated("x", 300000);
    EXPECT_PART(convert_log(fdr(text("+1@1 !%s@2 !%s@2 -1@3", payload, payload)), "chrome").out,
                payload);
}

Test(formats, arguments_stay_with_their_call_across_batches) {
    const char *script = repeated("+1(7,8,9)@1 -1@1 ", 5000);
    cr_assert_eq(count_of(convert_log(basic(script), "chrome").out, "7,\"arg1\":8,\"arg2\":9}"),
                 5000);
    cr_assert_eq(count_of(convert_log(fdr(script), "chrome").out, "7,\"arg1\":8,\"arg2\":9}"),
                 5000);
    const char *old = encode((struct encoding){true, 3, false, GIGAHERTZ, 0}, script);
    cr_assert_eq(count_of(convert_log(old, "chrome").out, "7,\"arg1\":8,\"arg2\":9}"), 5000);
}

Test(formats, an_orphan_argument_is_skipped) {
    const char *orphan = text("tail -c 32 %s", basic("+2(9)@0"));
    const char *log = basic("+1(5)@0 -1@10");
    output_of("{ head -c 32 %s; %s; head -c 96 %s | tail -c 64; %s; tail -c 32 %s; } >orphans", log,
              orphan, log, orphan, log);
    const struct outcome chrome = convert_log("orphans", "chrome");
    EXPECT_PART(chrome.out, "\"args\":{\"arg0\":5}}");
    EXPECT_TEXT(chrome.err, "");
}

Test(formats, finely_interleaved_threads_stay_apart) {
    EXPECT_TEXT(folded_counts(basic(repeated("1: +1@1 2: +2@1 1: -1@1 2: -2@1 ", 3000))),
                "#1 3000\n#2 3000\n");
}

Test(formats, fdr_buffers_are_put_in_order_of_time) {
    const struct encoding as = {true, 5, false, GIGAHERTZ, GIGAHERTZ};
    EXPECT_TEXT(calls_of(encode(as, "-2@2000000100 | -1@2999000000 | +1@100 | +2@1999999100")),
                "#1 0..2998999900\n#1;#2 1999999000..2000000000\n");
}

Test(formats, logs_written_one_after_another_read_as_one) {
    output_of("cat %s %s >basics", basic("+1@0 -1@5"), basic("2/2: +1@0 -1@7"));
    output_of("cat %s %s >fdrs", fdr("+1@0 -1@5"), fdr("2/2: +1@0 -1@7"));
    EXPECT_TEXT(output_of("trieconv stack --strict basics"),
                "process_1;thread_1;#1 5\nprocess_2;thread_2;#1 7\n");
    EXPECT_TEXT(output_of("trieconv stack --strict --merge-threads fdrs"), "#1 12\n");
    EXPECT_FAILURE(shell("cat basics fdrs | trieconv stack"), 1, "byte 192: a log of another mode");
}

Test(formats, pipes_and_compression_change_nothing) {
    static const char *const ways[] = {
        "trieconv stack <log",
        "cat log | trieconv stack -",
        "dd bs=7 status=none <log | trieconv stack /dev/stdin",
        "gzip <log >packed && trieconv stack packed",
        "zstd <log | trieconv stack",
        "(head -c99 log | gzip; tail -c+100 log | gzip; head -c9 /dev/zero) | trieconv stack",
        "{ head -c 999 log | zstd; tail -c +1000 log | zstd; } | trieconv stack",
    };
    output_of("cp %s log", fdr(random_script(50000, false)));
    for (size_t i = 0; i < TC_COUNT(ways); i++)
        EXPECT_TEXT(output_of("%s --strict", ways[i]), convert_log("log", "folded").out);
}

Test(formats, a_header_alone_is_an_empty_log) {
    const char *const logs[] = {basic(""), fdr("")};
    for (size_t i = 0; i < TC_COUNT(logs); i++) {
        EXPECT_FAILURE(shell("trieconv stack --strict %s", logs[i]), 0, "patch_premain=true");
        EXPECT_TEXT(calls_of(logs[i]), "");
        EXPECT_TEXT(calls_in(convert_log(logs[i], "totals").out), "");
        EXPECT_PART(convert_log(logs[i], "info").out, "the log is empty");
    }
}

Test(formats, what_is_no_log_is_named) {
    EXPECT_FAILURE(shell("trieconv stack fixtures/clang22/calc"), 1, "calc: this is a program");
    EXPECT_FAILURE(shell("trieconv stack /dev/zero"), 1, "byte 0: not an XRay log");
    EXPECT_FAILURE(shell("trieconv stack"), 1, "standard input: no bytes at all");
    EXPECT_FAILURE(shell("trieconv stack absent"), 1, "absent: cannot open: No such file");
    EXPECT_FAILURE(convert_log(encode((struct encoding){.version = 4}, ""), "info"), TC_MALFORMED,
                   "unknown version 4");
}

Test(formats, a_version_1_fdr_log_needs_its_buffer_size) {
    const struct bytes log =
        read_file(encode((struct encoding){true, 1, false, GIGAHERTZ, 0}, "+1@0 -1@5"));
    memset(log.data + 16, 0, 8);
    EXPECT_FAILURE(convert_log(write_file(log.data, log.size), "info"), TC_MALFORMED,
                   "needs its buffer size");
}

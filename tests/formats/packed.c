#include "formats/packed/packed.h"
#include "support/chrome.h"
#include "support/encode.h"

SUITE(packed);

static const char *pack(const char *arguments) {
    const char *path = write_file("", 0);
    output_of("trieconv convert -f packed %s -o %s", arguments, path);
    return path;
}

/* Some of every kind of event, in three blocks. */
static const char *long_log(void) {
    return fdr(text("+7(1)@0 %s !9:typed@600000000 !text@600000001 2: %s",
                    random_script(1100000, false), random_script(3000, true)));
}

Test(packed, every_output_equals_that_of_the_original_with_its_binary) {
    static const char *const logs[] = {"serve.fdr", "ring.fdr", "fork.basic", "throw.basic"};
    static const char *const commands[] = {"convert --totals",    "convert -f yaml",
                                           "convert -f perfetto", "convert -f pprof",
                                           "convert -f raw",      "stack --names mangled",
                                           "stack -f report",     "stack -f html",
                                           "account -f csv",      "account -f json --slowest 1",
                                           "graph -e sum"};
    for (size_t i = 0; i < TC_COUNT(logs); i++) {
        const char *original = text("fixtures/clang22/%s -m fixtures/clang22/calc", logs[i]);
        const char *packed = pack(original);
        for (size_t j = 0; j < TC_COUNT(commands); j++)
            output_of("trieconv %s %s >a; test -s a; trieconv %s %s | cmp - a", commands[j],
                      original, commands[j], packed);
    }
}

Test(packed, a_stored_log_of_each_version_opens_whole) {
    EXPECT_TEXT(output_of("trieconv stack --strict fixtures/packed/version1.packed"),
                output_of("cat fixtures/packed/version1.folded"));
    const char *json = convert_log("fixtures/packed/version1.packed", "chrome").out;
    EXPECT_PART(json, "\"arg0\":108");
    EXPECT_PART(json, "\"data\":\"served\"");
    EXPECT_PART(json, "\"process_name\",\"args\":{\"name\":\"calc\"}");
    EXPECT_PART(json, "\"beginningOfTime\":17");
    EXPECT_PART(convert_log("fixtures/packed/version1.packed", "account-csv").out, "\"calc.cpp:");
}

Test(packed, a_stored_recording_of_version_2_opens_whole_and_packs_again) {
    const char *const logs[] = {"fixtures/packed/version2.packed",
                                pack("fixtures/packed/version2.packed")};
    for (size_t i = 0; i < TC_COUNT(logs); i++) {
        EXPECT_TEXT(output_of("trieconv stack -q --detail %s", logs[i]),
                    output_of("cat fixtures/packed/version2.folded"));
        const char *info = output_of("trieconv info %s", logs[i]);
        EXPECT_PART(info, "1 call with no exit ended by a guess");
        EXPECT_PART(info, "left out 1 shell command (true)");
        EXPECT_PART(info, "8, 7 of them named");
        const char *json = convert_log(logs[i], "chrome").out;
        EXPECT_PART(json, "\"arg0\":108");
        EXPECT_PART(json, "\"data\":\"taken\"");
        EXPECT_PART(json, "\"detail\":\"GET /b\"");
        EXPECT_PART(output_of("trieconv convert -q -f raw %s | trieconv info -", logs[i]),
                    "calls      11\n");
    }
}

Test(packed, a_newer_version_is_refused) {
    const struct bytes log = read_file("fixtures/packed/version1.packed");
    log.data[8] = 3;
    EXPECT_FAILURE(convert_log(write_file(log.data, log.size), "info"), TC_MALFORMED,
                   "version 3, and this trieconv reads only up to 2");
}

Test(packed, there_is_no_version_0) {
    const struct bytes log = read_file("fixtures/packed/version1.packed");
    log.data[8] = 0;
    EXPECT_FAILURE(convert_log(write_file(log.data, log.size), "info"), TC_MALFORMED, "version 0");
}

Test(packed, an_outline_must_start_within_its_packet) {
    for (uint32_t offset = 10; offset <= 11; offset++) {
        struct tc_packet_header header = {.size = 10, .outline_offset = offset};
        uint8_t bytes[TC_PACKET_HEADER_BYTES];
        tc_packet_header_store(&header, bytes);
        cr_assert_eq(tc_packet_header_load(bytes, &header), offset == 10);
    }
}

Test(packed, skipping_blocks_changes_nothing) {
    const char *log = long_log();
    const char *packed = pack(log);
    static const char *const commands[] = {"convert -f raw", "convert --from 285ms --to 286ms",
                                           "convert --to 1ms", "stack --from 500ms -j3",
                                           "stack --thread 2"};
    for (size_t i = 0; i < TC_COUNT(commands); i++)
        output_of("trieconv %s %s | grep -av process_name >a && trieconv %s %s | grep -av "
                  "process_name | cmp - a",
                  commands[i], log, commands[i], packed);
    EXPECT_PART(output_of("trieconv info --to 1ms %s", packed), "events     514,");
}

Test(packed, a_damaged_block_loses_only_itself) {
    const struct bytes log = read_file(pack(long_log()));
    log.data[log.size * 6 / 10] ^= 1;
    const char *damaged = write_file(log.data, log.size);
    for (int jobs = 1; jobs <= 3; jobs++) {
        const char *info = output_of("trieconv info -j%d %s", jobs, damaged);
        EXPECT_PART(info, "1 damaged record");
        EXPECT_PART(info, "1 gap");
        EXPECT_PART(info, "events     591,");
        EXPECT_PART(info, "damage took 524,157 events, over 268 ms");
    }
    output_of("trieconv convert -j1 %s >a && trieconv convert -j3 %s | cmp - a", damaged, damaged);
}

Test(packed, a_log_cut_or_damaged_at_any_byte_opens_and_says_so) {
    const struct bytes log = read_file("fixtures/packed/version1.packed");
    const char *whole = folded("fixtures/packed/version1.packed");
    for (size_t at = TC_PACKED_HEADER_BYTES; at < log.size; at++) {
        EXPECT_FAILURE(convert_log(write_file(log.data, at), "chrome"), TC_OK, "cut short");
        log.data[at] ^= 0x10;
        const char *damaged = write_file(log.data, log.size);
        const struct outcome outcome = convert_log(damaged, "chrome");
        cr_assert(outcome.status == TC_OK && (strstr(outcome.err, "damage") != NULL ||
                                              strcmp(folded(damaged), whole) == 0),
                  "%zu", at);
        log.data[at] ^= 0x10;
    }
    EXPECT_TEXT(folded(write_file(log.data, log.size - 1)), whole);
}

Test(packed, a_damaged_byte_loses_no_name_and_any_events_are_told) {
    output_of("echo '- {id: 1, function-name: first}' >map");
    const struct bytes log =
        read_file(pack(text("-m map %s", basic("+1@0 -1@5 2: +1@1000 -1@2000 +1@2000 -1@3500"))));
    size_t losses = 0;
    for (size_t at = TC_PACKED_HEADER_BYTES; at < log.size; at++) {
        log.data[at] ^= 0x10;
        const struct outcome outcome = convert_log(write_file(log.data, log.size), "folded");
        log.data[at] ^= 0x10;
        const bool lost_1 = strstr(outcome.err, "took 2 events, over 5 ns of") != NULL;
        const bool lost_2 = strstr(outcome.err, "took 4 events, over 2.50 us of") != NULL;
        EXPECT_TEXT(outcome.out, text("%s%s", lost_1 ? "" : "thread_1;first 5\n",
                                      lost_2 ? "" : "thread_2;first 2500\n"));
        cr_assert_eq(count_of(outcome.err, "took names"), 0);
        losses += lost_1 || lost_2;
    }
    cr_assert_gt(losses, 0);
}

Test(packed, a_log_without_spare_names_tells_of_their_loss) {
    const struct bytes log = read_file("fixtures/packed/version1.packed");
    log.data[TC_PACKED_HEADER_BYTES + TC_PACKET_HEADER_BYTES] ^= 1;
    EXPECT_PART(convert_log(write_file(log.data, log.size), "folded").err, "took names or other");
}

Test(packed, logs_with_their_own_ids_combine_by_name) {
    output_of("echo '- {id: 1, function-name: a}' >a; echo '- {id: 1, function-name: b}' >b");
    const char *both = text("%s %s", pack(text("-m a %s", basic("+1@0 -1@5"))),
                            pack(text("-m b %s", basic("2: +1@0 -1@7"))));
    EXPECT_TEXT(output_of("trieconv stack --merge-threads %s", both), "a 5\nb 7\n");
    EXPECT_TEXT(folded(pack(both)), "a 5\nb 7\n");
}

/* Input at and past a limit of docs/limits.md, where that is cheap to make. */
#include "support/encode.h"

SUITE(limits);

static const char *json_with(const char *name, const char *ignored) {
    const char *json =
        text("[{\"ph\":\"X\",\"ts\":0,\"dur\":1,\"name\":\"%s\",\"other\":%s}]", name, ignored);
    return write_file(json, strlen(json));
}

static const char *json_nested(size_t depth) {
    return json_with("a", text("%s%s", repeated("[", depth - 2), repeated("]", depth - 2)));
}

Test(limits, on_nesting) {
    EXPECT_TEXT(folded(json_nested(1000)), "a 1000\n");
    EXPECT_FAILURE(convert_log(json_nested(1001), "folded"), TC_LIMIT, "more than 1000 deep");
}

Test(limits, a_name_is_cut) {
    EXPECT_TEXT(folded(json_with(repeated("sixteen-byte-bit", 70000), "0")),
                text("%s 1000\n", repeated("sixteen-byte-bit", 1 << 16)));
}

Test(limits, on_arguments) {
    EXPECT_TEXT(folded(fdr(text("+1(%s1)@0 -1@4", repeated("1,", 63)))), "#1 4\n");
    EXPECT_FAILURE(convert_log(fdr(text("+1(%s1)@0 -1@4", repeated("1,", 64))), "folded"), TC_LIMIT,
                   "more than 64 arguments");
}

Test(limits, on_a_payload) {
    const char *most = repeated(repeated("x", 4096), 4096);
    EXPECT_TEXT(folded(fdr(text("+1@0 !%s@1 -1@4", most))), "#1 4\n");
    EXPECT_FAILURE(convert_log(fdr(text("+1@0 !%sx@1 -1@4", most)), "folded"), TC_LIMIT,
                   "the limit is 16777216");
}

Test(limits, on_spelling_out_deep_stacks) {
    struct tc_output *script = new_buffer();
    tc_output_string(script, "+2@0 -2@1 2: ");
    for (int depth = 0; depth < 100000; depth++)
        tc_output_format(script, "+1@%d ", depth);
    const char *log = fdr(text_of(script));
    const char *const commands[] = {"stack", "convert -f pprof", text("diff -f folded %s", log)};
    for (size_t i = 0; i < TC_COUNT(commands); i++) {
        const struct outcome whole = shell("ulimit -f 9000; trieconv %s %s", commands[i], log);
        EXPECT_FAILURE(whole, 1, "100,000 deep");
        EXPECT_PART(whole.err, "--max-depth 1000 ");
        EXPECT_TEXT(whole.out, "");
    }
    EXPECT_TEXT(output_of("trieconv stack --max-depth 5000 %s | wc -l", log), "5001\n");
}

Test(limits, a_compressed_log_may_not_expand_without_end) {
    EXPECT_FAILURE(
        shell("{ cat %s; head -c 300M /dev/zero; } | zstd -1 | trieconv stack", basic("")), 1,
        "expands more than 10000 times");
}

Test(limits, a_wide_zstd_window_is_refused_with_the_cure) {
    EXPECT_FAILURE(shell("cat %s | zstd --long=28 | trieconv stack", basic("")), 1,
                   "zstd -dc --long");
}

Test(limits, an_endless_map_is_judged_by_its_start) {
    EXPECT_FAILURE(shell("ulimit -f 1000; trieconv stack %s -m /dev/zero", basic("")), 1,
                   "not a program");
}

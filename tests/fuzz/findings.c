/* Small inputs that once crashed a parser, or took time or memory out of all proportion. */
#include "formats/packed/block.h"
#include "program/names/demangle.h"
#include "support/encode.h"

#include <glob.h>
#include <pthread.h>
#include <stdlib.h>

TestSuite(findings, .init = enter_scratch, .fini = leave_scratch, .timeout = 120);

Test(findings, each_kept_input_is_converted_or_refused_for_every_format) {
    glob_t inputs;
    cr_assert_eq(glob("fixtures/fuzz/*", 0, NULL, &inputs), 0);
    for (size_t i = 0; i < inputs.gl_pathc; i++) {
        for (size_t j = 0; tc_backend_at(j) != NULL; j++) {
            const struct outcome outcome = convert_log(inputs.gl_pathv[i], tc_backend_at(j)->name);
            cr_assert(outcome.status == TC_OK || outcome.status == TC_INVALID ||
                          outcome.status == TC_MALFORMED || outcome.status == TC_LIMIT,
                      "%s: %s", inputs.gl_pathv[i], outcome.err);
        }
    }
    globfree(&inputs);
}

static const char *full_name(const char *symbol) {
    struct tc_output *buffer = new_buffer();
    tc_demangle(symbol, TC_NAMES_FULL, buffer);
    return text_of(buffer);
}

Test(findings, a_symbol_that_would_take_for_ever_in_silence_stays_mangled) {
    /* Each pack is twice the one before, and the first is empty. */
    const char *doubling = "_Z1fIJEJJT_T_EE";
    for (int i = 0; i < 50; i++)
        doubling = text("%sJJT%d_T%d_EE", doubling, i, i);
    const char *const symbols[] = {
        text("%sEvv", doubling),
        /* Loops over a pack of 100, six deep, in which an empty pack erases what was written. */
        text("_Z1fIJ%sEJEEv%si%s", repeated("i", 100), repeated("DpFT_DpFT0_", 6),
             repeated("EE", 6)),
        text("_ZN1Acv%si%sEv", repeated("T_I", 60), repeated("E", 60)), /* parsed by trial */
        "_RNvC1a1fINvC1a1gFGzzzzzzzzzz_EuE", /* binds 62^10 lifetimes, in a part not shown */
    };
    for (size_t i = 0; i < TC_COUNT(symbols); i++)
        EXPECT_TEXT(full_name(symbols[i]), symbols[i]);
}

Test(findings, many_templates_and_references_do_not_overflow_the_stack) {
    EXPECT_TEXT(full_name(text("_Z1fIiEv%s", repeated("1AIRT_E", 900))),
                text("void f<int>(%sA<int&>)", repeated("A<int&>, ", 899)));
}

static void *demangle_nested_scopes(void *unused) {
    const char *symbol = text("_%s", repeated("Z", 8000));
    EXPECT_TEXT(full_name(symbol), symbol);
    return unused;
}

Test(findings, deep_nesting_does_not_overflow_the_stack_of_the_caller) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    cr_assert_eq(pthread_create(&thread, &attributes, demangle_nested_scopes, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

Test(findings, a_rust_symbol_that_only_looks_dangerous_demangles) {
    EXPECT_TEXT(full_name("_RNvCsDGzzzzzzzz_4demo3CFG"), "demo::CFG");
}

Test(findings, yaml_tag_directives_are_refused_before_they_cost_much) {
    struct tc_output *many = new_buffer();
    for (int i = 0; i < 500000; i++)
        tc_output_format(many, "%%TAG !t%d! prefix\n", i);
    const char *const directives[] = {text_of(many), "%TAG ! prefix\n"};
    for (size_t i = 0; i < TC_COUNT(directives); i++) {
        const char *log = text("%%YAML 1.1\n%s---\nrecords:\n", directives[i]);
        EXPECT_FAILURE(convert_log(write_file(log, strlen(log)), "info"), TC_MALFORMED,
                       "%TAG directives are not supported");
    }
}

/* The second function first appears just after the place where two jobs cut the thread. */
Test(findings, perfetto_output_is_the_same_for_any_number_of_jobs) {
    const char *half = repeated("+1@5 -1@5 ", 25000);
    const char *log = fdr(text("%s +1@5 -1@5 | +2@6 -2@7 %s", half, repeated("+1@9 -1@9 ", 24000)));
    output_of("trieconv convert -f perfetto -j1 %s >alone; test -s alone", log);
    output_of("trieconv convert -f perfetto -j2 %s | cmp - alone", log);
}

Test(findings, a_part_may_start_with_a_wild_time) {
    const char *half = repeated("+1@1 -1@1 ", 24000);
    const char *log =
        fdr(text("%s +2@5 | -2@3458764513820630948 %s", half, repeated("+1@9 -1@9 ", 23900)));
    EXPECT_TEXT(output_of("trieconv stack -f tree -j2 %s", log),
                output_of("trieconv stack -f tree -j1 %s", log));
}

/* The first wild time shows as such by the second, which only the next part shows to be wild too.
 */
Test(findings, a_part_may_end_in_two_wild_times) {
    const char *log = fdr(text("%s +2@3000000000000000000 -2@2000000000000000000 | %s",
                               repeated("+1@1 -1@1 ", 24000), repeated("+1@9 -1@9 ", 23900)));
    EXPECT_TEXT(output_of("trieconv stack -f tree -j2 %s", log),
                output_of("trieconv stack -f tree -j1 %s", log));
}

/* In one the size of the thread decided an inference; in the other damage follows a wild first
 * time. */
Test(findings, packing_changes_no_stack) {
    const char *const logs[] = {"fixtures/fuzz/short-thread.fdr", "fixtures/fuzz/wild-start.fdr"};
    for (size_t i = 0; i < TC_COUNT(logs); i++)
        EXPECT_TEXT(output_of("trieconv convert -q -f packed %s | trieconv stack -q", logs[i]),
                    output_of("trieconv stack -q %s", logs[i]));
}

/* A thread's first time is read in batches of three events. */
Test(findings, a_small_batch_may_start_among_arguments) {
    const char *log = basic("+2(1,2,3,4)@10 -2@30 +3@40 -3@45");
    EXPECT_TEXT(output_of("trieconv convert -f yaml %s | trieconv stack --merge-threads", log),
                "#2 20\n#3 5\n");
}

/* No runtime parts them. If the argument counted, it would be lost whenever jobs cut there. */
Test(findings, an_argument_does_not_reach_back_past_a_dropped_repeat) {
    const char *log = basic("+1@10 +2(7)@20 -2@30");
    /* The header and both entries; the entries again; the rest. */
    output_of("{ head -c 96 %s; tail -c +33 %s; } >repeated", log, log);
    const struct outcome outcome = convert_log("repeated", "chrome");
    EXPECT_PART(outcome.err, "1 repeated buffer");
    cr_assert_eq(count_of(outcome.out, "arg0"), 0, "%s", outcome.out);
}

Test(findings, a_count_of_calls_does_not_wrap) {
    EXPECT_FAILURE(convert_log("fixtures/fuzz/wrapping-count.profile", "info"), TC_LIMIT,
                   "2^64 calls or more");
}

Test(findings, a_packed_index_cannot_list_a_packet_twice) {
    EXPECT_FAILURE(convert_log("fixtures/fuzz/repeating-index.packed", "info"), TC_MALFORMED,
                   "the index does not describe the file");
}

/* A memory output copies a label that others would borrow, and may be left with no room at all. */
Test(findings, a_long_label_fits_a_memory_output_at_each_resolution) {
    const char *name = repeated("x", 5000);
    const char *json = text("[{\"ph\":\"X\",\"ts\":0,\"dur\":9,\"name\":\"%s\"}]", name);
    const char *log = write_file(json, strlen(json));
    for (enum tc_resolution each = TC_RESOLUTION_NS; each <= TC_RESOLUTION_US; each++)
        EXPECT_PART(convert(&(struct tc_trace_options){.logs = &log, .log_count = 1},
                            tc_backend_find("chrome"), &(struct tc_options){.resolution = each})
                        .out,
                    text("%s\",\"sf\":\"1\"}", name));
}

/* Entries of all zeros: they name thread or function 0 over and over. */
static void write_zero_packet(struct tc_output *log, enum tc_packet_type type, size_t size) {
    struct tc_block_encoder *encoder;
    struct tc_packet_header packet = {.type = (uint16_t)type};
    const char *body;
    void *zeros = calloc(size, 1);
    require_ok(tc_block_encoder_create(false, &encoder, &last_error));
    require_ok(tc_encode_section(encoder, zeros, size, &packet, &body, &last_error));
    uint8_t header[TC_PACKET_HEADER_BYTES];
    tc_packet_header_store(&packet, header);
    tc_output_bytes(log, header, sizeof header);
    tc_output_bytes(log, body, packet.size);
    tc_block_encoder_destroy(encoder);
    free(zeros);
}

static long peak_kilobytes(const char *log) {
    return strtol(output_of("ASAN_OPTIONS=quarantine_size_mb=0 /usr/bin/time -f %%M "
                            "trieconv info --quiet %s 2>&1 >info; test -s info",
                            log),
                  NULL, 10);
}

Test(findings, packed_names_that_repeat_are_held_once) {
    struct tc_output *log;
    require_ok(tc_output_create_file("log", &log, &last_error));
    tc_output_bytes(log, read_file("fixtures/packed/version1.packed").data, TC_PACKED_HEADER_BYTES);
    write_zero_packet(log, TC_PACKET_THREADS, 7000000);
    write_zero_packet(log, TC_PACKET_FUNCTIONS, 7000000);
    require_ok(tc_output_finish(log, &last_error));
    tc_output_destroy(log);
    cr_assert_lt(peak_kilobytes("log") - peak_kilobytes("fixtures/packed/version1.packed"), 25000);
}

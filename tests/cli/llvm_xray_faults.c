/* Each way in which llvm-xray 22 is wrong or gives up, as a test of the right value. Those that
 * need a compiler are in real/names.test.mjs. */
#include "support/chrome.h"
#include "support/encode.h"

#include <stdlib.h>

SUITE(llvm_xray_faults);

#define CALC "fixtures/clang22/"

/* "id count partial total self min max" for each function. */
static const char *account(const char *arguments) {
    return output_of("trieconv account -f json -s funcid %s | jq -r '.functions[] | [.id, .count, "
                     ".partial, .total_ns, .self_ns, .min_ns, .max_ns] | join(\" \")'",
                     arguments);
}

static const char *yaml_map(const char *name) {
    const char *map = text("- { id: 1, function-name: %s }", name);
    return write_file(map, strlen(map));
}

/* Beyond what the command takes to print its version, which a sanitizer makes much. */
#define EXPECT_MEGABYTES_UNDER(most, command)                                                      \
    cr_assert_lt(kilobytes(command) - kilobytes("trieconv --version"), (most)*1000)

static long kilobytes(const char *command) {
    return strtol(output_of("ASAN_OPTIONS=quarantine_size_mb=0 /usr/bin/time -f %%M -o peak %s "
                            ">/dev/null; cat peak",
                            command),
                  NULL, 10);
}

Test(llvm_xray_faults, many_fdr_buffers_stay_in_order) {
    struct tc_output *script = new_buffer();
    for (uint64_t i = 0; i < 40; i++)
        tc_output_format(script, "%c1@%" PRIu64 " | ", i % 2 ? '-' : '+', i * 700000000);
    EXPECT_TEXT(
        folded(encode((struct encoding){true, 5, false, GIGAHERTZ, GIGAHERTZ}, text_of(script))),
        "#1 14000000000\n");
}

Test(llvm_xray_faults, a_thread_may_start_before_the_files_first_record) {
    EXPECT_TEXT(account(basic("1: +1@5000 -1@6000 2: +1@1000 -1@2000")),
                "1 2 0 2000 2000 1000 1000\n");
}

Test(llvm_xray_faults, a_wrapped_ring_is_accounted) {
    EXPECT_PART(
        output_of("trieconv account -f csv -m " CALC "calc " CALC "ring.fdr | cut -d, -f2,10"),
        "\n1,\"main\"\n");
}

Test(llvm_xray_faults, frames_skipped_by_an_exception_are_closed) {
    EXPECT_TEXT(account(basic("+1@1000 +2@2000 +3@3000 -1@9000")),
                "1 1 0 8000 1000 8000 8000\n2 1 1 7000 1000  \n3 1 1 6000 6000  \n");
}

Test(llvm_xray_faults, a_cut_log_gives_its_whole_records_and_a_warning) {
    const char *const commands[] = {text("head -c -9 %s", basic("+1@0 -1@5 +1@6")),
                                    text("head -c -3 %s", fdr("+1@0 -1@5 +1@6")),
                                    text("head -c -8 %s", fdr("+1@0 -1@5 +1@6"))};
    for (size_t i = 0; i < TC_COUNT(commands); i++) {
        const struct outcome outcome = shell("%s | trieconv stack", commands[i]);
        EXPECT_TEXT(outcome.out, "thread_1;#1 5\n");
        EXPECT_FAILURE(outcome, 0, "cut short");
    }
}

Test(llvm_xray_faults, a_buffer_may_end_after_its_pid) {
    const struct bytes log = read_file(fdr("+1@0"));
    log.data[33] = 48;
    output_of("{ cat %s; tail -c +33 %s; } >log", write_file(log.data, 96), fdr("+1@0 !@1 -1@5"));
    EXPECT_TEXT(output_of("trieconv stack --strict log"), "thread_1;#1 5\n");
    EXPECT_TEXT(account(basic("")), "");
}

Test(llvm_xray_faults, a_failure_gives_its_real_cause_and_offset) {
    EXPECT_FAILURE(shell("head -c 20 %s | trieconv account", basic("")), 1,
                   "byte 20: cut short inside the 32-byte header");
}

Test(llvm_xray_faults, yaml_of_every_version_reads_back) {
    for (unsigned version = 1; version <= 5; version++)
        EXPECT_TEXT(
            output_of("trieconv convert -f yaml %s | trieconv stack",
                      encode((struct encoding){true, version, false, GIGAHERTZ, 0}, "+1@0 -1@5")),
            "thread_1;#1 5\n");
}

Test(llvm_xray_faults, a_profiling_mode_file_is_read) {
    const char *counts =
        "trieconv stack --merge-threads --weight count --tail-calls flat -m " CALC "calc " CALC;
    EXPECT_TEXT(output_of("%sserve.profile", counts), output_of("%sserve.basic", counts));
}

Test(llvm_xray_faults, flame_output_is_self_time) {
    EXPECT_TEXT(output_of("trieconv stack --all-stacks --stack-format=flame %s",
                          basic("+1@0 +2@1 -2@4 -1@10")),
                "thread_1;#1 7\nthread_1;#1;#2 3\n");
}

Test(llvm_xray_faults, open_frames_have_rows) {
    EXPECT_TEXT(account(basic("+1@1000 +2@2000 -2@3000 +3@4000")),
                "1 1 1 3000 2000  \n2 1 0 1000 1000 1000 1000\n3 1 1 0 0  \n");
}

Test(llvm_xray_faults, recursion_counts_once_in_a_total) {
    const char *log = basic("+1@1000 +1@2000 +1@3000 -1@4000 -1@5000 -1@6000");
    EXPECT_TEXT(account(log), "1 3 0 5000 5000 1000 5000\n");
    EXPECT_PART(output_of("trieconv graph -e sum -v sum %s", log),
                "F1 -> F1 [label=\"3.000000e-06\"];\nF0 -> F1 [label=\"5.000000e-06\"];\nF1 "
                "[label=\"{#1|5.000000e-06}\"];");
}

Test(llvm_xray_faults, a_stray_exit_closes_nothing) {
    EXPECT_TEXT(
        calls_in(output_of("trieconv convert -f trace_event %s",
                           basic("+1@1000 +2@2000 -9@3000 +3@4000 -3@5000 -2@6000 -1@9000"))),
        "#1 0..8000\n#1;#2 1000..5000\n#1;#2;#3 3000..4000\n");
}

Test(llvm_xray_faults, sorting_never_swaps_a_threads_records) {
    const char *log = basic("+1@1000 +2@3000 -2@2900 -1@4000 2: +3@2950 -3@2950");
    EXPECT_TEXT(account(log), "1 1 0 3000 3000 3000 3000\n2 1 0 0 0 0 0\n3 1 0 0 0 0 0\n");
    EXPECT_TEXT(output_of("trieconv convert -f yaml %s | grep -o 'tsc: [0-9][0-9]*' | xargs", log),
                "tsc: 1000 tsc: 2950 tsc: 2950 tsc: 3000 tsc: 2900 tsc: 4000\n");
}

Test(llvm_xray_faults, a_repeated_buffer_is_accounted_once) {
    EXPECT_PART(
        output_of("trieconv account -f csv -m " CALC "calc " CALC "blocked.fdr | cut -d, -f2,10"),
        "\n9,\"calc::handle(");
}

Test(llvm_xray_faults, a_fork_nests_no_main_in_main) {
    EXPECT_TEXT(output_of("trieconv stack --merge-threads --weight count -m " CALC "calc " CALC
                          "fork.basic | grep 'main [0-9]'"),
                "main 2\n");
}

Test(llvm_xray_faults, one_tid_in_two_processes_has_two_stacks) {
    EXPECT_TEXT(output_of("trieconv stack %s",
                          basic("1/5: +1@1000 2/5: +2@1500 1/5: -1@2000 2/5: -2@3000")),
                "process_1;thread_5;#1 1000\nprocess_2;thread_5;#2 1500\n");
}

Test(llvm_xray_faults, a_leaf_is_told_within_its_own_thread) {
    const char *report = output_of("trieconv stack --stack-format=human %s",
                                   basic("1: +1@10 +2@20 2: +3@25 -3@30 1: -2@40 -1@100"));
    EXPECT_PART(report, "Unique Stacks: 2\nTop 10 Stacks by leaf sum:\n\nSum: 20\n");
}

Test(llvm_xray_faults, aggregated_callers_are_merged) {
    const char *log = basic("1: +1@10 +2@20 -2@30 -1@100 2: +1@10 +3@20 -3@40 -1@1010");
    cr_assert_eq(count_of(output_of("trieconv stack --aggregate-threads %s | tr -s ' '", log),
                          "#0 #1 2 1090\n"),
                 4);
}

Test(llvm_xray_faults, nanoseconds_survive_epoch_timestamps) {
    EXPECT_TEXT(calls_of(basic("+1@1798896638130385701 +2@1798896638130385702 "
                               "-2@1798896638130385782 -1@1798896638130385902")),
                "#1 0..201\n#1;#2 1..81\n");
}

Test(llvm_xray_faults, ticks_are_called_ticks) {
    const char *log = encode((struct encoding){.version = 3}, "+1@0 -1@5000");
    EXPECT_PART(output_of("trieconv account %s", log), "5000 ticks");
    EXPECT_PART(output_of("trieconv account -f csv %s", log), "5.000000e+03,0,ticks\n");
    EXPECT_PART(output_of("trieconv account -f json %s", log), "\"unit\":\"ticks\"");
    EXPECT_PART(output_of("trieconv graph %s", log), "in ticks");
}

Test(llvm_xray_faults, short_calls_get_a_fine_unit) {
    EXPECT_PART(output_of("trieconv account %s", basic("+1@0 -1@80")), " 80 ns  #1\n");
}

Test(llvm_xray_faults, a_version_4_typed_event_shifts_nothing) {
    EXPECT_TEXT(folded(encode((struct encoding){true, 4, false, GIGAHERTZ, 0},
                              "+1@1000 !7:x@1003 -1@1010")),
                "#1 10\n");
}

Test(llvm_xray_faults, the_largest_tid_and_id_are_ordinary) {
    const char *log = basic("1/4294967295: +2147483647@0 -2147483647@5");
    EXPECT_TEXT(account(log), "2147483647 1 0 5 5 5 5\n");
    EXPECT_TEXT(output_of("trieconv stack %s", log), "thread_4294967295;#16777215@object127 5\n");
}

Test(llvm_xray_faults, names_are_escaped_for_each_format) {
    const char *input = text("%s -m %s", basic("+1@0 -1@5"), yaml_map("'=\"a\\;{|}<'"));
    EXPECT_TEXT(calls_in(output_of("trieconv convert %s", input)), "=\"a\\;{|}< 0..5\n");
    EXPECT_TEXT(output_of("trieconv account -f json %s | jq -r '.functions[].name'", input),
                "=\"a\\;{|}<\n");
    EXPECT_PART(output_of("trieconv account -f csv %s", input), ",\"'=\"\"a\\;{|}<\",");
    EXPECT_PART(output_of("trieconv graph -v count %s", input),
                "[label=\"{=\\\"a\\\\;\\{\\|\\}&lt;|1}\"]");
    EXPECT_TEXT(output_of("trieconv stack %s", input), "thread_1;=\"a\\:{|}< 5\n");
}

Test(llvm_xray_faults, a_yaml_maps_names_are_used) {
    EXPECT_TEXT(
        output_of("trieconv extract -s " CALC "calc >map; trieconv stack -m map " CALC "serve.fdr"),
        output_of("trieconv stack --tail-calls flat -m " CALC "calc " CALC "serve.fdr"));
}

Test(llvm_xray_faults, each_object_has_a_map_of_its_own) {
    const char *log = basic(
        "+1@0 +16777217@1 +2147483649@2 +33554433@3 -33554433@4 -2147483649@5 -16777217@6 -1@7");
    EXPECT_PART(output_of("trieconv stack %s -m %s -m 1=%s -m 128=%s", log, yaml_map("main"),
                          yaml_map("one"), yaml_map("high")),
                "thread_1;main;one;high;#1@object2 1\n");
}

Test(llvm_xray_faults, raw_output_reads_back_with_its_arguments) {
    const char *log = fdr("+1(7,8)@0 +2@1 ~2@2 -1@5");
    EXPECT_TEXT(output_of("trieconv convert -f raw %s | trieconv convert -f yaml | grep kind", log),
                output_of("trieconv convert -f yaml %s | grep kind", log));
    EXPECT_FAILURE(shell("trieconv convert -f raw %s", fdr("!x@1")), 0,
                   "no place for the custom and typed events");
}

Test(llvm_xray_faults, yaml_events_have_no_stale_fields_and_lose_no_byte) {
    const char *log = fdr("+5@0 !9:a\xff\xfe@1 !\xc3\xa9'\x01@2 -5@3");
    const char *yaml = output_of("trieconv convert -f yaml %s", log);
    EXPECT_PART(yaml, "{ type: 9, func-id: 0, function: '0', cpu: 0, thread: 1, process: 1, kind: "
                      "typed-event, tsc: 1, data: !!binary Yf/+ }\n  - { type: 0, func-id: 0,");
    EXPECT_TEXT(output_of("trieconv convert -f yaml %s | trieconv convert -f yaml", log), yaml);
}

Test(llvm_xray_faults, trace_event_keeps_arguments_and_events) {
    const char *json =
        output_of("trieconv convert --output-format=trace_event %s", fdr("+1(42)@0 !hi@1 -1@2"));
    EXPECT_PART(json, "\"arg0\":42");
    EXPECT_PART(json, "\"data\":\"hi\"");
}

Test(llvm_xray_faults, sorting_by_function_sorts_by_name) {
    const char *names = "trieconv account -f json -s func -m " CALC "calc " CALC
                        "serve.fdr | jq -r '.functions[].name'";
    EXPECT_TEXT(output_of("%s", names), output_of("%s | LC_ALL=C sort", names));
}

Test(llvm_xray_faults, graph_diff_matches_two_builds_by_name) {
    const char *second = "- { id: 2, function-name: f }";
    EXPECT_PART(output_of("trieconv graph-diff -e sum -m1 %s -m2 %s %s %s", yaml_map("f"),
                          write_file(second, strlen(second)), basic("+1@0 -1@1000"),
                          basic("+2@0 -2@3000")),
                "F0 -> F1 [tooltip=\"F0 -> f\" label=\"200.00%\" color=\"black\" "
                "labelfontcolor=\"black\" penwidth=1.00]\n");
}

Test(llvm_xray_faults, an_unmatched_exit_is_called_an_exit) {
    EXPECT_FAILURE(shell("trieconv stack %s", basic("+1@0 -2@1 -1@2")), 0, "1 stray exit");
}

/* `log` many times over. */
static void grow(const char *log, int doublings) {
    output_of("head -c 32 %s >big; tail -c +33 %s >body; for i in $(seq %d); do cat body body "
              ">two; mv two body; done; cat body >>big",
              log, log, doublings);
}

Test(llvm_xray_faults, memory_does_not_follow_an_fdr_logs_length) {
    const struct bytes log = read_file(fdr(repeated("+1@1 -1@1 ", 1000)));
    FILE *file = fopen("big", "wb");
    fwrite(log.data, 1, 32, file);
    for (uint64_t i = 0; i < 1000; i++) {
        memcpy(log.data + 32 + 4 * 16 + 3, &i, sizeof i);
        fwrite(log.data + 32, 1, log.size - 32, file);
    }
    fclose(file);
    EXPECT_TEXT(account("big"), "1 1000000 0 0 0 0 0\n");
    EXPECT_MEGABYTES_UNDER(16, "trieconv convert big");
    EXPECT_MEGABYTES_UNDER(16, "trieconv account big");
}

Test(llvm_xray_faults, memory_does_not_follow_a_basic_logs_length) {
    grow(basic("+1@1 -1@1"), 19);
    EXPECT_TEXT(account("big"), "1 524288 0 0 0 0 0\n");
    EXPECT_MEGABYTES_UNDER(16, "trieconv convert -f yaml big");
}

Test(llvm_xray_faults, one_caller_may_have_80000_callees) {
    struct tc_output *script = new_buffer();
    for (int id = 2; id < 80002; id++)
        tc_output_format(script, "+%d@%d -%d@%d ", id, id, id, id + 1);
    EXPECT_TEXT(output_of("trieconv stack %s | wc -l", fdr(text("+1@2 %s", text_of(script)))),
                "80000\n");
}

Test(llvm_xray_faults, threads_cost_little_each) {
    output_of("{ echo records:; seq 8000 | sed 's/.*/- {thread: &, func-id: 1, kind: "
              "function-enter, tsc: 1}/'; } | trieconv convert -f raw >log");
    EXPECT_TEXT(output_of("trieconv convert log | grep -c '\"B\"'"), "8000\n");
    EXPECT_MEGABYTES_UNDER(32, "trieconv convert log");
}

Test(llvm_xray_faults, stray_exits_on_a_deep_stack_get_one_line) {
    const struct outcome outcome =
        shell("trieconv account -k %s",
              basic(text("%s%s", repeated("+1@1 ", 2000), repeated("-2@2 ", 2000))));
    EXPECT_FAILURE(outcome, 0, "2,000 stray exits");
    cr_assert_eq(count_of(outcome.err, "stray"), 1);
}

Test(llvm_xray_faults, deep_threads_aggregate) {
    const char *thread = text("%s%s", repeated("+1@1 ", 100000), repeated("-1@9 ", 100000));
    EXPECT_PART(output_of("trieconv stack --aggregate-threads %s | tr -s ' ' | tail -n 3",
                          fdr(text("%s 2: %s", thread, thread))),
                "#99999 #1 2 16\n");
}

#include "support/encode.h"

SUITE(account);

static const char *query(const char *arguments, const char *fields) {
    return output_of("trieconv account -f json %s | jq -c '.functions[] | %s'", arguments, fields);
}

/* Calls of function 1 that last 1 to `count` ticks, on two threads and under two callers. */
static const char *ramp(uint64_t count) {
    struct tc_output *script = new_buffer();
    for (uint64_t i = 1; i <= count; i++)
        tc_output_format(script,
                         "%d: +%d@%" PRIu64 " +1@%" PRIu64 " -1@%" PRIu64 " -%d@%" PRIu64 " ",
                         1 + (i % 3 == 0), 2 + (int)(i % 2), i * 1000, i * 1000, i * 1001,
                         2 + (int)(i % 2), i * 1001);
    return basic(text_of(script));
}

Test(account, percentiles_are_llvm_xrays) {
    const char *fields = "select(.id == 1) | [.min_ns, .median_ns, .p90_ns, .p99_ns, .max_ns]";
    EXPECT_TEXT(query(ramp(10), fields), "[1,6,10,10,10]\n");
    EXPECT_TEXT(query(ramp(200), fields), "[1,101,181,199,200]\n");
}

Test(account, percentiles_of_a_random_log_match_a_sort_of_its_calls) {
    const char *log = fdr(random_script(150000, true));
    EXPECT_TEXT(query(text("-j 3 -s id %s", log), "select(.id < 4) | [.count - .partial, .min_ns, "
                                                  ".median_ns, .p90_ns, .p99_ns, .max_ns]"),
                output_of("trieconv convert --events complete %s | jq -c '[.traceEvents[] | "
                          "select(.dur and .cat == null)] | group_by(.name)[]"
                          " | [.[].dur * 1000 | round] | sort | length as $n | [$n, .[0, ((50, 90, "
                          "99) * $n / 100 | floor), -1]]'",
                          log));
}

Test(account, percentiles_leave_out_the_stacks_that_a_filter_hides) {
    const char *log = basic("+1@0 -1@5 +2@10 +1@10 -1@90 -2@90 +1@100 -1@107");
    const char *fields = "select(.id == 1) | [.min_ns, .max_ns]";
    EXPECT_TEXT(query(log, fields), "[5,80]\n");
    EXPECT_TEXT(query(text("--max-depth 1 %s", log), fields), "[5,7]\n");
    EXPECT_TEXT(query(text("--focus 2 %s", log), fields), "[80,80]\n");
}

Test(account, the_three_formats_have_their_shapes) {
    const char *log = basic("+1@0 +2@1000 -2@2500 +2@3000 -2@3100");
    EXPECT_TEXT(
        output_of("trieconv account %s", log),
        "count     min   median      p90      p99      max    total     self  partial  function\n"
        "    1       -        -        -        -        -  3.10 us  1.50 us        1  #1\n"
        "    2  100 ns  1.50 us  1.50 us  1.50 us  1.50 us  1.60 us  1.60 us        0  #2\n");
    EXPECT_TEXT(output_of("trieconv account -f=csv -p 1 %s", log),
                "funcid,count,min,median,90%ile,99%ile,max,sum,debug,function,self,partial,unit\n"
                "1,1,,,,,,3.100000e-06,\"(unknown)\",\"#1\",1.500000e-06,1,s\n");
    EXPECT_TEXT(output_of("trieconv account -format json -top=1 %s", log),
                "{\"functions\":[\n{\"id\":1,\"name\":\"#1\",\"count\":1,\"partial\":1,\"total_"
                "ns\":3100,\"self_ns\":1500,"
                "\"min_ns\":null,\"median_ns\":null,\"p90_ns\":null,\"p99_ns\":null,\"max_ns\":"
                "null}\n]}\n");
}

Test(account, rows_sort_and_come_per_thread) {
    const char *log = basic("+1@0 -1@5 +2@5 -2@6 +2@6 -2@7 2: +3@0 -3@9 +2@9 -2@10");
    EXPECT_TEXT(query(log, ".id"), "3\n1\n2\n");
    EXPECT_TEXT(query(text("-kd -s count %s", log), ".id"), "1\n3\n2\n");
    EXPECT_TEXT(query(text("--sort=min --sortorder=dsc --top=2 %s", log), ".id"), "3\n1\n");
    EXPECT_TEXT(query(text("--per-thread -s count -r dsc -p 1 %s", log), "[.tid, .id, .count]"),
                "[1,2,2]\n[2,2,1]\n");
}

Test(account, a_function_is_its_id_in_one_log_and_its_name_across_logs) {
    const char *log = basic("+1@0 -1@5 +2@5 -2@6");
    output_of("printf -- '- {id: 1, function-name: init}\\n- {id: 2, function-name: init}' >map");
    EXPECT_TEXT(query(text("-m map %s", log), "[.name, .count]"), "[\"init\",1]\n[\"init\",1]\n");
    EXPECT_TEXT(query(text("-m map %s %s", log, log), "[.name, .count]"), "[\"init\",4]\n");
}

Test(account, recursive_calls_only_keeps_the_calls_of_a_recursion) {
    const char *log = basic("+1@0 +2@1 +1@2 +3@3 -3@4 -1@5 -2@6 -1@7 +1@8 -1@20");
    EXPECT_TEXT(query(text("--recursive-calls-only %s", log),
                      "[.id, .count, .total_ns, .self_ns, .min_ns]"),
                "[1,2,7,4,3]\n");
}

Test(account, slowest_leads_to_the_calls) {
    const char *log =
        fdr("+1@100 +2(7)@101 -2@104 +2(8)@110 -2@119 2: +2(9)@100 -2@105 +2@200 !x@900");
    EXPECT_TEXT(query(text("--slowest 2 -s id -r dsc -p 1 %s", log),
                      ".slowest[] | [.duration_ns, .start_ns, .tid, .args, .stack]"),
                "[9,10,1,[8],[\"#1\",\"#2\"]]\n[5,0,2,[9],[\"#2\"]]\n");
    EXPECT_PART(output_of("trieconv account --slowest 1 %s", log),
                "Slowest calls of #2\n  9 ns at 10ns, pid 1 tid 1, arguments 8\n    #1 > #2\n");
    EXPECT_TEXT(query(text("--slowest 3 -s id -p 1 %s", ramp(200)), "[.slowest[].duration_ns]"),
                "[200,199,198]\n");
}

Test(account, functions_have_their_place_in_the_source) {
    for (int clang = 14; clang <= 22; clang += 8)
        EXPECT_TEXT(
            query(text("-m fixtures/clang%d/calc fixtures/clang%d/exit.basic", clang, clang),
                  "select(.name == \"calc::quit()\") | .line"),
            output_of("grep -n 'void quit' fixtures/calc.cpp | cut -d: -f1"));
}

Test(account, a_partial_call_is_counted_but_never_ranked) {
    const char *log = basic("+2@0 -2@1 +1@10 +1@11 -1@13 +1@14 -1@16 +3@20");
    EXPECT_TEXT(query(text("--recursive-calls-only %s", log), "[.id, .count, .partial]"),
                "[1,3,1]\n");
    EXPECT_TEXT(query(text("-s max -r asc %s", log), ".id"), "2\n1\n3\n");
    EXPECT_TEXT(query(text("--slowest 3 -s id -p 1 %s", log), "[.slowest[].start_ns]"),
                "[11,14]\n");
}

Test(account, csv_rows_per_thread_end_with_pid_and_tid) {
    EXPECT_TEXT(output_of("trieconv account -f csv --per-thread %s | cut -d, -f14-",
                          basic("3/5: +1@0 -1@1")),
                "pid,tid\n3,5\n");
}

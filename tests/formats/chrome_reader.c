/* Chrome JSON as an input. real/time-trace.test.mjs has files of real compilers. */
#include "support/chrome.h"
#include "support/encode.h"

SUITE(json);

#define X(name, ts, dur) "{'ph':'X','pid':5,'tid':5,'name':'" name "','ts':" #ts ",'dur':" #dur "},"
#define DETAILED(name, detail, ts, dur)                                                            \
    "{'ph':'X','pid':5,'tid':5,'name':'" name "','args':{'detail':'" detail "'},'ts':" #ts         \
    ",'dur':" #dur "},"
#define MARK(phase, name, ts)                                                                      \
    "{'ph':'" phase "','pid':5,'tid':5,'cat':'" name "','name':'" name "','ts':" #ts "},"
#define SOURCE(start, end) MARK("b", "Source", start) MARK("e", "Source", end)
#define TOTAL(name, count, dur)                                                                    \
    "{'ph':'X','pid':5,'tid':6,'ts':0,'dur':" #dur ",'name':'Total " name                          \
    "','args':{'count':" #count ",'avg ms':0}},"

/* With ' for ". */
static const char *file_of(const char *json) {
    const struct bytes file = read_file(write_file(json, strlen(json)));
    for (uint8_t *quote = file.data; (quote = (uint8_t *)strchr((char *)quote, '\'')) != NULL;)
        *quote = '"';
    return write_file(file.data, file.size);
}

static const char *trace(const char *events, uint64_t beginning_us) {
    return file_of(text("{'traceEvents':[%s{'ph':'M','pid':5,'tid':5,'name':'thread_name','args':{'"
                        "name':'cc1'}}],'beginningOfTime':%" PRIu64 "}",
                        events, beginning_us));
}

Test(json, scopes_written_as_they_end_nest) {
    EXPECT_TEXT(calls_of(trace(X("zero", 0, 0) X("inner", 0, 2) X("same", 0, 2) X("last", 5, 0)
                                   X("root", 0, 5),
                               0)),
                "zero 0..0\nroot 0..5000\nroot;same 0..2000\nroot;same;inner 0..2000\nroot;last "
                "5000..5000\n");
}

Test(json, an_overrun_of_a_microsecond_is_clamped) {
    EXPECT_TEXT(folded(trace(X("child", 2, 9) X("parent", 0, 10) X("next", 10, 1), 0)),
                "next 1000\nparent 2000\nparent;child 8000\n");
}

Test(json, a_source_that_crosses_a_scope_stays_whole) {
    EXPECT_TEXT(calls_of(trace(X("held", 4, 1) X("before", 1, 5) SOURCE(3, 10) X("after", 8, 4)
                                   X("root", 0, 20),
                               0)),
                "root 0..20000\nroot;before 1000..3000\nroot;Source 3000..10000\nroot;Source;held "
                "4000..5000\nroot;after 10000..12000\n");
}

Test(json, a_detail_tells_scopes_apart_only_when_asked) {
    const char *log = trace(DETAILED("Opt", "_Z1fi", 0, 1) DETAILED("Opt", "g", 1, 2), 0);
    EXPECT_TEXT(folded(log), "Opt 3000\n");
    EXPECT_TEXT(output_of("trieconv account -f json %s | jq -c '.functions[].count'", log), "2\n");
    EXPECT_TEXT(output_of("trieconv stack --merge-threads --detail %s", log),
                "Opt: f(int) 1000\nOpt: g 2000\n");
    EXPECT_PART(convert_log(log, "chrome").out,
                "\"name\":\"Opt\",\"sf\":\"1\",\"args\":{\"detail\":\"g\"}}");
    EXPECT_PART(output_of("trieconv convert -f packed %s | trieconv convert --resolution us", log),
                "{\"detail\":\"_Z1fi\"}");
}

Test(json, a_files_own_totals_stand_unless_something_is_filtered) {
    const char *log = trace(X("root", 0, 5) TOTAL("root", 1, 5) TOTAL("unseen", 7, 3), 0);
    EXPECT_TEXT(folded(log), "root 5000\n");
    EXPECT_TEXT(calls_in(output_of("trieconv convert -f totals %s %s", log, log)),
                "Total root 0..10000\nTotal unseen 0..6000\n");
    EXPECT_PART(convert_log(log, "totals").out, "\"count\":7");
    EXPECT_TEXT(calls_in(output_of("trieconv convert -f totals --hide x %s", log)),
                "Total root 0..5000\n");
}

Test(json, a_directory_is_one_build) {
    output_of("mkdir -p build/sub; mv %s build/a.json; gzip <%s >build/sub/b.json.gz; mv %s "
              "build/old.json; touch build/empty.json build/a.o",
              trace(X("a", 0, 5), 1700000000000100), trace(X("b", 1, 1), 1700000000000000),
              trace(X("old", 70, 1), 0));
    output_of("mv %s build/compile_commands.json; head -c 90 %s >build/cut.json",
              file_of("[{'file':'a.c'}]"), trace(X("cut", 0, 1) X("lost", 1, 1), 0));
    const struct outcome build = shell("trieconv convert build");
    EXPECT_TEXT(calls_in(build.out), "a 99000..104000\ncut 0..1000\nold 0..1000\nb 0..1000\n");
    EXPECT_PART(
        build.out,
        "\"pid\":5,\"tid\":5,\"name\":\"process_name\",\"args\":{\"name\":\"compile build/a\"");
    EXPECT_PART(build.out, "build/sub/b (pid 5)");
    EXPECT_PART(build.out, "{\"name\":\"cc1\"}");
    EXPECT_PART(build.err, "build/cut.json: repaired: 1 log cut short; first damage at byte 90\n");
    EXPECT_PART(build.err, "build/compile_commands.json and 1 other log: skipped");
    EXPECT_TEXT(output_of("trieconv stack build | cut -d';' -f1 | uniq | wc -l"), "4\n");
    EXPECT_FAILURE(shell("trieconv stack build/compile_commands.json"), 1, "no trace");
    EXPECT_FAILURE(shell("trieconv convert build -o build/a.json"), 2, "also an input");
}

Test(json, our_own_output_reads_back_the_same) {
    const char *log = fdr(text("%s 2: %s", random_script(9000, true), random_script(300, true)));
    static const char *const forms[] = {"", "--totals", "--events complete --totals"};
    for (size_t i = 0; i < TC_COUNT(forms); i++)
        EXPECT_TEXT(output_of("trieconv convert %s %s | trieconv stack", forms[i], log),
                    convert_log(log, "folded").out);
    EXPECT_TEXT(output_of("trieconv convert %s | trieconv stack --weight count", log),
                output_of("trieconv stack --weight count %s", log));
}

Test(json, other_writers_forms_all_read_alike) {
    static const char *const forms[] = {
        "[" X("a", 0, 5) X("b", 1, 1),
        "[" X("b", 1, 1) X("a", 0, 5) "]",
        "{'x':[{'ph':1}],'traceEvents':[" X("a", 0, 5) X("b", 1, 1) MARK("C", "n", 0) "{}],'y':1}",
        "{'traceEvents':[" MARK("E", "", 2) MARK("B", "a", 0) MARK("B", "b", 1) MARK("E", "x", 5)
            MARK("E", "", 9) "],'z':{}}",
        "[" MARK("B", "a", 0) X("b", 1, 1) MARK("I", "i", 5),
        "[{'ph':'X','pid':'p','tid':'t','name':'a','ts':'-1e0','dur':0.5e1},{'ph':'X','pid':'p','"
        "tid':'t','name':'b','ts':0,'dur':'1000e-3'}]",
        "[{'ph':'B','pid':1,'name':'a','ts':1798897126833781.001},{'ph':'X','pid':1,'name':'b','ts'"
        ":1798897126833782,'dur':1},{'ph':'E','pid':1,'ts':1798897126833786.001}",
    };
    for (size_t i = 0; i < TC_COUNT(forms); i++)
        EXPECT_TEXT(output_of("trieconv stack --merge-threads --strict %s", file_of(forms[i])),
                    "a 4000\na;b 1000\n");
    static const char *const savings[] = {"jq . | sed 's/$/\\r/'", "sed '1s/^/\\xef\\xbb\\xbf/'",
                                          "iconv -t UTF-16"};
    for (size_t i = 0; i < TC_COUNT(savings); i++)
        EXPECT_TEXT(output_of("cat %s | %s | trieconv stack --merge-threads --strict",
                              trace(X("a", 0, 5), 0), savings[i]),
                    "a 5000\n");
}

Test(json, a_file_cut_or_damaged_at_any_byte_gives_a_sound_timeline) {
    const struct bytes log = read_file(trace(
        X("held", 4, 1) X("before", 1, 5) SOURCE(3, 10) MARK("i", "i", 9) X("root", 0, 20), 17));
    for (size_t at = 20; at < log.size; at++) {
        EXPECT_PART(convert_log(write_file(log.data, at), "folded").err, "cut short");
        const uint8_t byte = log.data[at];
        log.data[at] = (uint8_t) "9]\",{"[at % 5];
        calls_of(write_file(log.data, log.size));
        log.data[at] = byte;
    }
}

Test(json, an_id_may_be_written_as_a_float) {
    const char *log =
        file_of("[" X("a", 0, 1) "{'ph':'X','pid':5.0,'tid':5.0,'name':'a','ts':2,'dur':1}]");
    EXPECT_TEXT(output_of("trieconv stack %s", log), "thread_5;a 2000\n");
}

Test(json, stated_totals_with_one_label_are_summed) {
    const char *log =
        file_of("[" X("f(int)", 0, 10) TOTAL("f(int)", 1, 10) TOTAL("f(char)", 2, 5) "]");
    EXPECT_TEXT(output_of("trieconv convert -f totals --names short %s | jq -c '.traceEvents[] | "
                          "select(.dur) | [.name, .dur, .args.count]'",
                          log),
                "[\"Total f\",15,3]\n");
}

Test(json, details_survive_packing_with_a_filter_or_other_files) {
    const char *log =
        file_of("[" DETAILED("f", "a.h", 0, 1) DETAILED("f", "b.h", 2, 2) X("f", 5, 3) "]");
    EXPECT_TEXT(
        output_of(
            "trieconv convert -f packed --hide g %s %s | trieconv stack --detail --merge-threads",
            log, log),
        "f 6000\nf: a.h 2000\nf: b.h 4000\n");
}

Test(json, a_negative_duration_is_damage) {
    const char *log = trace(X("bad", 1, -1) X("good", 0, 5), 0);
    EXPECT_TEXT(folded_counts(log), "good 1\n");
    EXPECT_PART(convert_log(log, "folded").err, "1 damaged record");
}

Test(json, a_total_starts_at_zero) {
    EXPECT_TEXT(folded(file_of(
                    "[{'ph':'X','name':'Total a','ts':1,'dur':2,'args':{'count':1,'avg ms':0}}]")),
                "Total a 2000\n");
}

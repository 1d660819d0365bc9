/* The command, when its surroundings turn against it. */
#include "support/encode.h"

SUITE(surroundings);

/* It waits for its log, with the unfinished file open. A shell would have it ignore SIGINT. */
Test(surroundings, a_signal_leaves_the_old_file_and_no_litter) {
    static const char *const cases[][2] = {{"HUP", "129"}, {"INT", "130"}, {"TERM", "143"}};
    output_of("mkdir place; echo old >place/out; mkfifo slow");
    for (size_t i = 0; i < TC_COUNT(cases); i++)
        EXPECT_TEXT(shell("TMPDIR=place env --default-signal trieconv convert slow -o place/out &"
                          "exec 3>slow; cat %s >&3; ls -A place | wc -l; kill -%s $!;"
                          "wait $! || echo $?; ls -A place; cat place/out",
                          basic(random_script(3000, false)), cases[i][0])
                        .out,
                    text("2\n%s\nout\nold\n", cases[i][1]));
}

Test(surroundings, a_hangup_under_nohup_is_ignored) {
    EXPECT_TEXT(output_of("mkfifo slow; nohup trieconv stack slow -o out & exec 3>slow;"
                          "kill -HUP $!; cat %s >&3; exec 3>&-; wait $! && cat out",
                          basic("+1@0 -1@4")),
                "thread_1;#1 4\n");
}

Test(surroundings, a_full_disk_fails_every_command) {
    static const char *const commands[] = {
        "convert $log", "stack $log",    "account $log",   "graph $log",
        "info $log",    "fdr-dump $log", "diff $log $log", "graph-diff $log $log",
        "--help",       "stack --help",  "--version",      "extract fixtures/clang22/calc"};
    const char *log = fdr("+1@0 -1@4");
    for (size_t i = 0; i < TC_COUNT(commands); i++)
        EXPECT_FAILURE(shell("log=%s; trieconv %s >/dev/full", log, commands[i]), 1,
                       "No space left");
}

Test(surroundings, a_full_temporary_directory_is_named_and_left_empty) {
    static const char *const commands[] = {"cat log | trieconv stack", "trieconv stack log.gz",
                                           "trieconv stack log.json", "trieconv stack log.yaml",
                                           "trieconv convert log -f raw --max-depth 9"};
    output_of("mkdir place; cp %s log; gzip -k log; trieconv convert log -o log.json;"
              "trieconv convert log -f yaml -o log.yaml",
              fdr(random_script(3000, false)));
    for (size_t i = 0; i < TC_COUNT(commands); i++)
        EXPECT_FAILURE(shell("export TMPDIR=place; ulimit -f 4; %s -o place/out", commands[i]), 1,
                       "cannot write a temporary file in place (TMPDIR chooses the place)");
    EXPECT_TEXT(output_of("ls -A place"), "");
}

Test(surroundings, a_closed_stream_leads_to_no_other_file) {
    const char *log = basic("+1@0 +2@4");
    EXPECT_TEXT(output_of("trieconv stack %s -o out 2>&-; cat out", log), "thread_1;#1 4\n");
    EXPECT_FAILURE(shell("trieconv stack %s >&-", log), 1, "standard output: cannot write");
    EXPECT_FAILURE(shell("trieconv stack -o out <&-"), 1, "standard input: cannot read");
}

Test(surroundings, record_never_writes_over_the_program_or_its_arguments) {
    output_of("cp /bin/true program; echo kept >argument");
    EXPECT_FAILURE(shell("trieconv record -o program -- ./program"), 2, "also an input");
    EXPECT_FAILURE(shell("trieconv record -o argument -- ./program argument"), 2, "also an input");
}

Test(surroundings, record_needs_its_library_for_either_kind_of_program) {
    static const char *const programs[] = {"true", "fixtures/clang22/calc"};
    output_of("mkdir bare 'a b'; cp $(command -v trieconv) bare; cp bare/trieconv 'a b';"
              "touch 'a b/libtrieconv-record.so'");
    for (size_t i = 0; i < TC_COUNT(programs); i++) {
        EXPECT_FAILURE(shell("bare/trieconv record -o log -- %s", programs[i]), 1,
                       "cannot find the recorder");
        EXPECT_FAILURE(shell("'a b/trieconv' record -o log -- %s", programs[i]), 1,
                       "a space or a colon");
    }
}

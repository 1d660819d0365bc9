/* Usage, statuses, and what becomes of files when things go wrong. */
#include "support/encode.h"

SUITE(command);

Test(command, every_command_has_help_with_examples) {
    char name[32];
    size_t commands = 0;
    const char *list =
        output_of("trieconv --help | sed -n '/^Commands:/,/^$/s/^  \\([^ ]*\\).*/\\1/p'");
    for (int used; sscanf(list, "%31s%n", name, &used) == 1; list += used, commands++)
        EXPECT_PART(output_of("trieconv %s --help | sed -n '/^Examples:/,$p'", name),
                    text("\n  trieconv %s ", name));
    cr_assert_geq(commands, 3);
}

Test(command, wrong_usage_is_status_2_and_names_the_cause) {
    static const char *const cases[][2] = {
        {"frobnicate", "no command 'frobnicate'"},
        {"stack --nope", "option --nope"},
        {"stack -m", "-m needs a value"},
        {"stack --format chrome", "choose from folded, tree"},
        {"stack --jobs 0", "--jobs takes a whole number from 1, not '0'"},
        {"convert --granularity 5parsecs", "a duration such as"},
        {"convert --granularity -1", "a duration such as"},
        {"convert --events both", "duration|complete"},
        {"stack -m 256=x", "up to 255"},
        {"stack - -", "only once"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++)
        EXPECT_FAILURE(shell("trieconv %s", cases[i][0]), 2, cases[i][1]);
}

Test(command, options_may_follow_the_logs_and_quiet_is_quiet) {
    const struct outcome outcome = shell("trieconv stack %s --quiet --weight=count", basic("+1@0"));
    EXPECT_TEXT(outcome.out, "thread_1;#1 1\n");
    EXPECT_TEXT(outcome.err, "");
}

Test(command, a_file_name_cannot_reach_the_terminal_raw) {
    EXPECT_FAILURE(shell("trieconv stack '\033[2J'"), 1, "\\x1b[2J: cannot open");
}

Test(command, the_output_is_compressed_by_its_name) {
    const char *log = fdr(random_script(20000, false));
    const char *plain = convert_log(log, "chrome").out;
    EXPECT_TEXT(output_of("trieconv convert %s -o out.gz && gzip -dc out.gz", log), plain);
    EXPECT_TEXT(output_of("trieconv convert %s -o out.zst && zstd -dc out.zst", log), plain);
}

Test(command, a_failure_leaves_the_old_file_and_no_litter) {
    const char *log = fdr(random_script(20000, false));
    output_of("mkdir dir && echo old >dir/out");
    EXPECT_FAILURE(shell("trieconv convert absent -o dir/out"), 1, "cannot open");
    EXPECT_FAILURE(shell("ulimit -f 100; trieconv convert %s -o dir/out", log), 1,
                   "dir/out: cannot write");
    output_of("mkfifo slow; trieconv convert slow -o dir/out & exec 3>slow; kill $!; ! wait $!");
    EXPECT_TEXT(output_of("ls -A dir; cat dir/out"), "out\nold\n");
}

Test(command, a_replaced_file_keeps_its_links_and_permissions) {
    EXPECT_TEXT(
        output_of("echo old >real; chmod 600 real; ln -s real link; trieconv stack %s -o link; "
                  "stat -c %%a real; cat real",
                  basic("+1@0 -1@4")),
        "600\nthread_1;#1 4\n");
    EXPECT_TEXT(output_of("ln -s new dangling; trieconv stack real -o dangling; cat new"),
                "thread_1;#1 4\n");
}

Test(command, the_output_never_names_an_input) {
    output_of("cp %s log; ln log twin; cp fixtures/clang22/calc .", basic("+1@0 -1@4"));
    EXPECT_FAILURE(shell("trieconv stack log -o twin"), 2, "also an input");
    EXPECT_FAILURE(shell("trieconv stack -o log <log"), 2, "also an input");
    EXPECT_FAILURE(shell("trieconv stack log >>log"), 2, "also an input");
    EXPECT_FAILURE(shell("trieconv stack log -m calc -o calc"), 2, "also an input");
    EXPECT_TEXT(folded("log"), "#1 4\n");
}

Test(command, a_full_disk_is_an_error_and_a_closed_pipe_is_not) {
    const char *log = fdr(random_script(60000, false));
    EXPECT_FAILURE(shell("trieconv convert %s >/dev/full", log), 1, "No space left");
    EXPECT_FAILURE(shell("cat %s | TMPDIR=absent trieconv stack", log), 1,
                   "temporary file in absent");
    EXPECT_TEXT(shell("{ trieconv convert %s; echo $? >&2; } | command head -c 1", log).err, "0\n");
}

/* The writer's second begins when the command opens the pipe, however late that is. */
Test(command, work_that_passes_a_second_shows_progress_on_a_terminal) {
    const char *command =
        text("mkfifo slow; { sleep 1.1; cat %s; } >slow & trieconv stack slow >/dev/null",
             basic("+1@0 -1@1"));
    EXPECT_PART(output_of("script -qec '%s' /dev/null", command), "trieconv: reading");
}

Test(command, one_run_writes_several_results) {
    const char *log = fdr(text("%s +9@99999999", random_script(3000, false)));
    const struct outcome outcome =
        shell("cat %s | trieconv convert -f folded -o a -f chrome -o b -f yaml -o -", log);
    cr_assert_eq(outcome.status, 0);
    cr_assert_eq(count_of(outcome.err, "repaired"), 1);
    EXPECT_TEXT(output_of("cat a"), convert_log(log, "folded").out);
    output_of("cat %s | trieconv convert | cmp - b", log);
    EXPECT_TEXT(outcome.out, convert_log(log, "yaml").out);
    output_of("trieconv convert %s --max-size 9k -f folded -f chrome -o c -o d && cmp a c && "
              "trieconv convert %s --max-size 9k | cmp - d",
              log, log);
    output_of("trieconv stack %s -o e -o e.gz && cmp a e && gzip -dc e.gz | cmp - a", log);
    output_of("trieconv diff %s a -f json -o f -f text -o g && trieconv diff %s a | cmp - g", log,
              log);
}

Test(command, a_notice_of_size_names_its_format) {
    const char *log = fdr(random_script(3000, false));
    const char *command =
        text("trieconv convert %s -f chrome -o a -f perfetto -o b --max-size", log);
    const char *notices = shell("%s 9k", command).err;
    EXPECT_PART(notices, "fits as chrome: it keeps");
    EXPECT_PART(notices, "fits as perfetto: it keeps");
    EXPECT_PART(shell("%s 1G", command).err, "all calls fit as perfetto");
}

Test(command, several_results_take_one_value_of_an_option) {
    static const char *const cases[][2] = {{"--max-size 50K --max-size 500K", "--max-size has two"},
                                           {"--from 0 --to 9 --from 1 --to 9", "--from has two"},
                                           {"--no-demangle --names short", "--no-demangle has two"},
                                           {"-m x -m 0=y", "--instr-map has two"}};
    const char *log = basic("+1@0 -1@5");
    for (size_t i = 0; i < TC_COUNT(cases); i++)
        EXPECT_FAILURE(shell("trieconv convert -o a %s %s -o b", log, cases[i][0]), 2, cases[i][1]);
    output_of("p=fixtures/clang22/calc; trieconv convert -o a --max-size 50K -m $p --hide x %s "
              "-o b --max-size 50000 -m $p -m 1=$p --hide y",
              log);
    EXPECT_TEXT(output_of("trieconv stack %s --to 1ns --to 3ns", log), "thread_1;#1 3\n");
}

Test(command, several_results_are_written_all_or_none) {
    static const char *const cases[][2] = {
        {"-f folded -f chrome -o dir/a", "2 formats need 2 outputs"},
        {"-f folded -f chrome", "2 formats need 2 outputs"},
        {"-o dir/a -o dir/../dir/a", "two results would go to"},
        {"-o dir/new -o ./dir/new", "two results would go to"},
        {"-o - -o /dev/stdout", "two results would go to"}};
    output_of("mkdir dir; echo old >dir/a; echo 'f 1' >stacks");
    for (size_t i = 0; i < TC_COUNT(cases); i++)
        EXPECT_FAILURE(shell("trieconv convert %s %s", basic("+1@0"), cases[i][0]), 2, cases[i][1]);
    EXPECT_FAILURE(shell("trieconv convert stacks -f folded -o dir/a -f chrome -o dir/b"), 1,
                   "no timeline");
    output_of(
        "mkfifo slow; trieconv convert slow -o dir/a -o dir/b & exec 3>slow; kill $!; ! wait $!");
    EXPECT_TEXT(output_of("ls -A dir; cat dir/a"), "a\nold\n");
}

Test(command, the_umask_does_not_narrow_a_replaced_file) {
    output_of("touch out; chmod 664 out; umask 077; trieconv stack %s -o out", basic("+1@0 -1@4"));
    EXPECT_TEXT(output_of("stat -c %%a out; cat out"), "664\nthread_1;#1 4\n");
}

Test(command, a_link_leads_from_its_own_directory) {
    EXPECT_TEXT(
        output_of("mkdir dir; ln -s real dir/link; trieconv stack %s -o dir/link; cat dir/real",
                  basic("+1@0 -1@4")),
        "thread_1;#1 4\n");
}

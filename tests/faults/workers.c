/* Logs large enough to be shared among workers. `make tsan` runs these under TSan. */
#include "faults/job.h"
#include "support/encode.h"

SUITE(workers);

enum { WORKERS = 4, SOME_EVENTS = 40000, MANY_EVENTS = 140000 };

/* Fails unless the job does start threads. The last run has them all. */
static void share_out(struct job job) {
    job.workers = WORKERS;
    try_each_fault(&job, &(struct trial){{.call = CALL_START_THREAD, .lasts = true}, .skips = 3});
}

/* The others must stop, whatever they are waiting for. */
static void fail_one_worker(struct job job) {
    static const struct trial trials[] = {
        {{.call = CALL_ALLOCATE}, .complaints = {"memory"}, .skips = 36},
        {{.call = CALL_READ}, .complaints = {"cannot read"}, .skips = 6},
        {{.call = CALL_WRITE}, .complaints = {"No space left"}, .skips = 4},
    };
    job.workers = WORKERS;
    for (size_t i = 0; i < TC_COUNT(trials); i++)
        try_each_fault(&job, &trials[i]);
}

static const char *several_threads(size_t events, bool irregular) {
    return text("%s 2: %s 3: %s 4/4: %s", random_script(events / 2, irregular),
                random_script(events / 4, irregular), random_script(events / 8, irregular),
                random_script(events / 8, irregular));
}

Test(workers, join_the_parts_of_one_thread) {
    share_out((struct job){fdr(random_script(MANY_EVENTS, false)), .format = "account-json"});
    share_out((struct job){basic(random_script(MANY_EVENTS, false)), .format = "account-json"});
    share_out((struct job){fdr(random_script(MANY_EVENTS, true)), .format = "folded"});
}

Test(workers, repair_and_merge_several_threads) {
    const struct job job = {basic(several_threads(SOME_EVENTS, true)),
                            fdr(several_threads(MANY_EVENTS / 2, true)), "fixtures/clang22/calc",
                            .format = "account-csv"};
    share_out(job);
}

Test(workers, write_every_timeline) {
    const char *log = basic(several_threads(SOME_EVENTS / 2, true));
    for (size_t i = 0; tc_backend_at(i) != NULL; i++)
        if ((tc_backend_at(i)->traits & (TC_WRITES_TIMELINE | TC_WRITES_RECORDS)) != 0)
            share_out((struct job){log, .format = tc_backend_at(i)->name});
}

Test(workers, take_turns_to_compress) {
    const char *log = basic(random_script(SOME_EVENTS / 2, false));
    share_out((struct job){log, .format = "chrome", .suffix = ".gz"});
    share_out((struct job){log, .format = "perfetto", .suffix = ".zst"});
}

Test(workers, read_a_packed_log) {
    output_of("trieconv convert -q -f packed %s -o packed",
              fdr(several_threads(MANY_EVENTS, false)));
    share_out((struct job){"packed", .format = "speedscope"});
}

Test(workers, parse_the_files_of_a_directory) {
    output_of("mkdir traces; trieconv convert -q --totals %s -o traces/a.json; cd traces; "
              "cp a.json b.json; gzip <a.json >c.json.gz; zstd -q <a.json >d.json.zst; "
              "echo '{}' >other.json",
              basic(several_threads(SOME_EVENTS / 8, false)));
    share_out((struct job){"traces", .format = "chrome", .options.totals = true});
}

Test(workers, stop_when_one_fails) {
    fail_one_worker(
        (struct job){basic(several_threads(SOME_EVENTS / 2, true)), .format = "chrome"});
}

Test(workers, share_the_progress_line) {
    const char *command =
        text("mkfifo slow; { sleep 1.1; cat %s; } >slow & trieconv convert -j%d slow >/dev/null",
             basic(random_script(SOME_EVENTS, false)), WORKERS);
    EXPECT_PART(output_of("script -qec '%s' /dev/null", command), "trieconv: reading");
}

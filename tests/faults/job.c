#include "faults/job.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Holds the output and the temporary files, and nothing else. */
#define PLACE "place"
#define OLDER_OUTPUT "older"

// NOLINTBEGIN(bugprone-reserved-identifier): ASan's, and NULL without it
void __lsan_disable(void) __attribute__((weak));
int __lsan_do_recoverable_leak_check(void) __attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier)

static enum tc_status load(const struct job *job, const struct tc_profile *baseline,
                           struct tc_profile **profile, struct tc_error *err) {
    const char *const logs[] = {job->log, job->other_log};
    const struct tc_trace_options sources = {.logs = logs,
                                             .log_count = job->other_log ? 2 : job->log != NULL,
                                             .maps = &(struct tc_map_file){.path = job->map},
                                             .map_count = job->map != NULL,
                                             .jobs = job->workers != 0 ? job->workers : 1};
    struct tc_options options = job->options;
    options.baseline = baseline;
    return tc_profile_open(&sources, tc_backend_find(job->format), &options, profile, err);
}

static enum tc_status run(const struct job *job, const char *path, struct tc_error *err) {
    struct tc_output *out;
    TC_TRY(tc_output_create_file(path, &out, err));
    struct tc_profile *before = NULL;
    struct tc_profile *after = NULL;
    enum tc_status status = job->compares ? load(job, NULL, &before, err) : TC_OK;
    if (status == TC_OK)
        status = load(job, before, &after, err);
    if (status == TC_OK)
        status = tc_profile_write(after, out, err);
    if (status == TC_OK)
        status = tc_output_finish(out, err);
    tc_output_destroy(out);
    tc_profile_destroy(after);
    tc_profile_destroy(before);
    return status;
}

static size_t count_entries(const char *path) {
    DIR *directory = opendir(path);
    size_t count = 0;
    cr_assert(directory != NULL);
    while (readdir(directory) != NULL) // NOLINT(clang-analyzer-core.NonNullParamChecker)
        count++;
    closedir(directory);
    return count;
}

static bool holds(const char *path, struct bytes expected) {
    const struct bytes actual = read_file(path);
    return actual.size == expected.size && memcmp(actual.data, expected.data, actual.size) == 0;
}

static bool is_expected(const struct trial *trial, const struct tc_error *err) {
    for (size_t i = 0; i < TC_COUNT(trial->complaints) && trial->complaints[i] != NULL; i++)
        if (strstr(err->text, trial->complaints[i]) != NULL)
            return err->code != TC_INVALID && err->code != TC_CLOSED; /* so the status is 1 */
    return false;
}

static void prepare(const struct trial *trial, const char *path) {
    if (trial->prepare != NULL)
        trial->prepare();
    remove(path);
    rewrite_file(path, OLDER_OUTPUT, strlen(OLDER_OUTPUT));
}

void try_each_fault(const struct job *job, const struct trial *trial) {
    const char *path = text(PLACE "/out%s", job->suffix != NULL ? job->suffix : "");
    const char *name = text("%s of %s", job->format, job->log != NULL ? job->log : job->map);
    if (job->library_leaks && __lsan_disable != NULL)
        __lsan_disable();
    mkdir(PLACE, S_IRWXU);
    setenv("TMPDIR", PLACE, 1);
    prepare(trial, path);
    const struct bytes older = read_file(path);
    const size_t files = count_entries(PLACE);
    const size_t descriptors = count_entries("/proc/self/fd");
    struct job alone = *job;
    alone.workers = 1;
    require_ok(run(&alone, path, &last_error));
    const struct bytes right = read_file(path);

    struct fault fault = trial->fault;
    for (bool struck = true; struck; fault.spared += 1 + trial->skips) {
        struct tc_error err = {0};
        prepare(trial, path);
        arm_fault(fault);
        const enum tc_status status = run(job, path, &err);
        struck = disarm_fault();
        cr_assert(struck || fault.spared > trial->fault.spared, "%s: no such call", name);
        cr_expect(status == TC_OK || (struck && status == err.code && is_expected(trial, &err)),
                  "%s, call %zu: status %d: %s", name, fault.spared, status, err.text);
        cr_expect(status == TC_OK ? trial->alters_output || holds(path, right) : holds(path, older),
                  "%s, call %zu: wrong output, with status %d", name, fault.spared, status);
        cr_assert_eq(count_entries(PLACE), files, "%s, call %zu: litter", name, fault.spared);
    }
    remove(path);
    cr_expect_eq(count_entries("/proc/self/fd"), descriptors, "%s leaves a file open", name);
    if (__lsan_do_recoverable_leak_check != NULL)
        cr_assert_eq(__lsan_do_recoverable_leak_check(), 0, "%s leaks", name);
}

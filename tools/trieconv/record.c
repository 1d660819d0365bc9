#include "console.h"
#include "destination.h"
#include "options.h"
#include "values.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Beside the command in a build, or in ../lib once installed. NULL if in neither. */
static const char *find_recorder(char path[PATH_MAX]) {
    static const char *const places[] = {"", "/../lib", "/../lib64"};
    char directory[PATH_MAX];
    if (realpath("/proc/self/exe", directory) == NULL)
        return NULL;
    *strrchr(directory, '/') = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (snprintf(path, PATH_MAX, "%s%s/libtrieconv-record.so", directory, places[i]) <
                PATH_MAX &&
            access(path, R_OK) == 0)
            return path;
    return NULL;
}

static enum tc_status check_request(const struct request *request, struct tc_error *err) {
    if (request->operand_count == 0)
        return tc_error_set(err, TC_INVALID, "name a program to record");
    if (request->output == NULL || strcmp(request->output, "-") == 0)
        return tc_error_set(err, TC_INVALID,
                            "name the log with -o FILE; standard output is the program's");
    return check_destination(request, err);
}

static void ignore_signal(int number) {
    (void)number;
}

/* Makes the signal a failed write here. Unlike SIG_IGN, a handler does not pass to the program. */
static void survive(int number) {
    if (signal(number, ignore_signal) == SIG_IGN)
        signal(number, SIG_IGN);
}

static enum tc_status record_to(const struct request *request, int descriptor,
                                struct tc_record_result *result, bool *is_whole,
                                struct tc_error *err) {
    char recorder[PATH_MAX];
    const struct tc_record_options options = {.argv = (char *const *)request->operands,
                                              .preload_library = find_recorder(recorder),
                                              .granularity_ns = request->options.granularity_ns};
    struct tc_output *out;
    if (tc_output_create_descriptor(descriptor, request->output, &out, err) != TC_OK)
        return err->code;
    const enum tc_status status = tc_record(&options, out, result, err);
    if (status == TC_OK && result->notice[0] != '\0')
        print_message(result->notice);
    *is_whole = status == TC_OK && tc_output_finish(out, err) == TC_OK;
    if (status == TC_OK && !*is_whole && result->notice[0] == '\0')
        print_message(err->text);
    tc_output_destroy(out);
    return status;
}

static _Noreturn void end_as_program_did(int wait_status) {
    if (WIFEXITED(wait_status))
        exit(WEXITSTATUS(wait_status));
    const int number = WTERMSIG(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* our core would replace the program's */
    signal(number, SIG_DFL);
    raise(number);
    exit(128 + number);
}

/* The log is written in place, so that what there is of it outlasts a full disk or our death. An
 * older log stays until then: the new one grows beside it as NAME.part. */
static enum tc_status run_record(struct request *request, struct tc_error *err) {
    if (check_request(request, err) != TC_OK)
        return err->code;
    struct stat old;
    char target[PATH_MAX];
    char beside[PATH_MAX + sizeof ".part"];
    const bool is_new = stat(request->output, &old) != 0;
    const bool replaces =
        !is_new && S_ISREG(old.st_mode) && realpath(request->output, target) != NULL;
    if (replaces) {
        snprintf(beside, sizeof beside, "%s.part", target);
        request->output = beside;
    }
    const int descriptor = open(request->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                                replaces ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
    if (descriptor < 0)
        return tc_error_set(err, TC_IO, "%s: %s", request->output, strerror(errno));
    survive(SIGPIPE);
    survive(SIGXFSZ);
    struct tc_record_result result = {0};
    bool is_whole = false;
    const enum tc_status status = record_to(request, descriptor, &result, &is_whole, err);
    is_whole &= close(descriptor) == 0;
    if (status != TC_OK && (is_new || replaces))
        unlink(request->output);
    if (status != TC_OK)
        return status;
    if (replaces && (!is_whole || rename(beside, target) != 0)) {
        tc_error_set(err, TC_IO, "the old log stays; the new one is %s", beside);
        print_message(err->text);
    }
    end_as_program_did(result.wait_status);
}

static const struct option_spec record_options[] = {
    {"o|output", "FILE", parse_text, FIELD(output), "write the log here"},
    {"granularity", "DURATION", parse_duration, FIELD(options.granularity_ns),
     "timelines leave out shorter calls; totals count them"},
    {"h|help", NULL, parse_switch, FIELD(help), "show this help"},
    {0},
};

const struct command record_command = {
    .name = "record",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "run an instrumented program and log its calls",
    .examples = "  cc -O2 -g -finstrument-functions prog.c -o prog\n"
                "  trieconv record -o log.bin -- ./prog args\n",
    .formats = (const char *const[]){"packed", NULL},
    .options = (const struct option_spec *const[]){record_options, NULL},
    .runs_program = true,
    .run = run_record,
};

#include "console.h"
#include "destination.h"
#include "options.h"
#include "values.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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
    if (request->paths.count != 1 || strcmp(request->results->path, "-") == 0)
        return tc_error_set(err, TC_INVALID,
                            "name the log with one -o FILE; standard output is the program's");
    return check_destinations(request, err);
}

static void ignore_signal(int number) {
    (void)number;
}

/* Makes the signal a failed write here. Unlike SIG_IGN, a handler does not pass to the program. */
static void survive(int number) {
    if (signal(number, ignore_signal) == SIG_IGN)
        signal(number, SIG_IGN);
}

static void say_waiting(void *context, uint64_t processes) {
    (void)context;
    char text[256];
    snprintf(text, sizeof text,
             "the program has ended; still recording %" PRIu64 " process%s that it started. "
             "An interrupt ends the log, and --no-wait would have ended it now",
             processes, processes == 1 ? "" : "es");
    print_message(text);
}

static enum tc_status record_to(const struct request *request, int descriptor,
                                struct tc_record_result *result, bool *is_whole,
                                struct tc_error *err) {
    char recorder[PATH_MAX];
    const struct tc_record_options options = {.argv = (char *const *)request->operands,
                                              .preload_library = find_recorder(recorder),
                                              .granularity_ns = request->options.granularity_ns,
                                              .ends_with_program = request->no_wait,
                                              .on_waiting = say_waiting};
    struct tc_output *out;
    if (tc_output_create_descriptor(descriptor, request->results->path, &out, err) != TC_OK)
        return err->code;
    const enum tc_status status = tc_record(&options, out, result, err);
    if (status == TC_OK && result->notice[0] != '\0')
        print_message(result->notice);
    *is_whole = status == TC_OK && tc_output_finish(out, err) == TC_OK && !result->stopped_early;
    if (status == TC_OK && !*is_whole && !result->stopped_early)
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

/* The lock lasts until we exit, so two recordings never have one file. */
static enum tc_status open_locked(const char *path, mode_t mode, int *descriptor, struct stat *file,
                                  struct tc_error *err) {
    *descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
    if (*descriptor < 0 || fstat(*descriptor, file) != 0)
        return tc_error_set(err, TC_IO, "%s: %s", path, strerror(errno));
    if (S_ISREG(file->st_mode) && flock(*descriptor, LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK)
        return tc_error_set(err, TC_IO, "%s: another recording is writing it", path);
    return TC_OK;
}

static void replace_old_log(const char *beside, const char *target, bool is_empty, bool is_whole) {
    struct tc_error message;
    if (is_empty) {
        unlink(beside);
        tc_error_set(&message, TC_IO, "nothing was logged, so %s stays as it was", target);
    } else if (!is_whole || rename(beside, target) != 0) {
        tc_error_set(&message, TC_IO, "the old log stays; the new one is %s", beside);
    } else {
        return;
    }
    print_message(message.text);
}

/* The log is written in place, so that what there is of it outlasts a full disk or our death. An
 * older log stays until then: the new one grows beside it as NAME.part. */
static enum tc_status run_record(struct request *request, struct tc_error *err) {
    if (check_request(request, err) != TC_OK)
        return err->code;
    const bool is_new = access(request->results->path, F_OK) != 0;
    int descriptor;
    struct stat old = {0};
    if (open_locked(request->results->path, DEFFILEMODE, &descriptor, &old, err) != TC_OK)
        return err->code;
    char target[PATH_MAX];
    char beside[PATH_MAX + sizeof ".part"];
    const bool replaces = S_ISREG(old.st_mode) && old.st_size > 0;
    if (replaces) {
        if (realpath(request->results->path, target) == NULL)
            return tc_error_set(err, TC_IO, "%s: %s", request->results->path, strerror(errno));
        snprintf(beside, sizeof beside, "%s.part", target);
        request->results->path = beside;
        if (open_locked(beside, old.st_mode & ACCESSPERMS, &descriptor, &old, err) != TC_OK)
            return err->code;
        if (ftruncate(descriptor, 0) != 0)
            return tc_error_set(err, TC_IO, "%s: %s", beside, strerror(errno));
    }
    survive(SIGPIPE);
    survive(SIGXFSZ);
    struct tc_record_result result = {0};
    bool is_whole = false;
    const enum tc_status status = record_to(request, descriptor, &result, &is_whole, err);
    is_whole &= close(dup(descriptor)) == 0; /* where a network disk reports its failures */
    if (status != TC_OK && (is_new || replaces))
        unlink(request->results->path);
    if (status != TC_OK)
        return status;
    if (replaces)
        replace_old_log(beside, target, result.is_empty, is_whole);
    end_as_program_did(result.wait_status);
}

static const struct option_spec record_options[] = {
    {"o|output", "FILE", parse_another, FIELD(paths), "write the log here"},
    {"granularity", "DURATION", parse_duration, FIELD(options.granularity_ns),
     "timelines leave out shorter calls; totals count them"},
    {"no-wait", NULL, parse_switch, FIELD(no_wait),
     "end the log with the program, even if its children run on"},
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

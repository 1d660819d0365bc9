#include "destination.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static char unfinished_path[PATH_MAX];

/* "-o /dev/stdout" must not replace the file that standard output is appending to. */
static bool writes_to_standard_output(const struct request *request) {
    const char *path = request->output;
    return path == NULL || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static const char *name_of(const struct request *request) {
    return writes_to_standard_output(request) ? "standard output" : request->output;
}

bool writes_to_terminal(const struct request *request) {
    return writes_to_standard_output(request) && isatty(STDOUT_FILENO);
}

unsigned terminal_width(const struct request *request) {
    struct winsize size;
    return writes_to_terminal(request) && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col
                                                                                       : 0;
}

static bool names_file(const char *path, const struct stat *file) {
    if (path == NULL)
        return false;
    struct stat named;
    const int failed = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &named) : stat(path, &named);
    return !failed && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

static bool would_be_found(const char *path, const char *directory) {
    char file[PATH_MAX];
    char top[PATH_MAX];
    return tc_is_trace_name(path) && realpath(path, file) != NULL &&
           realpath(directory, top) != NULL && strncmp(file, top, strlen(top)) == 0 &&
           file[strlen(top)] == '/';
}

static bool writes_over_input(const struct request *request) {
    struct stat output;
    const int failed = writes_to_standard_output(request) ? fstat(STDOUT_FILENO, &output)
                                                          : stat(request->output, &output);
    if (failed || !S_ISREG(output.st_mode))
        return false;
    bool found = false;
    for (size_t i = 0; i < request->operand_count; i++)
        found |= names_file(request->operands[i], &output) ||
                 (!writes_to_standard_output(request) && !request->command->runs_program &&
                  would_be_found(request->output, request->operands[i]));
    for (size_t i = 0; i < MAX_MAPS; i++) {
        for (size_t side = 0; side < sizeof request->maps / sizeof *request->maps; side++)
            found |= names_file(request->maps[side].paths[i], &output);
        found |= names_file(request->debug_files.paths[i], &output);
    }
    return found;
}

enum tc_status check_destination(const struct request *request, struct tc_error *err) {
    return writes_over_input(request)
               ? tc_error_set(err, TC_INVALID, "%s is also an input; write to another file",
                              name_of(request))
               : TC_OK;
}

/* SA_RESETHAND would let a second signal, as timeout(1) sends, end us before the unlink. */
static void remove_and_die(int number) {
    unlink(unfinished_path);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signals(const char *path) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    snprintf(unfinished_path, sizeof unfinished_path, "%s", path);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue; /* as under nohup */
        action = (struct sigaction){.sa_handler = remove_and_die};
        sigaction(fatal[i], &action, NULL);
    }
}

enum tc_status open_destination(const struct request *request, struct tc_output **out,
                                struct tc_error *err) {
    if (check_destination(request, err) != TC_OK)
        return err->code;
    if ((request->backend->traits & TC_WRITES_BINARY) != 0 && writes_to_terminal(request))
        return tc_error_set(err, TC_INVALID, "the %s format is binary; redirect it, or use -o FILE",
                            request->format);
    signal(SIGPIPE, SIG_IGN); /* both then show as failed writes */
    signal(SIGXFSZ, SIG_IGN);
    if (writes_to_standard_output(request))
        return tc_output_create_descriptor(STDOUT_FILENO, name_of(request), out, err);
    const enum tc_status status = tc_output_create_file(request->output, out, err);
    if (status == TC_OK && tc_output_temporary_path(*out) != NULL)
        remove_on_signals(tc_output_temporary_path(*out));
    return status;
}

enum tc_status close_destination(struct tc_output *out, enum tc_status status,
                                 struct tc_error *err) {
    if (status == TC_OK)
        status = tc_output_finish(out, err);
    tc_output_destroy(out);
    return status;
}

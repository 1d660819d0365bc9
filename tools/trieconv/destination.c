#include "destination.h"

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Copies, since a signal may come while an output is destroyed. */
static char unfinished_paths[MAX_REPEATS][PATH_MAX];
static volatile sig_atomic_t unfinished_count;

/* "-o /dev/stdout" must not replace the file that standard output is appending to. */
static bool writes_to_standard_output(const struct result *result) {
    const char *path = result->path;
    return path == NULL || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static const char *name_of(const struct result *result) {
    return writes_to_standard_output(result) ? "standard output" : result->path;
}

bool writes_to_terminal(const struct result *result) {
    return writes_to_standard_output(result) && isatty(STDOUT_FILENO);
}

unsigned terminal_width(const struct result *result) {
    struct winsize size;
    return writes_to_terminal(result) && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col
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

static bool writes_over_input(const struct request *request, const struct result *result) {
    struct stat output;
    const int failed = writes_to_standard_output(result) ? fstat(STDOUT_FILENO, &output)
                                                         : stat(result->path, &output);
    if (failed || !S_ISREG(output.st_mode))
        return false;
    bool found = false;
    for (size_t i = 0; i < request->operand_count; i++)
        found |= names_file(request->operands[i], &output) ||
                 (!writes_to_standard_output(result) && !request->command->runs_program &&
                  would_be_found(result->path, request->operands[i]));
    for (size_t i = 0; i < MAX_MAPS; i++) {
        for (size_t side = 0; side < sizeof request->maps / sizeof *request->maps; side++)
            found |= names_file(request->maps[side].paths[i], &output);
        found |= names_file(request->debug_files.paths[i], &output);
    }
    return found;
}

/* Where the result will be, the same for all spellings of a path. Sets `name` unless the file
 * exists. */
static struct stat place_of(const struct result *result, const char **name) {
    struct stat place = {0};
    *name = "";
    if (writes_to_standard_output(result)) {
        fstat(STDOUT_FILENO, &place);
    } else if (stat(result->path, &place) != 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s", result->path);
        const char *slash = strrchr(result->path, '/');
        *name = stat(dirname(path), &place) == 0 && slash != NULL ? slash + 1 : result->path;
    }
    return place;
}

static bool collide(const struct result *a, const struct result *b) {
    const char *names[2];
    const struct stat places[] = {place_of(a, &names[0]), place_of(b, &names[1])};
    return places[0].st_dev == places[1].st_dev && places[0].st_ino == places[1].st_ino &&
           strcmp(names[0], names[1]) == 0 && !S_ISCHR(places[0].st_mode);
}

enum tc_status check_destinations(const struct request *request, struct tc_error *err) {
    const struct result *results = request->results;
    for (const struct result *result = results; result < results + request->result_count;
         result++) {
        if (writes_over_input(request, result))
            return tc_error_set(err, TC_INVALID, "%s is also an input; write to another file",
                                name_of(result));
        for (const struct result *earlier = results; earlier < result; earlier++)
            if (collide(earlier, result))
                return tc_error_set(err, TC_INVALID, "two results would go to %s", name_of(result));
    }
    return TC_OK;
}

/* SA_RESETHAND would let a second signal, as timeout(1) sends, end us before the unlink. */
static void remove_and_die(int number) {
    for (sig_atomic_t i = 0; i < unfinished_count; i++)
        unlink(unfinished_paths[i]);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signals(const char *path) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    snprintf(unfinished_paths[unfinished_count], PATH_MAX, "%s", path);
    unfinished_count++;
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue; /* as under nohup */
        action = (struct sigaction){.sa_handler = remove_and_die};
        sigaction(fatal[i], &action, NULL);
    }
}

enum tc_status open_destination(const struct result *result, struct tc_output **out,
                                struct tc_error *err) {
    signal(SIGPIPE, SIG_IGN); /* both then show as failed writes */
    signal(SIGXFSZ, SIG_IGN);
    if (writes_to_standard_output(result))
        return tc_output_create_descriptor(STDOUT_FILENO, name_of(result), out, err);
    const enum tc_status status = tc_output_create_file(result->path, out, err);
    if (status == TC_OK && tc_output_temporary_path(*out) != NULL)
        remove_on_signals(tc_output_temporary_path(*out));
    return status;
}

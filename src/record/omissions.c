#include "record/omissions.h"

#include "base/digits.h"
#include "record/follow/file_facts.h"
#include "record/follow/segments.h"
#include "record/launch.h"
#include "record/protocol/environment.h"

#include <stdio.h>
#include <string.h>

/* As in "left out 2 threads (prog): more than ...". */
static const struct {
    const char *before, *one, *many, *reason;
} wordings[TC_OMISSION_KINDS] = {
    [TC_OMITTED_THREAD] = {"", "thread", "threads", "at most 40,000 are recorded at a time"},
    [TC_OMITTED_PROCESS] = {"", "thread", "threads",
                            "the process could not map the recorder's memory; see ulimit -v"},
    [TC_OMITTED_PROGRAM] = {"", "program", "programs",
                            "the recorder cannot enter one that is linked statically, is setuid, "
                            "runs as another user or in a container, or fails to start"},
    [TC_OMITTED_COMMAND] = {"", "shell command", "shell commands",
                            "the program had cleared its environment"},
    [TC_OMITTED_SURVIVOR] = {"the later calls of ", "process", "processes",
                             "the recording ended first"},
    [TC_OMITTED_FUTURE] = {"whatever is yet to be run by ", "process", "processes",
                           "the recording ended first, with no instrumented code seen there"},
    [TC_OMITTED_FILE] = {"the names and sleds of ", "file", "files", "opening failed"},
    [TC_OMITTED_LOADER] = {"the names and sleds of libraries opened later by ", "process",
                           "processes",
                           "the dynamic loader could not be patched, as under a debugger"},
    [TC_OMITTED_SLED] =
        {"", "XRay sled", "XRay sleds",
         "the code cannot be made writable, has a breakpoint, or is from clang 10 or older"},
    [TC_OMITTED_MACHINE] = {"", "XRay sled", "XRay sleds",
                            "only those of x86-64 and aarch64 can be recorded. Have XRay write a "
                            "log of its own, as recording-with-xray.md shows, and read that"},
    [TC_OMITTED_OWN_PATCHING] = {"any calls that XRay's runtime took over in ", "patching",
                                 "patchings",
                                 "the program patches its own code, as __xray_patch does"},
    [TC_OMITTED_OWN_HOOKS] = {"the hooks of ", "file", "files",
                              "it has a __cyg_profile_func_enter of its own"},
    [TC_OMITTED_EVENT] = {"", "event", "events",
                          "over 16 MiB, among very many before constructors ran, or interrupted "
                          "by a very long signal handler"},
};

bool tc_omissions_update(struct tc_omissions *omissions, const struct tc_shared *shared) {
    bool has_changed = false;
    size_t found = 0;
    for (size_t kind = 0; kind < TC_OMISSION_KINDS; kind++) {
        const uint64_t count = shared->omissions[kind].count;
        const char *example = shared->omissions[kind].example;
        if (count == 0)
            continue;
        char *text = omissions->texts[kind];
        snprintf(text, sizeof omissions->texts[kind], "left out %s%s %s%s%.*s%s: %s",
                 wordings[kind].before, tc_count_text(count).text,
                 count == 1 ? wordings[kind].one : wordings[kind].many,
                 example[0] != '\0' ? " (" : "", TC_PATH_BYTES - 1, example,
                 example[0] != '\0' ? ")" : "", wordings[kind].reason);
        struct tc_omission *item = &omissions->items[found++];
        has_changed |= item->text != text || item->count != count;
        *item = (struct tc_omission){count, text};
    }
    omissions->count = found;
    return has_changed;
}

/* A static program with no instrumentation has nothing to record, and hands the variables on.
 * The loader itself hands in its ticket if it runs a program at all. */
static bool loses_nothing(const char *name) {
    char path[PATH_MAX];
    if (tc_find_program(name, path, &(struct tc_error){0}) != TC_OK)
        return false;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    const struct tc_file_survey survey = tc_read_file_facts(descriptor, &(struct tc_file_facts){0});
    close(descriptor);
    return survey.lacks_loader && !survey.is_instrumented;
}

size_t tc_check_tickets(struct tc_shared *shared, bool counts_all) {
    size_t starting = 0;
    for (size_t i = 0; i < TC_TICKETS; i++) {
        const struct tc_ticket *ticket = &shared->tickets[i];
        const uint64_t number = ticket->number;
        if (number == 0)
            continue;
        const uint32_t pid = ticket->pid;
        if (!counts_all && (pid == 0 || tc_is_running(pid))) {
            starting++;
            continue;
        }
        char path[TC_PATH_BYTES];
        tc_copy_string(path, sizeof path, ticket->path);
        if (tc_ticket_hand_in(shared, number) && !loses_nothing(path))
            tc_omit(shared, TC_OMITTED_PROGRAM, 1, path);
    }
    return starting;
}

#include "record/xray.h"

#include "record/calibration.h"
#include "record/launch.h"
#include "record/runtime/xray_protocol.h"

#include "record/xray_pack.h"
#include "symbols/elf_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* How the names of files in the temporary directory begin. */
#define OWN_LOG "own."
#define CHILD_LOG "child."
#define NOTES "notes"

#ifdef __x86_64__
#define XRAY_READS_OUR_COUNTER true
#else
#define XRAY_READS_OUR_COUNTER false
#endif

struct session {
    char directory[PATH_MAX];
    struct tc_arena strings;
    int log_descriptor; /* -1 until the log is found */
    struct tc_xray_recording recording;
    struct tc_record_result *result;
};

bool tc_is_xray_program(const char *path) {
    struct tc_elf_file file = {.input.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    struct tc_error ignored;
    GElf_Ehdr header;
    GElf_Shdr section;
    const bool found = file.input.descriptor >= 0 &&
                       tc_elf_file_begin(&file, &header, &ignored) == TC_OK &&
                       tc_elf_find_section(file.elf, TC_SLED_SECTION, &section) != NULL;
    tc_elf_file_close(&file);
    return found;
}

static void add_notice(struct tc_record_result *result, const char *text) {
    const size_t used = strlen(result->notice);
    if (strstr(result->notice, text) == NULL)
        snprintf(result->notice + used, sizeof result->notice - used, "%s%s", used != 0 ? "; " : "",
                 text);
}

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : otherwise;
}

/* The path is absolute, since the program may change its working directory. */
static enum tc_status make_directory(char directory[PATH_MAX], struct tc_error *err) {
    const char *parent = tc_temporary_directory();
    char absolute[PATH_MAX];
    if (realpath(parent, absolute) == NULL ||
        snprintf(directory, PATH_MAX, "%s/trieconv-XXXXXX", absolute) >= PATH_MAX ||
        mkdtemp(directory) == NULL)
        return TC_FAIL_ERRNO(err, "cannot make a temporary directory in %s", parent);
    return TC_OK;
}

static void remove_directory(const char *directory) {
    DIR *files = opendir(directory);
    if (files == NULL)
        return;
    for (const struct dirent *file; (file = readdir(files)) != NULL;)
        if (file->d_name[0] != '.')
            unlinkat(dirfd(files), file->d_name, 0);
    closedir(files);
    rmdir(directory);
}

/* Of two settings of an option XRay takes the later, so ours follow the user's. */
static const char *xray_options(struct session *session, const char *variable, bool patch,
                                const char *log) {
    const char quote = strchr(session->directory, '"') != NULL ? '\'' : '"';
    return tc_arena_format(
        &session->strings,
        "%s=%s xray_mode=xray-basic patch_premain=%d xray_logfile_base=%c%s/%s%c", variable,
        variable_or("XRAY_OPTIONS", ""), patch, quote, session->directory, log, quote);
}

/* Programs that this one executes number their functions differently. They run unpatched, and
 * leave a log without events that only shows that they ran. */
static enum tc_status run(struct session *session, const struct tc_record_options *options,
                          const char *program_path, struct tc_error *err) {
    struct tc_arena *strings = &session->strings;
    const char *const variables[] = {
        xray_options(session, "XRAY_OPTIONS", true, OWN_LOG),
        xray_options(session, TC_XRAY_CHILD_VARIABLE, false, CHILD_LOG),
        tc_arena_format(
            strings, "XRAY_BASIC_OPTIONS=%s func_duration_threshold_us=0 max_stack_depth=1000000",
            variable_or("XRAY_BASIC_OPTIONS", "")),
        tc_arena_format(strings, TC_XRAY_NOTES_VARIABLE "=%s/" NOTES, session->directory),
        tc_arena_format(strings, "LD_PRELOAD=%s", options->preload_library),
        NULL};
    for (size_t i = 0; i + 1 < TC_COUNT(variables); i++)
        if (variables[i] == NULL)
            return TC_FAIL_NOMEM(err);

    const struct tc_calibration calibration = tc_calibration_start();
    struct tc_launch launch;
    TC_TRY(tc_launch_start(&launch, program_path, options->argv, variables, err));
    tc_launch_wait(&launch);
    if (XRAY_READS_OUR_COUNTER)
        session->recording.counter = tc_calibration_read(&calibration);
    session->result->wait_status = launch.wait_status;
    return TC_OK;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static enum tc_status consider_file(struct session *session, const char *name,
                                    struct tc_error *err) {
    if (starts_with(name, CHILD_LOG))
        add_notice(session->result, "XRay programs that the program executed are left out; record "
                                    "each on its own");
    if (!starts_with(name, OWN_LOG))
        return TC_OK;
    if (session->recording.log != NULL)
        return TC_FAIL(err, TC_MALFORMED,
                       "several programs wrote XRay logs, and nothing tells whose each is");
    const char *path = tc_arena_format(&session->strings, "%s/%s", session->directory, name);
    if (path == NULL)
        return TC_FAIL_NOMEM(err);
    struct stat about;
    if (stat(path, &about) != 0 || about.st_size < TC_XRAY_HEADER_BYTES)
        return TC_OK;
    session->log_descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (session->log_descriptor < 0)
        return TC_FAIL_ERRNO(err, "cannot read %s", path);
    session->recording.log =
        tc_arena_format(&session->strings, "/proc/self/fd/%d", session->log_descriptor);
    return session->recording.log != NULL ? TC_OK : TC_FAIL_NOMEM(err);
}

static enum tc_status find_log(struct session *session, struct tc_error *err) {
    DIR *files = opendir(session->directory);
    if (files == NULL)
        return TC_FAIL_ERRNO(err, "cannot read %s", session->directory);
    enum tc_status status = TC_OK;
    for (const struct dirent *file; status == TC_OK && (file = readdir(files)) != NULL;)
        status = consider_file(session, file->d_name, err);
    closedir(files);
    return status;
}

static enum tc_status find_maps(struct session *session, const char *program_path,
                                struct tc_error *err) {
    struct tc_xray_recording *recording = &session->recording;
    const char *notes = tc_arena_format(&session->strings, "%s/" NOTES, session->directory);
    if (notes == NULL)
        return TC_FAIL_NOMEM(err);
    TC_TRY(tc_xray_notes_read(&recording->notes, notes, err));
    for (uint32_t object = 0; object < TC_OBJECT_COUNT; object++) {
        const char *path = object == 0 ? program_path : recording->notes.objects[object];
        if (path == NULL)
            continue;
        if (tc_is_xray_program(path))
            recording->maps[recording->map_count++] = (struct tc_map_file){object, path, NULL};
        else
            add_notice(session->result,
                       "some functions have no names: their file is gone, or forked processes "
                       "loaded different libraries");
    }
    return TC_OK;
}

/* Afterwards nothing needs the directory. */
static enum tc_status gather(struct session *session, const struct tc_record_options *options,
                             const char *program_path, struct tc_error *err) {
    TC_TRY(run(session, options, program_path, err));
    TC_TRY(find_log(session, err));
    return find_maps(session, program_path, err);
}

static enum tc_status pack(struct session *session, struct tc_output *out, struct tc_error *err) {
    bool has_events;
    TC_TRY(tc_xray_pack(&session->recording, out, &has_events, err));
    if (WIFSIGNALED(session->result->wait_status))
        add_notice(session->result,
                   "a signal ended the program, so XRay lost each thread's last events");
    else if (!has_events)
        add_notice(session->result, "XRay logged no calls: it writes its last events only at exit, "
                                    "not at _exit or exec, and skips small functions unless built "
                                    "with -fxray-instruction-threshold=1");
    return TC_OK;
}

enum tc_status tc_record_xray(const struct tc_record_options *options, const char *program_path,
                              struct tc_output *out, struct tc_record_result *result,
                              struct tc_error *err) {
    struct session session = {.log_descriptor = -1,
                              .recording.granularity_ns = options->granularity_ns,
                              .result = result};
    TC_TRY(make_directory(session.directory, err));
    enum tc_status status = gather(&session, options, program_path, err);
    remove_directory(session.directory); /* now, since packing is long and a signal may end it */
    if (status == TC_OK)
        status = pack(&session, out, err);
    if (session.log_descriptor >= 0)
        close(session.log_descriptor);
    tc_xray_notes_deinit(&session.recording.notes);
    tc_arena_deinit(&session.strings);
    return status;
}

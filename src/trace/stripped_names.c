/* Names, after the fact, the functions of a file that was stripped when it was recorded. */
#include "program/code_file.h"
#include "trace/trace.h"

#include <fcntl.h>
#include <string.h>

static enum tc_status name_functions(struct tc_log *log, const struct tc_code_file *file,
                                     bool *fits, struct tc_error *err) {
    for (size_t i = 0; i < log->addresses.count; i++) {
        struct tc_function_address *function = &log->addresses.items[i];
        if (function->build_id == NULL || strcmp(function->build_id, file->build_id) != 0)
            continue;
        *fits = true;
        struct tc_symbol symbol = {tc_code_file_symbol_at(file, function->address), .in_map = true};
        if (symbol.name == NULL)
            continue;
        TC_TRY(tc_lines_find(file->lines, function->address, &symbol.location, err));
        TC_TRY(tc_log_name_function(log, function->id, &symbol, err));
        function->build_id = NULL;
    }
    return TC_OK;
}

enum tc_status tc_trace_name_stripped(struct tc_trace *trace, const char *path,
                                      struct tc_error *err) {
    size_t wanted = 0;
    for (size_t i = 0; i < trace->logs.count; i++)
        wanted += trace->logs.items[i].addresses.count;
    if (wanted == 0)
        return TC_OK;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return TC_FAIL_ERRNO(err, "%s", path);
    struct tc_code_file *file;
    TC_TRY(tc_code_file_open(descriptor, path, &file, err));
    bool fits = false;
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < trace->logs.count && status == TC_OK; i++)
        status = name_functions(&trace->logs.items[i], file, &fits, err);
    tc_code_file_close(file);
    if (status != TC_OK || fits)
        return status;
    trace->other_build = tc_arena_copy(&trace->strings, path, strlen(path));
    return trace->other_build != NULL ? TC_OK : TC_FAIL_NOMEM(err);
}

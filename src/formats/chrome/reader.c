/* Chrome's trace-event JSON, as clang's -ftime-trace, lld, uftrace, llvm-xray and we write it. */
#include "formats/chrome/json_events.h"

#include <ctype.h>

static const uint8_t *skip_space(const uint8_t *next, const uint8_t *end) {
    while (next < end && isspace(*next))
        next++;
    return next;
}

static bool recognizes(const uint8_t *head, size_t size) {
    const uint8_t *end = head + size;
    const uint8_t *first = skip_space(head + tc_mark_size(head, size), end);
    if (first == end || (*first != '{' && *first != '['))
        return false;
    const uint8_t *second = skip_space(first + 1, end); /* "[unknown];f 1" is a folded stack */
    return second == end || *second == '"' || *second == '{' || *second == '}' || *second == ']';
}

static const char *find_name(const struct tc_json_file *file, struct tc_json_subject subject) {
    const struct tc_entry *entry = tc_table_find(&file->names, &subject, sizeof subject);
    return entry != NULL ? file->labels.items[entry->value] : NULL;
}

/* Every process of a build is "clang", so it takes the name of its file, the translation unit's. */
static enum tc_status name_thread(const struct tc_json_file *file, struct tc_log_thread *thread,
                                  struct tc_error *err) {
    struct tc_log *log = file->log;
    thread->name = find_name(file, (struct tc_json_subject){false, thread->id.pid, thread->id.tid});
    if (thread->name == NULL)
        thread->name = find_name(file, (struct tc_json_subject){false, TC_ANY_PID, thread->id.tid});
    thread->process_name = find_name(file, (struct tc_json_subject){true, thread->id.pid, 0});
    if (file->writes_parents_first || !(log->has_totals || file->beginning_unix_ns != 0))
        return TC_OK;
    const char *extension = strstr(basename(log->name), ".json");
    const int size = extension != NULL ? (int)(extension - log->name) : (int)strlen(log->name);
    thread->process_name = tc_arena_format(
        &log->strings, "%s %.*s", thread->process_name != NULL ? thread->process_name : "compile",
        size, log->name);
    return thread->process_name == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
}

static enum tc_status store_threads(struct tc_json_file *file, struct tc_error *err) {
    struct tc_log *log = file->log;
    struct tc_event_writer writer = {.log = log};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < file->threads.count && status == TC_OK; i++) {
        status = tc_json_nest(file, i, &writer, err);
        if (status == TC_OK)
            status = name_thread(file, &log->threads.items[i], err);
    }
    if (status == TC_OK)
        status = tc_event_writer_flush(&writer, err);
    tc_event_writer_deinit(&writer);
    log->timer.sync_ticks = (uint64_t)-file->earliest_ns;
    log->timer.sync_unix_ns = file->beginning_unix_ns;
    return status;
}

static enum tc_status index_file(struct tc_log *log, const struct tc_work *work,
                                 struct tc_error *err) {
    struct tc_json_file file = {.log = log};
    struct tc_progress progress = {.work = work, .stage = "parsing", .total = log->input.size};
    log->timer.hz = TC_NS_PER_SECOND;
    log->has_all_exits = true;
    log->naming = TC_NAMED_BY_STORE;
    log->source = &log->store->spool;
    enum tc_status status = tc_json_parse(&file, &progress, err);
    tc_progress_end(&progress);
    log->is_no_trace = !file.is_trace;
    if (log->is_no_trace)
        log->repairs = (struct tc_repairs){0};
    if (status == TC_OK)
        status = store_threads(&file, err);
    for (size_t i = 0; i < file.threads.count; i++)
        free(file.threads.items[i].events.items);
    free(file.threads.items);
    free(file.instants.items);
    free(file.labels.items);
    tc_table_deinit(&file.names);
    tc_arena_deinit(&file.payloads);
    return status;
}

const struct tc_reader tc_json_reader = {.name = "Chrome JSON",
                                         .recognizes = recognizes,
                                         .index = index_file,
                                         .decode = tc_decode_stored_events,
                                         .stands_alone = true};

/* Makes a track of each thread, with the names and the pid that timelines show. */
#include "event/reader.h"
#include "trace/trace.h"

#include <inttypes.h>
#include <string.h>

enum { LEAST_INTERVAL_BYTES = 128 << 10, MOST_INTERVALS = 4096 };

struct pids {
    struct tc_table owners; /* by pid: the first log that has it */
    uint32_t last_invented;
};

static enum tc_status claim_real_pids(const struct tc_trace *trace, struct pids *pids,
                                      struct tc_error *err) {
    for (size_t i = 0; i < trace->logs.count; i++) {
        const struct tc_log *log = &trace->logs.items[i];
        for (size_t j = 0; j < log->threads.count; j++) {
            const uint32_t pid = log->threads.items[j].id.pid;
            struct tc_entry *owner;
            TC_TRY(tc_table_intern(&pids->owners, &pid, sizeof pid, i, &owner, err));
        }
    }
    return TC_OK;
}

static uint32_t invent_pid(struct pids *pids) {
    do
        pids->last_invented++;
    while (tc_table_find(&pids->owners, &pids->last_invented, sizeof(uint32_t)) != NULL);
    return pids->last_invented;
}

static bool is_given(const char *name) {
    return name != NULL && name[0] != '\0';
}

/* Viewers take pid 0 for the idle process. */
static void name_process(struct tc_trace *trace, struct pids *pids, const char *own_name,
                         struct tc_thread *thread) {
    const struct tc_map *executable = trace->symbols.objects[0];
    const struct tc_entry *owner = tc_table_find(&pids->owners, &thread->pid, sizeof thread->pid);
    const bool keeps_pid = thread->pid != 0 && owner->value == thread->log;
    const char *name =
        is_given(own_name)
            ? own_name
            : basename(executable != NULL ? executable->path : trace->logs.items[thread->log].name);
    thread->timeline_pid = keeps_pid ? thread->pid : invent_pid(pids);
    thread->process_name =
        keeps_pid || thread->pid == 0
            ? name
            : tc_arena_format(&trace->strings, "%s (pid %" PRIu32 ")", name, thread->pid);
}

static enum tc_status list_log(struct tc_trace *trace, struct pids *pids, size_t log_index,
                               struct tc_error *err) {
    const struct tc_log *log = &trace->logs.items[log_index];
    struct tc_thread thread = {.log = log_index};
    for (size_t i = 0; i < log->threads.count; i++) {
        const struct tc_log_thread *events = &log->threads.items[i];
        const bool is_new_process = i == 0 || events[-1].id.pid != events->id.pid;
        thread.pid = events->id.pid;
        thread.tid = events->id.tid;
        if (is_new_process)
            name_process(trace, pids, events->process_name, &thread);
        if (log->reader->stands_alone)
            thread.pid = thread.timeline_pid;
        thread.unknown = tc_log_holds_sums(log) && thread.tid == 0;
        if (is_given(events->name))
            thread.name = events->name;
        else
            thread.name = thread.tid == thread.pid
                              ? "main"
                              : tc_arena_format(&trace->strings, "thread %" PRIu32, thread.tid);
        if (thread.name == NULL || thread.process_name == NULL)
            return TC_FAIL_NOMEM(err);
        const uint64_t interval_bytes =
            tc_max(events->bytes / MOST_INTERVALS, LEAST_INTERVAL_BYTES);
        TC_TRY(TC_PUSH(&trace->tracks,
                       ((struct tc_track){thread, log, events, interval_bytes, NULL}), err));
        trace->bytes += events->bytes;
        trace->work_bytes += tc_thread_work(events);
    }
    return TC_OK;
}

enum tc_status tc_trace_list_tracks(struct tc_trace *trace, struct tc_error *err) {
    struct pids pids = {0};
    enum tc_status status = claim_real_pids(trace, &pids, err);
    for (size_t i = 0; i < trace->logs.count && status == TC_OK; i++)
        status = list_log(trace, &pids, i, err);
    tc_table_deinit(&pids.owners);
    return status;
}

/* A trace: the threads of one or more logs on a common time axis, and names for their functions.
 * Opening finds where each thread's events are; it holds none of them in memory. A thread is
 * resolved once, by the first profile that takes it: see docs/architecture.md. */
#ifndef TRIECONV_TRACE_H
#define TRIECONV_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <trieconv/source.h>

struct tc_trace;

struct tc_map_file {
    uint32_t object;        /* 0 for the executable; 1 to 255 for -fxray-shared libraries */
    const char *path;       /* ELF, Mach-O or YAML; for a recording, `debug_path` alone will do */
    const char *debug_path; /* a stripped ELF file's debug file, or NULL */
    TC_ROOM_TO_GROW(4);
};

/* Called often, from any thread but one at a time. `total` is 0 while unknown. A stage ends with a
 * call whose `stage` is NULL. */
typedef void tc_progress_fn(void *context, const char *stage, uint64_t done, uint64_t total);

/* Zero is the default of every field. Nothing but `progress_context` is borrowed. */
struct tc_trace_options {
    const char *const *logs; /* paths; "-" is standard input, and a directory is searched */
    size_t log_count;
    const struct tc_map_file *maps; /* they hold for all logs */
    size_t map_count;
    uint64_t frequency_hz; /* replaces that of logs which are not on the real-time clock */
    unsigned jobs;         /* threads to work with; 0 for one per core. Never changes a result */
    tc_progress_fn *progress;
    void *progress_context;
    const struct tc_source *sources; /* further logs, whose events you supply */
    size_t source_count;
    TC_ROOM_TO_GROW(16);
};

TC_API enum tc_status tc_trace_open(const struct tc_trace_options *options, struct tc_trace **trace,
                                    struct tc_error *err);
TC_API void tc_trace_close(struct tc_trace *trace);

/* Whether the search of a directory takes a file of this name. */
TC_API bool tc_is_trace_name(const char *path);

struct tc_thread {
    size_t log;            /* index among the logs, with directories expanded */
    uint32_t pid, tid;     /* as logged; pid is 0 in formats that have none */
    uint32_t timeline_pid; /* the pid, or an unused one if it is 0 or an earlier log has it too */
    bool unknown;          /* stands for all that an input does not assign to a thread */
    const char *name, *process_name;
};

/* Threads come by log, then pid, then tid, and are lent for the trace's life. */
TC_API size_t tc_trace_thread_count(const struct tc_trace *trace);
TC_API const struct tc_thread *tc_trace_thread(const struct tc_trace *trace, size_t index);

/* True if the clock's frequency is unknown. Every "ns" value is then in ticks. */
TC_API bool tc_trace_in_ticks(const struct tc_trace *trace);
/* The Unix time of the earliest event, or 0 unless all logs tell it. */
TC_API uint64_t tc_trace_origin_unix_ns(const struct tc_trace *trace);

#endif

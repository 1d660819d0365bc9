/* The inside of a trace. */
#ifndef TC_TRACE_TRACE_H
#define TC_TRACE_TRACE_H

#include "event/log.h"
#include "program/symbols.h"

struct tc_track {
    struct tc_thread about;
    const struct tc_log *log;
    const struct tc_log_thread *events;
};

struct tc_trace {
    struct tc_work work;
    uint64_t given_hz;
    struct tc_symbols symbols;
    struct tc_store store;
    TC_VECTOR(struct tc_log) logs;
    TC_VECTOR(struct tc_track) threads;
    uint64_t bytes;            /* of all threads' segments */
    const struct tc_log *sums; /* the first log of sums, or NULL */
    uint64_t work_bytes;       /* the sum of tc_thread_work */
    uint64_t granularity_ns;   /* the greatest that a log asks for */
    bool lacks_counts;         /* some log has times alone */
    bool mixes_ids;            /* one id can mean two functions, in two logs */
    bool lacks_totals;         /* some log does not state its own */
    const char *other_build;   /* a file given that fits no stripped one of a recording */
    bool in_ticks;
    uint64_t origin_unix_ns;
    struct tc_arena strings;
};

/* As tc_trace_open, but some logs may be skimmed. Nothing about the trace is then certain until all
 * its events have been decoded without a failure. */
enum tc_status tc_trace_skim(const struct tc_trace_options *options, struct tc_trace **trace,
                             struct tc_error *err);
bool tc_trace_is_skimmed(const struct tc_trace *trace);
/* Makes it as tc_trace_open would have. */
enum tc_status tc_trace_index_fully(struct tc_trace *trace, struct tc_error *err);

/* A trace of one log that `fill` makes. It borrows from `parent`. */
enum tc_status tc_trace_derive(const struct tc_trace *parent, tc_fill_log_fn *fill,
                               const void *context, struct tc_trace **trace, struct tc_error *err);

/* Names the functions that recordings know only by address, if `path` is an ELF file with their
 * build id. */
enum tc_status tc_trace_name_stripped(struct tc_trace *trace, const char *path,
                                      struct tc_error *err);

/* Lists and names the threads of the trace's logs. */
enum tc_status tc_trace_list_threads(struct tc_trace *trace, struct tc_error *err);

#endif

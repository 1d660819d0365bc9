/* The inside of a trace: its logs, and their threads as tracks. query.h is the way to their calls.
 */
#ifndef TC_TRACE_TRACE_H
#define TC_TRACE_TRACE_H

#include "event/mapped_jumps.h"
#include "trace/open/log_open.h"
#include "trace/track.h"

struct tc_trace {
    struct tc_work work;
    uint64_t given_hz;
    struct tc_symbols symbols;
    struct tc_mapped_jumps jumps;
    struct tc_store store;
    TC_VECTOR(struct tc_log) logs;
    TC_VECTOR(struct tc_track) tracks;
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

/* A query that is part of the opening. */
struct tc_first_query {
    /* Must leave nothing behind if it fails. */
    enum tc_status (*run)(void *context, const struct tc_trace *trace, struct tc_error *err);
    void *context;
    /* It decodes every event, so an index may be sampled, which saves a pass. Where a sample proves
     * wrong, the logs are indexed in full and the query runs again. */
    bool reads_all;
};

/* tc_trace_open for these `readers`, which end with NULL. `query` may be NULL. */
enum tc_status tc_trace_create(const struct tc_trace_options *options,
                               const struct tc_reader *const *readers,
                               const struct tc_first_query *query, struct tc_trace **trace,
                               struct tc_error *err);

/* Fails if a log has been cut or written anew since it was opened. */
enum tc_status tc_trace_check_unchanged(const struct tc_trace *trace, struct tc_error *err);

/* NULL if the log's events come with their marks, or the trace has no code to give them any. */
struct tc_jump_marker *tc_trace_marker(const struct tc_trace *trace, const struct tc_log *log);
/* By a marker or by marks. */
bool tc_trace_knows_jumps(const struct tc_trace *trace, const struct tc_log *log);

/* The rest are the steps of tc_trace_create. */

/* Opens the paths, several at a time, and then the sources. A directory stands for the Chrome
 * traces anywhere under it, in order of name. */
enum tc_status tc_trace_open_logs(struct tc_trace *trace, const struct tc_trace_options *options,
                                  const struct tc_opening *opening, struct tc_error *err);

/* Names the functions that recordings know only by address, if `path` is an ELF file with their
 * build id. */
enum tc_status tc_trace_name_stripped(struct tc_trace *trace, const char *path,
                                      struct tc_error *err);

/* Lists and names the threads of the trace's logs. */
enum tc_status tc_trace_list_tracks(struct tc_trace *trace, struct tc_error *err);

#endif

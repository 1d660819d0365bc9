/* A query is some of a trace's tracks, over a window of time. Its first use is an aggregate pass
 * (pass.h), which resolves the tracks that need it. After that its calls can be replayed at will.
 */
#ifndef TC_TRACE_QUERY_H
#define TC_TRACE_QUERY_H

#include "trace/trace.h"

/* Set the first six fields, and then add tracks. */
struct tc_query {
    const struct tc_trace *trace;
    uint64_t from_ns, to_ns; /* 0 for no bound */
    bool infers;             /* where skipped frames ended */
    bool follows_jumps;      /* a tail call nests in its caller */
    bool in_ticks;           /* yields each log's ticks, as if they were nanoseconds */
    TC_VECTOR(struct tc_resolved_track *) tracks;
};

void tc_query_deinit(struct tc_query *query);

enum tc_status tc_query_add_track(struct tc_query *query, const struct tc_track *track,
                                  struct tc_error *err);
/* Hands the tracks what an aggregate pass has resolved. */
void tc_query_keep_resolved(struct tc_query *query);

/* The window, in the times that the query yields for one of its tracks. */
struct tc_time_window tc_query_window(const struct tc_query *query, size_t track);

#endif

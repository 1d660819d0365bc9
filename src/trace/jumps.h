/* Finds a log's tail calls in the code of the trace's programs. */
#ifndef TC_TRACE_JUMPS_H
#define TC_TRACE_JUMPS_H

#include "event/jump_marks.h"
#include "trace/trace.h"

/* For the maps that the trace has loaded. */
enum tc_status tc_trace_open_tail_calls(struct tc_trace *trace, struct tc_error *err);

/* NULL if the log's events come with their marks, or the trace has no code to give them any. */
struct tc_jump_marker *tc_trace_marker(const struct tc_trace *trace, const struct tc_log *log);

/* By a marker or by marks. */
bool tc_trace_knows_jumps(const struct tc_trace *trace, const struct tc_log *log);

#endif

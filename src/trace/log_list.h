/* The logs that a list of paths stands for. */
#ifndef TC_TRACE_LOG_LIST_H
#define TC_TRACE_LOG_LIST_H

#include "trace/trace.h"

/* Opens them into the trace, several at a time. A directory stands for the Chrome traces anywhere
 * under it, in order of name. */
enum tc_status tc_trace_open_logs(struct tc_trace *trace, const char *const *paths, size_t count,
                                  struct tc_error *err);

#endif

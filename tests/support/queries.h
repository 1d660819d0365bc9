/* Queries of a trace whose checkpoints and shards the test chooses. */
#ifndef TESTS_SUPPORT_QUERIES_H
#define TESTS_SUPPORT_QUERIES_H

#include "support/test.h"

/* With a checkpoint wherever one can be, or with none. */
struct tc_trace *open_log(const char *log, unsigned jobs, bool has_checkpoints);
const char *ask(const struct tc_trace *trace, const char *format, struct tc_options options);
/* Some part of so many nanoseconds, which may be open at either end. */
struct tc_filter random_window(uint64_t span_ns);

#endif

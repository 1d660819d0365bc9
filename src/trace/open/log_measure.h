/* Completes an index with what only decoding tells. */
#ifndef TC_TRACE_OPEN_LOG_MEASURE_H
#define TC_TRACE_OPEN_LOG_MEASURE_H

#include "event/log.h"

/* Sets each thread's size and first time, and decides its gaps. One with no events is emptied. */
enum tc_status tc_log_measure_threads(struct tc_log *log, struct tc_error *err);

#endif

/* Finds where a new thread has the id of one that ended with calls open, as by pthread_exit.
 *
 * XRay logs no thread's end, but only there does it write out a buffer that is not full, and the
 * index marks what follows one. Since buffers can look short for other reasons, a mark stands only
 * if the events bear it out: they start with the entry of a *root*, a function that some thread
 * begins with, and never return from more calls than they have made.
 *
 *     +worker +a -a | +worker +a -a                       two threads
 *     +worker +a -a | +worker +a -a -worker -worker       one, which recurses
 */
#ifndef TC_TRACE_RESTARTS_H
#define TC_TRACE_RESTARTS_H

#include "event/log.h"

/* Clears each TC_RESTART that does not stand, or that ends no call, and counts the others. */
enum tc_status tc_log_confirm_restarts(struct tc_log *log, struct tc_error *err);

#endif

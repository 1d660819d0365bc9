/* Whole calls, for work that needs their self time or what they began with. */
#ifndef TC_TIMELINE_CALLS_H
#define TC_TIMELINE_CALLS_H

#include <trieconv/profile.h>

typedef enum tc_status tc_visit_call_fn(void *context, const struct tc_call *call,
                                        struct tc_error *err);

/* Gives each thread's calls in order of end, whatever the granularity, on the caller's thread. */
enum tc_status tc_timeline_visit_calls(const struct tc_profile *profile, tc_visit_call_fn *visit,
                                       void *context, struct tc_error *err);

#endif

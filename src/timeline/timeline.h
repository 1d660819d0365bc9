/* The timeline query, beyond what <trieconv/timeline.h> offers. */
#ifndef TC_TIMELINE_TIMELINE_H
#define TC_TIMELINE_TIMELINE_H

#include "profile/profile.h"

#include <trieconv/timeline.h>

/* Fails if the trace has an input of sums. */
enum tc_status tc_timeline_check(const struct tc_trace *trace, struct tc_error *err);

/* tc_timeline_write, whatever the options' resolution. */
enum tc_status tc_timeline_write_nanoseconds(const struct tc_profile *profile,
                                             tc_format_chunk_fn *format, const void *context,
                                             struct tc_output *out, struct tc_error *err);
/* tc_timeline_visit, at another granularity than the options'. */
enum tc_status tc_timeline_visit_at(const struct tc_profile *profile, uint64_t granularity_ns,
                                    tc_visit_chunk_fn *visit, void *context, struct tc_error *err);

#endif

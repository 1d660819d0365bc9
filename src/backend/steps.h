/* What is done for a backend once its profile has its tries. create.c has the order. */
#ifndef TC_BACKEND_STEPS_H
#define TC_BACKEND_STEPS_H

#include "timeline/timeline.h"

/* Sums up the repairs in a notice, or fails if one of them is what `strict` refuses. */
enum tc_status tc_profile_report_repairs(struct tc_profile *profile, struct tc_error *err);
/* Raises the options' granularity until the output fits their `max_bytes`. */
enum tc_status tc_profile_fit_budget(struct tc_profile *profile, struct tc_error *err);
/* Words the other notices. */
enum tc_status tc_profile_advise(struct tc_profile *profile, struct tc_error *err);
/* Adds a notice if the parts, which may be just the profile, have nameless functions of logs that
 * may be of different programs. */
enum tc_status tc_profile_advise_on_unnamed(struct tc_profile *profile,
                                            const struct tc_profile *const *parts, size_t count,
                                            struct tc_error *err);

/* For tc_profile_filters_records: a trace of the profile's calls, which borrows from it. */
enum tc_status tc_profile_derive_trace(const struct tc_profile *profile, struct tc_trace **trace,
                                       struct tc_error *err);

#endif

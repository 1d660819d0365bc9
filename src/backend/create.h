/* tc_profile_open, for the registry. */
#ifndef TC_BACKEND_CREATE_H
#define TC_BACKEND_CREATE_H

#include "trace/trace.h"

enum tc_status tc_profile_open_with(const struct tc_trace_options *sources,
                                    const struct tc_reader *const *readers,
                                    const struct tc_backend *backend,
                                    const struct tc_options *options, struct tc_profile **profile,
                                    struct tc_error *err);

#endif

/* What must hold whatever the input. Each check aborts if it does not. */
#ifndef FUZZ_LAWS_H
#define FUZZ_LAWS_H

#include "fuzz.h"

/* Whether a call succeeded. If not, it must have blamed the input, in words. */
bool succeeded(enum tc_status status, const struct tc_error *err);

/* Callees fit in their callers, and a timeline's steps are balanced and in order of time. */
void check_profile(const struct tc_profile *profile, const struct tc_backend *backend);
/* Text is UTF-8, and JSON parses. */
void check_output(struct bytes output, const struct tc_backend *backend);
void check_json(struct bytes text);

#endif

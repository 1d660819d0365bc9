/* What the call graph and its comparison share. */
#ifndef TC_REPORTS_DOT_H
#define TC_REPORTS_DOT_H

#include "analysis/rows.h"
#include "backend/writing.h"

/* A function's name, cut to the options' columns, for the inside of a quoted label. A record's
 * label has more characters that mean something. */
void tc_dot_write_name(const struct tc_profile *profile, const struct tc_function *function,
                       bool in_record, struct tc_output *out);

/* The colour at `position`, from 0 to 1, along three stops. All are 0xRRGGBB. */
uint32_t tc_dot_color(const uint32_t stops[3], double position);

#endif

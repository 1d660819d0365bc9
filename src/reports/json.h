/* What the JSON reports share. */
#ifndef TC_REPORTS_JSON_H
#define TC_REPORTS_JSON_H

#include "analysis/rows.h"
#include "backend/writing.h"

/* Writes `before`, then a member such as "total_ns":12, null if the row lacks it. */
void tc_json_write_statistic(const struct tc_row *row, enum tc_statistic statistic,
                             const char *before, struct tc_output *out);
/* Closes the array of functions and the file, saying so if times are in ticks. */
void tc_json_end_functions(const struct tc_profile *profile, struct tc_output *out);

#endif

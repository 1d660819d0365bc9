/* Bits of text that several backends write alike. */
#ifndef TC_REPORTS_PHRASES_H
#define TC_REPORTS_PHRASES_H

#include "backend/writing.h"

/* "process 3, thread 7" on a line, if there is a thread to speak of. */
void tc_write_thread_heading(const struct tc_profile *profile, const struct tc_thread *thread,
                             struct tc_output *out);

/* As llvm-xray writes a statistic: a count in full, a time in seconds with an exponent. */
void tc_write_as_llvm(const struct tc_profile *profile, enum tc_statistic statistic, uint64_t value,
                      struct tc_output *out);

#endif

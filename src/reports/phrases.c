#include "reports/phrases.h"

#include <inttypes.h>

void tc_write_thread_heading(const struct tc_profile *profile, const struct tc_thread *thread,
                             struct tc_output *out) {
    if (thread == NULL || thread->unknown)
        return;
    if (tc_has_several_processes(profile))
        tc_output_format(out, "process %" PRIu32 ", ", thread->pid);
    tc_output_format(out, "thread %" PRIu32 "\n", thread->tid);
}

void tc_write_as_llvm(const struct tc_profile *profile, enum tc_statistic statistic, uint64_t value,
                      struct tc_output *out) {
    if (statistic == TC_STAT_COUNT)
        tc_output_number(out, value);
    else
        tc_output_format(out, "%e", (double)value / (tc_in_ticks(profile) ? 1 : 1e9));
}

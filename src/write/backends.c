#include "write/backends.h"

#include <inttypes.h>

static const struct tc_backend *const backends[] = {
    &tc_chrome_backend,      &tc_totals_backend,       &tc_folded_backend,
    &tc_tree_backend,        &tc_info_backend,         &tc_packed_backend,
    &tc_perfetto_backend,    &tc_pprof_backend,        &tc_speedscope_backend,
    &tc_html_backend,        &tc_report_backend,       &tc_account_text_backend,
    &tc_account_csv_backend, &tc_account_json_backend, &tc_graph_backend,
    &tc_graph_diff_backend,  &tc_diff_text_backend,    &tc_diff_json_backend,
    &tc_diff_folded_backend, &tc_yaml_backend,         &tc_raw_backend,
    &tc_map_backend,         &tc_fdr_dump_backend,
};

const struct tc_backend *tc_backend_at(size_t index) {
    return index < TC_COUNT(backends) ? backends[index] : NULL;
}

const struct tc_backend *tc_backend_find(const char *name) {
    for (size_t i = 0; i < TC_COUNT(backends); i++)
        if (strcmp(backends[i]->name, name) == 0)
            return backends[i];
    return NULL;
}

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
        tc_output_format(out, "%e", (double)value / (profile->trace->in_ticks ? 1 : 1e9));
}

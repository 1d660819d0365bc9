#include "backend/writing.h"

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

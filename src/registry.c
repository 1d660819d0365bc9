#include "registry.h"

#include "backend/create.h"

#include <trieconv/backend.h>

/* The least choosy comes last. */
const struct tc_reader *const tc_readers[] = {
    &tc_basic_reader, &tc_fdr_reader,  &tc_packed_reader, &tc_profiling_reader,
    &tc_yaml_reader,  &tc_json_reader, &tc_folded_reader, NULL};

extern const struct tc_backend tc_chrome_backend, tc_totals_backend, tc_folded_backend,
    tc_tree_backend, tc_info_backend, tc_packed_backend, tc_perfetto_backend, tc_speedscope_backend,
    tc_pprof_backend, tc_html_backend, tc_report_backend, tc_account_text_backend,
    tc_account_csv_backend, tc_account_json_backend, tc_graph_backend, tc_graph_diff_backend,
    tc_diff_text_backend, tc_diff_json_backend, tc_diff_folded_backend, tc_yaml_backend,
    tc_raw_backend, tc_map_backend, tc_fdr_dump_backend;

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

enum tc_status tc_trace_open(const struct tc_trace_options *options, struct tc_trace **trace,
                             struct tc_error *err) {
    return tc_trace_create(options, tc_readers, NULL, trace, err);
}

enum tc_status tc_profile_open(const struct tc_trace_options *sources,
                               const struct tc_backend *backend, const struct tc_options *options,
                               struct tc_profile **profile, struct tc_error *err) {
    return tc_profile_open_with(sources, tc_readers, backend, options, profile, err);
}

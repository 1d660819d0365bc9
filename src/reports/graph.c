/* The call graph for Graphviz, laid out as llvm-xray's. Node F<id> is a function; F0 calls the
 * roots. */
#include "reports/dot.h"
#include "reports/phrases.h"

#include <inttypes.h>
#include <math.h>

static uint64_t greatest(const struct tc_rows *rows, enum tc_statistic statistic) {
    uint64_t most = 0;
    for (size_t i = 0; i < rows->list.count; i++)
        most = tc_max(most, tc_row_value_or_zero(&rows->list.items[i], statistic));
    return most;
}

static void write_value(const struct tc_profile *profile, const struct tc_row *row,
                        enum tc_statistic statistic, struct tc_output *out) {
    uint64_t value;
    if (tc_row_value(row, statistic, &value))
        tc_write_as_llvm(profile, statistic, value, out);
}

/* The square root spreads the many small values over the scale. */
static void close_with_color(const struct tc_row *row, enum tc_statistic statistic, uint64_t most,
                             struct tc_output *out) {
    static const uint32_t pale_to_red[] = {0xfff7ec, 0xfc8d59, 0x7f0000};
    const double share = (double)tc_row_value_or_zero(row, statistic) / (double)tc_max(most, 1);
    tc_output_string(out, "\"");
    if (statistic != TC_STAT_NONE)
        tc_output_format(out, " color=\"#%06" PRIX32 "\"", tc_dot_color(pale_to_red, sqrt(share)));
    tc_output_string(out, "];\n");
}

static void write_edges(const struct tc_profile *profile, const struct tc_rows *rows,
                        struct tc_output *out) {
    const struct tc_graph_marks *marks = &tc_profile_options(profile)->edges;
    const uint64_t most = greatest(rows, marks->color);
    for (size_t i = 0; i < rows->list.count; i++) {
        const struct tc_row *row = &rows->list.items[i];
        tc_output_format(out, "F%" PRIu32 " -> F%" PRIu32 " [label=\"",
                         row->caller != NULL ? row->caller->id : 0, row->function->id);
        write_value(profile, row, marks->label, out);
        close_with_color(row, marks->color, most, out);
    }
}

static void write_vertices(const struct tc_profile *profile, const struct tc_rows *rows,
                           struct tc_output *out) {
    const struct tc_graph_marks *marks = &tc_profile_options(profile)->vertices;
    const uint64_t most = greatest(rows, marks->color);
    const bool is_record = marks->label != TC_STAT_NONE;
    for (size_t i = 0; i < rows->list.count; i++) {
        const struct tc_row *row = &rows->list.items[i];
        tc_output_format(out, "F%" PRIu32 " [label=\"%s", row->function->id, is_record ? "{" : "");
        tc_dot_write_name(profile, row->function, is_record, out);
        if (is_record) {
            tc_output_string(out, "|");
            write_value(profile, row, marks->label, out);
            tc_output_string(out, "}");
        }
        close_with_color(row, marks->color, most, out);
    }
}

static enum tc_status write_graph(const struct tc_profile *profile, struct tc_output *out,
                                  struct tc_error *err) {
    struct tc_rows edges = {0};
    struct tc_rows vertices = {0};
    enum tc_status status = tc_rows_gather(profile, TC_BY_EDGE, &edges, err);
    if (status == TC_OK)
        status = tc_rows_gather(profile, TC_BY_FUNCTION, &vertices, err);
    if (status == TC_OK) {
        tc_output_string(out, "digraph xray {\n");
        if (tc_in_ticks(profile))
            tc_output_string(out, "label=\"times are in ticks\";\n");
        if (tc_profile_options(profile)->vertices.label != TC_STAT_NONE)
            tc_output_string(out, "node [shape=record];\n");
        write_edges(profile, &edges, out);
        write_vertices(profile, &vertices, out);
        tc_output_string(out, "}\n");
    }
    free(edges.list.items);
    free(vertices.list.items);
    return status;
}

const struct tc_backend tc_graph_backend = {
    .name = "graph",
    .summary = "the call graph for Graphviz",
    .traits = TC_KEEPS_IDS,
    .payload = &tc_histogram_payload,
    .write = write_graph,
};

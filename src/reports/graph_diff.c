/* Two call graphs in one, laid out as llvm-xray's graph-diff. A label is the relative change. What
 * only the first has is red, and what only the second has is green. Node F0 calls the roots. */
#include "analysis/comparison.h"
#include "reports/dot.h"

#include <inttypes.h>
#include <math.h>

struct drawing {
    const struct tc_profile *profile;
    struct tc_comparison edges, vertices;
    struct tc_output *out;
};

/* False unless both sides have the statistic, and the first is not zero. */
static bool relative_change(const struct tc_row_pair *pair, enum tc_statistic statistic,
                            double *change) {
    uint64_t before;
    uint64_t after;
    if (pair->before == NULL || pair->after == NULL ||
        !tc_row_value(pair->before, statistic, &before) ||
        !tc_row_value(pair->after, statistic, &after) || before == 0)
        return false;
    *change = (double)after / (double)before - 1;
    return true;
}

static void write_change(const struct tc_row_pair *pair, enum tc_statistic statistic,
                         struct tc_output *out) {
    double change;
    if (relative_change(pair, statistic, &change))
        tc_output_format(out, "%.2f%%", 100 * change);
}

static void write_color(const char *attribute, const struct tc_row_pair *pair,
                        enum tc_statistic statistic, struct tc_output *out) {
    static const uint32_t pink_to_green[] = {0x8e0152, 0xbababa, 0x276419};
    double change;
    tc_output_format(out, " %s=\"", attribute);
    if (pair->before == NULL || pair->after == NULL)
        tc_output_string(out, pair->before == NULL ? "#00FF00" : "#FF0000");
    else if (relative_change(pair, statistic, &change))
        tc_output_format(out, "#%06" PRIX32, tc_dot_color(pink_to_green, (change + 1) / 2));
    else
        tc_output_string(out, "black");
    tc_output_string(out, "\"");
}

static int compare_to_vertex(const void *label, const void *pair) {
    return strcmp(label, tc_pair_either(pair)->function->label);
}

static size_t node_number(const struct drawing *self, const struct tc_function *function) {
    const struct tc_row_pair *first = self->vertices.pairs.items;
    if (function == NULL)
        return 0;
    const struct tc_row_pair *found = bsearch(function->label, first, self->vertices.pairs.count,
                                              sizeof *first, compare_to_vertex);
    return (size_t)(found - first) + 1;
}

static void write_edge(const struct drawing *self, const struct tc_row_pair *pair) {
    const struct tc_graph_marks *marks = &tc_profile_options(self->profile)->edges;
    const struct tc_row *row = tc_pair_either(pair);
    struct tc_output *out = self->out;
    tc_output_format(out, "F%zu -> F%zu [tooltip=\"", node_number(self, row->caller),
                     node_number(self, row->function));
    if (row->caller != NULL)
        tc_dot_write_name(self->profile, row->caller, false, out);
    tc_output_string(out, row->caller != NULL ? " -> " : "F0 -> ");
    tc_dot_write_name(self->profile, row->function, false, out);
    tc_output_string(out, "\" label=\"");
    write_change(pair, marks->label, out);
    tc_output_string(out, "\"");
    write_color("color", pair, marks->color, out);
    write_color("labelfontcolor", pair, marks->color, out);
    double change = 0;
    relative_change(pair, marks->color, &change);
    tc_output_format(out, " penwidth=%.2f]\n", fmin(fmax(change, 1), 20));
}

static void write_vertex(const struct drawing *self, const struct tc_row_pair *pair) {
    const struct tc_graph_marks *marks = &tc_profile_options(self->profile)->vertices;
    const struct tc_function *function = tc_pair_either(pair)->function;
    const bool is_record = marks->label != TC_STAT_NONE;
    const bool has_change = is_record && pair->before != NULL && pair->after != NULL;
    tc_output_format(self->out, "F%zu [label=\"%s", node_number(self, function),
                     has_change ? "{" : "");
    tc_dot_write_name(self->profile, function, is_record, self->out);
    tc_output_string(self->out, has_change ? "|" : "");
    write_change(pair, marks->label, self->out);
    tc_output_string(self->out, has_change ? "}\"" : "\"");
    write_color("color", pair, marks->color, self->out);
    tc_output_string(self->out, "]\n");
}

static enum tc_status write_graph_diff(const struct tc_profile *profile, struct tc_output *out,
                                       struct tc_error *err) {
    struct drawing self = {.profile = profile, .out = out};
    enum tc_status status = tc_comparison_init(&self.edges, profile, TC_BY_EDGE, err);
    if (status == TC_OK)
        status = tc_comparison_init(&self.vertices, profile, TC_BY_FUNCTION, err);
    if (status == TC_OK) {
        tc_output_string(out, "digraph xrayDiff {\n");
        if (tc_profile_options(profile)->vertices.label != TC_STAT_NONE)
            tc_output_string(out, "node [shape=record]\n");
        for (size_t i = 0; i < self.edges.pairs.count; i++)
            write_edge(&self, &self.edges.pairs.items[i]);
        tc_output_string(out, "F0 [label=\"F0\"]\n");
        for (size_t i = 0; i < self.vertices.pairs.count; i++)
            write_vertex(&self, &self.vertices.pairs.items[i]);
        tc_output_string(out, "}\n");
    }
    tc_comparison_deinit(&self.edges);
    tc_comparison_deinit(&self.vertices);
    return status;
}

const struct tc_backend tc_graph_diff_backend = {
    .name = "graph-diff",
    .summary = "two call graphs in one, for Graphviz",
    .payload = &tc_histogram_payload,
    .write = write_graph_diff,
};

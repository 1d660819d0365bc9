/* The call tree for people: hottest callee first, a line per path. */
#include "backend/writing.h"
#include "base/vector.h"
#include "io/text.h"
#include "reports/phrases.h"

#include <inttypes.h>

enum { WIDEST_INDENT = 120, LEAST_NAME_COLUMNS = 12 };

struct tree {
    const struct tc_profile *profile;
    struct tc_output *out;
    bool by_count, in_ticks;
    int time_columns, calls_columns;
    uint64_t all_ns;
    TC_VECTOR(const struct tc_node *) pending; /* the next to write is last */
};

static int compare_times(const void *first, const void *second) {
    const struct tc_node *a = *(const struct tc_node *const *)first;
    const struct tc_node *b = *(const struct tc_node *const *)second;
    return a->total_ns != b->total_ns ? tc_compare(a->total_ns, b->total_ns)
                                      : tc_compare(b->function, a->function);
}

static int compare_calls(const void *first, const void *second) {
    const int order = tc_compare((*(const struct tc_node *const *)first)->calls,
                                 (*(const struct tc_node *const *)second)->calls);
    return order != 0 ? order : compare_times(first, second);
}

static enum tc_status queue_callees(struct tree *self, const struct tc_node *node,
                                    struct tc_error *err) {
    const size_t first = self->pending.count;
    for (const struct tc_node *child = node->first_child; child != NULL;
         child = child->next_sibling)
        TC_TRY(TC_PUSH(&self->pending, child, err));
    if (self->pending.count > first)
        qsort(self->pending.items + first, self->pending.count - first,
              sizeof(const struct tc_node *), self->by_count ? compare_calls : compare_times);
    return TC_OK;
}

/* Indenting stops at half the room; from there a number gives the depth. */
static void write_name(struct tree *self, const struct tc_node *node, size_t used_columns) {
    const struct tc_function *function = tc_profile_function(self->profile, node->function);
    const size_t width = tc_profile_options(self->profile)->width;
    const size_t room =
        width == 0 ? SIZE_MAX : tc_max(width - tc_min(width, used_columns), LEAST_NAME_COLUMNS);
    const size_t indent = 2 * ((size_t)node->depth - 1);
    const size_t widest = tc_min(room / 2, WIDEST_INDENT) & ~(size_t)1;
    if (indent < widest)
        tc_output_format(self->out, "%*s", (int)indent, "");
    else
        tc_output_format(self->out, "%*" PRIu32 "> ", (int)widest - 2, node->depth);
    tc_text_write_fitted(self->out, function->label, function->label_size,
                         room - tc_min(indent, widest));
}

static void write_line(struct tree *self, const struct tc_node *node) {
    const double percent =
        self->all_ns == 0 ? 0 : 100 * (double)node->total_ns / (double)self->all_ns;
    tc_output_format(
        self->out, "%*s  %*s  %*s  %6.1f%%  ", self->time_columns,
        tc_duration_text(node->total_ns, self->in_ticks).text, self->time_columns,
        tc_duration_text(tc_node_self_ns(node), self->in_ticks).text, self->calls_columns,
        tc_profile_has_counts(self->profile) ? tc_count_text(node->calls).text : "-", percent);
    write_name(self, node, (size_t)(2 * self->time_columns + self->calls_columns) + 15);
    tc_output_string(self->out, "\n");
}

static void measure_columns(struct tree *self, const struct tc_trie *trie) {
    uint64_t most_calls = 0;
    self->all_ns = 0;
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        most_calls = tc_max(most_calls, walk.node->calls);
        self->all_ns += walk.leaving && walk.node->depth == 1 ? walk.node->total_ns : 0;
    }
    self->time_columns =
        (int)tc_max(strlen(tc_duration_text(self->all_ns, self->in_ticks).text), strlen("1.23 ms"));
    self->calls_columns = (int)tc_max(strlen(tc_count_text(most_calls).text), strlen("calls"));
}

static enum tc_status write_stacks(struct tree *self, const struct tc_stacks *stacks,
                                   struct tc_error *err) {
    tc_write_thread_heading(self->profile, stacks->thread, self->out);
    measure_columns(self, stacks->trie);
    tc_output_format(self->out, "%*s  %*s  %*s  percent  function\n", self->time_columns, "total",
                     self->time_columns, "self", self->calls_columns, "calls");
    TC_TRY(queue_callees(self, tc_trie_root(stacks->trie), err));
    while (self->pending.count > 0) {
        const struct tc_node *node = self->pending.items[--self->pending.count];
        write_line(self, node);
        TC_TRY(tc_output_check(self->out, err));
        TC_TRY(queue_callees(self, node, err));
    }
    return TC_OK;
}

static enum tc_status write_tree(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    struct tree tree = {.profile = profile,
                        .out = out,
                        .by_count = tc_profile_options(profile)->weight == TC_WEIGHT_COUNT,
                        .in_ticks = tc_in_ticks(profile)};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < tc_profile_stacks_count(profile) && status == TC_OK; i++) {
        tc_output_string(out, i > 0 ? "\n" : "");
        status = write_stacks(&tree, tc_profile_stacks(profile, i), err);
    }
    free(tree.pending.items);
    return status;
}

const struct tc_backend tc_tree_backend = {
    .name = "tree",
    .summary = "the call tree as text, hottest first",
    .traits = TC_KEEPS_THREADS,
    .write = write_tree,
};

/* The call tree for people: hottest callee first, a line per path. */
#include "backend/writing.h"
#include "base/vector.h"
#include "io/text.h"
#include "reports/phrases.h"

#include <inttypes.h>

enum { WIDEST_INDENT = 120, LEAST_NAME_COLUMNS = 12 };

struct branch {
    const struct tc_node *node;
    uint64_t total, rank;
};

struct tree {
    const struct tc_profile *profile;
    struct tc_output *out;
    bool by_count, in_ticks;
    /* Counts with no times are samples, and take the place of times. */
    bool shows_samples;
    TC_VECTOR(uint64_t) samples; /* by node, callees included; the count stays 0 */
    int time_columns, calls_columns;
    uint64_t all;
    TC_VECTOR(struct branch) pending; /* the next to write is last */
};

static int compare_branches(const void *first, const void *second) {
    const struct branch *a = first;
    const struct branch *b = second;
    if (a->rank != b->rank)
        return tc_compare(a->rank, b->rank);
    return a->total != b->total ? tc_compare(a->total, b->total)
                                : tc_compare(b->node->function, a->node->function);
}

static enum tc_status queue_callees(struct tree *self, const struct tc_node *node,
                                    struct tc_error *err) {
    const size_t first = self->pending.count;
    for (const struct tc_node *child = node->first_child; child != NULL;
         child = child->next_sibling) {
        const struct branch branch = {
            child, self->shows_samples ? self->samples.items[child->index] : child->total_ns,
            self->by_count && !self->shows_samples ? child->calls : 0};
        TC_TRY(TC_PUSH(&self->pending, branch, err));
    }
    if (self->pending.count > first)
        qsort(self->pending.items + first, self->pending.count - first, sizeof *self->pending.items,
              compare_branches);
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

static struct tc_short_text amount_text(const struct tree *self, uint64_t amount) {
    return self->shows_samples ? tc_count_text(amount) : tc_duration_text(amount, self->in_ticks);
}

static void write_line(struct tree *self, struct branch branch) {
    const struct tc_node *node = branch.node;
    const double percent = self->all == 0 ? 0 : 100 * (double)branch.total / (double)self->all;
    tc_output_format(
        self->out, "%*s  %*s  %*s  %6.1f%%  ", self->time_columns,
        amount_text(self, branch.total).text, self->time_columns,
        amount_text(self, self->shows_samples ? node->calls : tc_node_self_ns(node)).text,
        self->calls_columns,
        tc_profile_has_counts(self->profile) ? tc_count_text(node->calls).text : "-", percent);
    write_name(self, node, (size_t)(2 * self->time_columns + self->calls_columns) + 15);
    tc_output_string(self->out, "\n");
}

static enum tc_status add_up_samples(struct tree *self, const struct tc_trie *trie,
                                     struct tc_error *err) {
    TC_TRY(TC_RESERVE(&self->samples, tc_trie_node_count(trie), err));
    uint64_t *samples = self->samples.items;
    samples[0] = 0;
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        if (walk.leaving)
            samples[walk.node->parent->index] += samples[walk.node->index];
        else
            samples[walk.node->index] = walk.node->calls;
    }
    self->all = samples[0];
    return TC_OK;
}

static enum tc_status measure(struct tree *self, const struct tc_trie *trie, struct tc_error *err) {
    uint64_t most_calls = 0;
    bool has_partial_calls = false; /* which only a log has, and which may take no time */
    self->all = 0;
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        most_calls = tc_max(most_calls, walk.node->calls);
        has_partial_calls |= walk.node->partial_calls > 0;
        self->all += walk.leaving && walk.node->depth == 1 ? walk.node->total_ns : 0;
    }
    self->shows_samples = self->by_count && self->all == 0 && !has_partial_calls;
    if (self->shows_samples)
        TC_TRY(add_up_samples(self, trie, err));
    self->time_columns = (int)tc_max(strlen(amount_text(self, self->all).text), strlen("1.23 ms"));
    self->calls_columns = (int)tc_max(strlen(tc_count_text(most_calls).text), strlen("calls"));
    return TC_OK;
}

static enum tc_status write_stacks(struct tree *self, const struct tc_stacks *stacks,
                                   struct tc_error *err) {
    tc_write_thread_heading(self->profile, stacks->thread, self->out);
    TC_TRY(measure(self, stacks->trie, err));
    tc_output_format(self->out, "%*s  %*s  %*s  percent  function\n", self->time_columns, "total",
                     self->time_columns, "self", self->calls_columns, "calls");
    TC_TRY(queue_callees(self, tc_trie_root(stacks->trie), err));
    while (self->pending.count > 0) {
        const struct branch branch = self->pending.items[--self->pending.count];
        write_line(self, branch);
        TC_TRY(tc_output_check(self->out, err));
        TC_TRY(queue_callees(self, branch.node, err));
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
    free(tree.samples.items);
    return status;
}

const struct tc_backend tc_tree_backend = {
    .name = "tree",
    .summary = "the call tree as text, hottest first",
    .traits = TC_KEEPS_THREADS,
    .write = write_tree,
};

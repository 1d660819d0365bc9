/* llvm-xray's report of the top stacks, in its layout and in ticks. A stack is ranked by its leaf
 * calls, those that called nothing; each row above it shows that caller's other calls. */
#include "backend/writing.h"
#include "io/text.h"

#include <inttypes.h>

enum { DEFAULT_TOP = 10, NAME_COLUMNS = 60 };

struct calls {
    uint64_t count, ticks;
};

struct ranked {
    const struct tc_node *node;
    size_t order; /* for ties */
    struct calls leaves;
};

struct report {
    const struct tc_profile *profile;
    struct tc_output *out;
    TC_VECTOR(struct ranked) stacks;
    TC_VECTOR(const struct tc_node *) path;
};

static enum tc_status add_leaves(const struct tc_step *ends, size_t count, struct tc_error *err) {
    (void)err;
    for (size_t i = 0; i < count; i++) {
        struct calls *leaves = tc_node_payload(ends[i].node);
        leaves->count += ends[i].leaf;
        leaves->ticks += ends[i].leaf ? ends[i].duration_ns : 0;
    }
    return TC_OK;
}

static enum tc_status merge_leaves(void *into, const void *from, struct tc_error *err) {
    (void)err;
    ((struct calls *)into)->count += ((const struct calls *)from)->count;
    ((struct calls *)into)->ticks += ((const struct calls *)from)->ticks;
    return TC_OK;
}

/* Inputs of sums, and filters, leave only this to go by: a stack with no callees is all leaves. */
static struct calls leaves_of(const struct tc_node *node) {
    return node->first_child == NULL ? (struct calls){node->calls, node->total_ns}
                                     : *(struct calls *)tc_node_payload(node);
}

static int compare_ticks(const void *first, const void *second) {
    const struct ranked *a = first;
    const struct ranked *b = second;
    return a->leaves.ticks != b->leaves.ticks ? tc_compare(b->leaves.ticks, a->leaves.ticks)
                                              : tc_compare(a->order, b->order);
}

static int compare_counts(const void *a, const void *b) {
    const int order = tc_compare(((const struct ranked *)b)->leaves.count,
                                 ((const struct ranked *)a)->leaves.count);
    return order != 0 ? order : compare_ticks(a, b);
}

static enum tc_status write_stack(struct report *self, const struct tc_node *leaf,
                                  struct tc_error *err) {
    self->path.count = 0;
    for (const struct tc_node *node = leaf; node->parent != NULL; node = node->parent)
        TC_TRY(TC_PUSH(&self->path, node, err));
    tc_output_format(self->out, "lvl   %-60s %12s %16s\n", "function", "count", "sum");
    while (self->path.count > 0) {
        const struct tc_node *node = self->path.items[--self->path.count];
        const struct tc_function *function = tc_profile_function(self->profile, node->function);
        const struct calls leaves = leaves_of(node);
        const struct calls shown = node == leaf ? leaves
                                                : (struct calls){node->calls - leaves.count,
                                                                 node->total_ns - leaves.ticks};
        tc_output_format(self->out, "#%-4" PRIu32 " ", node->depth - 1);
        tc_text_write_fitted(self->out, function->label, function->label_size, NAME_COLUMNS);
        tc_output_format(self->out, "%*s %12" PRIu64 " %16" PRIu64 "\n",
                         (int)(NAME_COLUMNS - tc_min(function->label_size, NAME_COLUMNS)), "",
                         shown.count, shown.ticks);
    }
    tc_output_string(self->out, "\n");
    return tc_output_check(self->out, err);
}

static enum tc_status write_ranking(struct report *self, bool by_count, struct tc_error *err) {
    const uint64_t top = tc_profile_options(self->profile)->top != 0
                             ? tc_profile_options(self->profile)->top
                             : DEFAULT_TOP;
    TC_SORT(&self->stacks, by_count ? compare_counts : compare_ticks);
    tc_output_format(self->out, "Top %" PRIu64 " Stacks by leaf %s:\n\n", top,
                     by_count ? "count" : "sum");
    for (size_t i = 0; i < tc_min(top, self->stacks.count); i++) {
        const struct ranked *stack = &self->stacks.items[i];
        tc_output_format(self->out, "%s: %" PRIu64 "\n", by_count ? "Count" : "Sum",
                         by_count ? stack->leaves.count : stack->leaves.ticks);
        TC_TRY(write_stack(self, stack->node, err));
    }
    tc_output_string(self->out, "\n");
    return TC_OK;
}

static enum tc_status write_rankings(struct report *self, struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    for (size_t i = 0; i < tc_profile_stacks_count(profile); i++) {
        const struct tc_stacks *stacks = tc_profile_stacks(profile, i);
        for (struct tc_walk walk = tc_walk_start(stacks->trie); tc_walk_next(&walk);) {
            const struct ranked stack = {walk.node, self->stacks.count, leaves_of(walk.node)};
            if (!walk.leaving && (stack.leaves.count > 0 || stack.leaves.ticks > 0))
                TC_TRY(TC_PUSH(&self->stacks, stack, err));
        }
        const bool stands_alone = tc_profile_options(profile)->per_thread && stacks->thread != NULL;
        if (!stands_alone && i + 1 < tc_profile_stacks_count(profile))
            continue;
        if (stands_alone)
            tc_output_format(self->out, "Thread %" PRIu32 ":\n", stacks->thread->tid);
        tc_output_format(self->out, "\nUnique Stacks: %zu\n", self->stacks.count);
        TC_TRY(write_ranking(self, false, err));
        TC_TRY(write_ranking(self, true, err));
        tc_output_string(self->out, stands_alone ? "\n" : "");
        self->stacks.count = 0;
    }
    return TC_OK;
}

static enum tc_status write_report(const struct tc_profile *profile, struct tc_output *out,
                                   struct tc_error *err) {
    struct report report = {.profile = profile, .out = out};
    const enum tc_status status = write_rankings(&report, err);
    free(report.stacks.items);
    free(report.path.items);
    return status;
}

static const struct tc_payload_ops leaf_calls = {.size = sizeof(struct calls),
                                                 .add = add_leaves,
                                                 .merge = merge_leaves,
                                                 .add_sums = tc_ignore_sums};

const struct tc_backend tc_report_backend = {
    .name = "report",
    .summary = "llvm-xray's report of the top stacks, in ticks",
    .traits = TC_KEEPS_THREADS | TC_KEEPS_IDS | TC_WANTS_TICKS,
    .payload = &leaf_calls,
    .write = write_report,
};

/* Folded stacks with two weights, "main;parse 100 130", for a differential flame graph. Both sides
 * go into one trie, whose functions are their labels. */
#include "analysis/comparison.h"
#include "formats/folded/writer.h"

struct both {
    struct tc_table numbers; /* by label */
    TC_VECTOR(struct tc_function) functions;
    TC_VECTOR(uint32_t) renumbered; /* for the side being added */
    struct tc_trie *trie;
};

static size_t weigh_both(const struct tc_node *node, enum tc_weight weight, uint64_t *weights) {
    (void)weight;
    memcpy(weights, tc_node_payload(node), 2 * sizeof *weights);
    return 2;
}

static enum tc_status add_side(struct both *self, const struct tc_profile *side, size_t column,
                               struct tc_error *err) {
    self->renumbered.count = 0;
    for (size_t i = 0; i < tc_profile_function_count(side); i++) {
        const struct tc_function *function = tc_profile_function(side, i);
        struct tc_entry *number;
        TC_TRY(tc_table_intern(&self->numbers, function->label, function->label_size,
                               self->functions.count, &number, err));
        if (number->value == self->functions.count)
            TC_TRY(TC_PUSH(&self->functions, *function, err));
        TC_TRY(TC_PUSH(&self->renumbered, (uint32_t)number->value, err));
    }
    struct tc_node *node = tc_trie_root(self->trie);
    for (struct tc_walk walk = tc_walk_start(tc_merged_trie(side)); tc_walk_next(&walk);) {
        if (walk.leaving) {
            node = node->parent;
            continue;
        }
        TC_TRY(tc_trie_child(self->trie, node, self->renumbered.items[walk.node->function], &node,
                             err));
        tc_folded_weigh(walk.node, tc_profile_options(side)->weight,
                        (uint64_t *)tc_node_payload(node) + column);
    }
    return TC_OK;
}

static enum tc_status write_both(struct both *self, const struct tc_profile *profile,
                                 struct tc_output *path, struct tc_output *out,
                                 struct tc_error *err) {
    static const struct tc_payload_ops two_weights = {.size = 2 * sizeof(uint64_t)};
    TC_TRY(tc_check_baseline(profile, err));
    TC_TRY(tc_trie_create(&two_weights, &self->trie, err));
    TC_TRY(add_side(self, tc_profile_options(profile)->baseline, 0, err));
    TC_TRY(add_side(self, profile, 1, err));
    const struct tc_folding folding = {profile, self->functions.items,
                                       tc_profile_options(profile)->weight, weigh_both};
    struct tc_deep_stacks deep = {0};
    tc_folded_measure(&folding, self->trie, &deep);
    TC_TRY(tc_deep_stacks_check(&deep, err));
    return tc_folded_write_paths(&folding, self->trie, path, out, err);
}

static enum tc_status write_folded(const struct tc_profile *profile, struct tc_output *out,
                                   struct tc_error *err) {
    struct both both = {0};
    struct tc_output *path;
    TC_TRY(tc_output_create_memory(&path, err));
    const enum tc_status status = write_both(&both, profile, path, out, err);
    tc_output_destroy(path);
    tc_table_deinit(&both.numbers);
    free(both.functions.items);
    free(both.renumbered.items);
    tc_trie_destroy(both.trie);
    return status;
}

const struct tc_backend tc_diff_folded_backend = {
    .name = "diff-folded",
    .summary = "folded stacks with two weights, for a differential flame graph",
    .escape = tc_folded_escape,
    .write = write_folded,
};

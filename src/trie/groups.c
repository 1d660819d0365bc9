#include "trie/groups.h"

#include "base/table.h"

struct gathering {
    struct tc_table numbers;      /* of the groups, by caller and function */
    TC_VECTOR(size_t) open_calls; /* by group: how many are on the walk's path */
    TC_VECTOR(size_t) path;       /* their groups */
};

static enum tc_status enter(struct tc_groups *groups, struct gathering *state,
                            const struct tc_node *node, uint32_t caller, struct tc_error *err) {
    const uint32_t key[] = {caller, node->function};
    struct tc_entry *number;
    TC_TRY(tc_table_intern(&state->numbers, key, sizeof key, groups->list.count, &number, err));
    if (number->value >= groups->list.count) {
        TC_TRY(TC_PUSH(&state->open_calls, 0, err));
        TC_TRY(TC_PUSH(&groups->list,
                       ((struct tc_group){{.function = node->function}, caller, NULL}), err));
    }
    struct tc_group *group = &groups->list.items[number->value];
    groups->next[node->index] = group->first;
    group->first = node;
    group->total.calls += node->calls;
    group->total.partial_calls += node->partial_calls;
    group->total.self_ns += tc_node_self_ns(node);
    if (state->open_calls.items[number->value]++ == 0) {
        group->total.outermost_calls += node->calls;
        group->total.total_ns += node->total_ns;
    }
    return TC_PUSH(&state->path, number->value, err);
}

static int compare_groups(const void *first, const void *second) {
    const struct tc_group *a = first;
    const struct tc_group *b = second;
    return a->total.function != b->total.function ? tc_compare(a->total.function, b->total.function)
                                                  : tc_compare(a->caller, b->caller);
}

enum tc_status tc_groups_init(struct tc_groups *groups, const struct tc_trie *trie,
                              enum tc_grouping grouping, struct tc_error *err) {
    *groups = (struct tc_groups){.next = calloc(tc_trie_node_count(trie), sizeof *groups->next)};
    struct gathering state = {0};
    enum tc_status status = groups->next == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
    for (struct tc_walk walk = tc_walk_start(trie); status == TC_OK && tc_walk_next(&walk);) {
        const struct tc_node *parent = walk.node->parent;
        const bool has_caller = grouping == TC_BY_EDGE && parent->parent != NULL;
        if (!walk.leaving)
            status =
                enter(groups, &state, walk.node, has_caller ? parent->function : TC_NO_CALLER, err);
        else if (state.path.count > 0)
            state.open_calls.items[state.path.items[--state.path.count]]--;
    }
    tc_table_deinit(&state.numbers);
    free(state.open_calls.items);
    free(state.path.items);
    TC_SORT(&groups->list, compare_groups);
    return status;
}

void tc_groups_deinit(struct tc_groups *groups) {
    free(groups->list.items);
    free(groups->next);
}

int tc_compare_totals(const void *first, const void *second) {
    const struct tc_total *a = first;
    const struct tc_total *b = second;
    return a->total_ns != b->total_ns ? tc_compare(b->total_ns, a->total_ns)
                                      : tc_compare(a->function, b->function);
}

enum tc_status tc_trie_totals(const struct tc_trie *trie, struct tc_total **totals, size_t *count,
                              struct tc_error *err) {
    struct tc_groups groups;
    TC_VECTOR(struct tc_total) rows = {0};
    enum tc_status status = tc_groups_init(&groups, trie, TC_BY_FUNCTION, err);
    if (status == TC_OK)
        status = TC_RESERVE(&rows, groups.list.count, err);
    if (status == TC_OK) {
        for (; rows.count < groups.list.count; rows.count++)
            rows.items[rows.count] = groups.list.items[rows.count].total;
        TC_SORT(&rows, tc_compare_totals);
        *totals = rows.items;
        *count = rows.count;
    }
    tc_groups_deinit(&groups);
    return status;
}

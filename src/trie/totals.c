/* Sums per function, with recursion counted once. */
#include "base/table.h"
#include "base/vector.h"

#include <trieconv/trie.h>

struct sums {
    struct tc_table row_numbers; /* by function */
    TC_VECTOR(struct tc_total) rows;
    TC_VECTOR(size_t) open_calls; /* by row: how many are on the walk's path */
};

static enum tc_status find_row(struct sums *sums, uint32_t function, size_t *row,
                               struct tc_error *err) {
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&sums->row_numbers, &function, sizeof function, sums->rows.count, &entry,
                           err));
    *row = entry->value;
    if (*row < sums->rows.count)
        return TC_OK;
    TC_TRY(TC_PUSH(&sums->open_calls, 0, err));
    return TC_PUSH(&sums->rows, ((struct tc_total){.function = function}), err);
}

static enum tc_status add_up(struct sums *sums, const struct tc_trie *trie, struct tc_error *err) {
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        size_t row;
        TC_TRY(find_row(sums, walk.node->function, &row, err));
        if (walk.leaving) {
            sums->open_calls.items[row]--;
            continue;
        }
        struct tc_total *total = &sums->rows.items[row];
        total->calls += walk.node->calls;
        total->partial_calls += walk.node->partial_calls;
        total->self_ns += tc_node_self_ns(walk.node);
        if (sums->open_calls.items[row]++ == 0) {
            total->outermost_calls += walk.node->calls;
            total->total_ns += walk.node->total_ns;
        }
    }
    return TC_OK;
}

static int compare_totals(const void *first, const void *second) {
    const struct tc_total *a = first;
    const struct tc_total *b = second;
    return a->total_ns != b->total_ns ? tc_compare(b->total_ns, a->total_ns)
                                      : tc_compare(a->function, b->function);
}

enum tc_status tc_trie_totals(const struct tc_trie *trie, struct tc_total **totals, size_t *count,
                              struct tc_error *err) {
    struct sums sums = {0};
    const enum tc_status status = add_up(&sums, trie, err);
    tc_table_deinit(&sums.row_numbers);
    free(sums.open_calls.items);
    if (status != TC_OK) {
        free(sums.rows.items);
        return status;
    }
    TC_SORT(&sums.rows, compare_totals);
    *totals = sums.rows.items;
    *count = sums.rows.count;
    return TC_OK;
}

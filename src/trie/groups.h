/* Sums over the nodes that share a function, or a caller and a function. */
#ifndef TC_TRIE_GROUPS_H
#define TC_TRIE_GROUPS_H

#include "base/vector.h"

#include <trieconv/trie.h>

#define TC_NO_CALLER UINT32_MAX

enum tc_grouping { TC_BY_FUNCTION, TC_BY_EDGE };

struct tc_group {
    struct tc_total total; /* "outermost" is among the group's own calls */
    uint32_t caller;       /* TC_NO_CALLER for a root, and when grouped by function */
    const struct tc_node *first;
};

struct tc_groups {
    TC_VECTOR(struct tc_group) list; /* in order of function, then caller */
    const struct tc_node **next;     /* by node index: the next of the same group */
};

/* Deinit `groups` even on failure. */
enum tc_status tc_groups_init(struct tc_groups *groups, const struct tc_trie *trie,
                              enum tc_grouping grouping, struct tc_error *err);
void tc_groups_deinit(struct tc_groups *groups);

/* Of two struct tc_total, for qsort: longest first. */
int tc_compare_totals(const void *first, const void *second);

#endif

/* The inside of a trie. Children are found through one open-addressed table for the whole trie,
 * keyed by parent and function: a look-up is one slot and the node that is wanted anyway. */
#ifndef TC_TRIE_TRIE_H
#define TC_TRIE_TRIE_H

#include "base/arena.h"

#include <trieconv/trie.h>

struct tc_slots {
    struct tc_node **nodes; /* at most a quarter full, since a collision is a mispredicted branch */
    size_t mask;
};

struct tc_trie {
    struct tc_slots slots;
    struct tc_node *root;
    size_t node_count;
    const struct tc_payload_ops *payload;
    struct tc_arena arena;
};

/* The slot that holds the child, or the empty one where it belongs. */
TC_INLINE struct tc_node **tc_slots_find(struct tc_slots slots, const struct tc_node *parent,
                                         uint32_t function) {
    const uint64_t key = (uintptr_t)parent + function * UINT64_C(0xd6e8feb86659fd93);
    for (size_t i = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 36);; i++) {
        struct tc_node **slot = &slots.nodes[i & slots.mask];
        if (*slot == NULL || TC_LIKELY((*slot)->parent == parent && (*slot)->function == function))
            return slot;
    }
}

/* NULL if there is no such child. */
TC_INLINE struct tc_node *tc_trie_find(const struct tc_trie *trie, const struct tc_node *parent,
                                       uint32_t function) {
    return *tc_slots_find(trie->slots, parent, function);
}

/* Makes the root a node of `function`, under a new root. Depths are stale from then on. */
enum tc_status tc_trie_reroot(struct tc_trie *trie, uint32_t function, struct tc_error *err);

/* Says where a merge puts `from`, whose caller went to `parent`: in a child of `parent`; in
 * `parent` itself, so that only its callees are merged; or, if it sets NULL, nowhere, nor they. */
typedef enum tc_status tc_place_fn(void *context, struct tc_trie *into, struct tc_node *parent,
                                   const struct tc_node *from, struct tc_node **place,
                                   struct tc_error *err);

/* Under the same function. */
tc_place_fn tc_place_alike;

/* The roots of `from` become callees of `under`. */
enum tc_status tc_trie_merge_placed(struct tc_trie *into, struct tc_node *under,
                                    const struct tc_trie *from, tc_place_fn *place, void *context,
                                    struct tc_error *err);

/* Replaces each function f by renumbered[f], puts children in that order and numbers the nodes in
 * preorder. Equal tries are then equal in every field, however they were built. */
enum tc_status tc_trie_normalize(struct tc_trie *trie, const uint32_t *renumbered,
                                 struct tc_error *err);

#endif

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
    uint64_t numbering; /* in a profile, a hash of its functions' names in order; otherwise 0 */
    struct tc_arena arena;
};

#define TC_PATH_FACTOR UINT32_C(0x9e3779b1)
#define TC_PATH_FACTOR_INVERSE UINT32_C(0x0e8b2f51) /* modulo 2 to the 32 */

/* A node's hash follows from its path alone, so a replay knows the next slot before it has the
 * node. */
TC_INLINE uint32_t tc_path_hash(uint32_t parent_hash, uint32_t function) {
    const uint32_t product = (parent_hash + function) * TC_PATH_FACTOR;
    return product << 16 | product >> 16;
}

/* The slot that holds the child, or the empty one where it belongs. */
TC_INLINE struct tc_node **tc_slots_find(struct tc_slots slots, uint32_t hash,
                                         const struct tc_node *parent, uint32_t function) {
    for (size_t i = hash;; i++) {
        struct tc_node **slot = &slots.nodes[i & slots.mask];
        if (TC_UNLIKELY(*slot == NULL) ||
            TC_LIKELY((*slot)->parent == parent && (*slot)->function == function))
            return slot;
    }
}

/* NULL if there is no such child. */
TC_INLINE struct tc_node *tc_trie_find(const struct tc_trie *trie, const struct tc_node *parent,
                                       uint32_t function) {
    return *tc_slots_find(trie->slots, tc_path_hash(parent->hash, function), parent, function);
}

TC_INLINE void tc_node_tally(struct tc_node *node, uint64_t duration_ns) {
    node->calls++;
    node->total_ns += duration_ns;
}

/* Makes the root a node of `function`, under a new root. Depths are stale from then on. */
enum tc_status tc_trie_reroot(struct tc_trie *trie, uint32_t function, struct tc_error *err);

/* Sets `*place` to the node that `from` merges into, given that its caller went to `parent`: a
 * child of `parent`; `parent` itself, to merge only its callees; or NULL, to drop the subtree. */
typedef enum tc_status tc_place_fn(void *context, struct tc_trie *into, struct tc_node *parent,
                                   const struct tc_node *from, struct tc_node **place,
                                   struct tc_error *err);

/* The plain merge: places `from` in the child of `parent` that has the same function. */
tc_place_fn tc_place_alike;

/* The roots of `from` become callees of `under`. Payloads of another kind are left behind. */
enum tc_status tc_trie_merge_placed(struct tc_trie *into, struct tc_node *under,
                                    const struct tc_trie *from, tc_place_fn *place, void *context,
                                    struct tc_error *err);

/* Unlinks the subtrees that have no calls. The trie is then fit only to merge from, and to destroy.
 */
void tc_trie_prune(struct tc_trie *trie);

/* Replaces each function f by renumbered[f], puts children in that order and numbers the nodes in
 * preorder. Equal tries are then equal in every field, however they were built. */
enum tc_status tc_trie_normalize(struct tc_trie *trie, const uint32_t *renumbered,
                                 struct tc_error *err);

#endif

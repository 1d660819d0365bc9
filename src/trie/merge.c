#include "trie/trie.h"

#include <stdlib.h>

static enum tc_status add_node(const struct tc_payload_ops *payload, struct tc_node *into,
                               const struct tc_node *from, struct tc_error *err) {
    if (__builtin_add_overflow(into->calls, from->calls, &into->calls) ||
        __builtin_add_overflow(into->total_ns, from->total_ns, &into->total_ns))
        return TC_FAIL(err, TC_LIMIT, "a sum does not fit in 64 bits");
    into->partial_calls += from->partial_calls;
    return payload == NULL ? TC_OK
                           : payload->merge(tc_node_payload(into), tc_node_payload(from), err);
}

/* `places` gives the node of `into` for each index of `from`. */
static enum tc_status merge_nodes(struct tc_trie *into, const struct tc_trie *from,
                                  struct tc_node **places, tc_place_fn *place, void *context,
                                  struct tc_error *err) {
    for (struct tc_walk walk = tc_walk_start(from); tc_walk_next(&walk);) {
        if (walk.leaving)
            continue;
        struct tc_node *parent = places[walk.node->parent->index];
        struct tc_node **target = &places[walk.node->index];
        TC_TRY(place(context, into, parent, walk.node, target, err));
        if (*target == NULL)
            walk.leaving = true;
        else if (*target != parent)
            TC_TRY(add_node(into->payload == from->payload ? into->payload : NULL, *target,
                            walk.node, err));
    }
    return TC_OK;
}

enum tc_status tc_trie_merge_placed(struct tc_trie *into, struct tc_node *under,
                                    const struct tc_trie *from, tc_place_fn *place, void *context,
                                    struct tc_error *err) {
    struct tc_node **places = calloc(from->node_count, sizeof(struct tc_node *));
    if (places == NULL)
        return TC_FAIL_NOMEM(err);
    places[from->root->index] = under;
    const enum tc_status status = merge_nodes(into, from, places, place, context, err);
    free(places);
    return status;
}

enum tc_status tc_place_alike(void *context, struct tc_trie *into, struct tc_node *parent,
                              const struct tc_node *from, struct tc_node **place,
                              struct tc_error *err) {
    (void)context;
    return tc_trie_child(into, parent, from->function, place, err);
}

enum tc_status tc_trie_merge(struct tc_trie *into, const struct tc_trie *from,
                             struct tc_error *err) {
    if (into->payload != from->payload || into == from)
        return TC_FAIL(err, TC_INVALID, "only two tries with the same payload can be merged");
    if (into->payload != NULL && into->payload->merge == NULL)
        return TC_FAIL(err, TC_INVALID, "the payload has no `merge` function");
    if (into->numbering != 0 && from->numbering != 0 && into->numbering != from->numbering)
        return TC_FAIL(
            err, TC_INVALID,
            "these tries number their functions differently; tc_profile_merge adds them by name");
    into->numbering |= from->numbering;
    return tc_trie_merge_placed(into, into->root, from, tc_place_alike, NULL, err);
}

enum tc_status tc_ignore_sums(void *context, struct tc_node *node, struct tc_error *err) {
    (void)context, (void)node, (void)err;
    return TC_OK;
}

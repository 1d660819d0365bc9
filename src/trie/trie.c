#include "trie/trie.h"

#include "base/bounds.h"
#include "base/vector.h"

#include <stdalign.h>
#include <string.h>

enum { FIRST_SLOT_COUNT = 16, SLOTS_PER_NODE = 4 };

_Static_assert(sizeof(struct tc_node) % alignof(max_align_t) == 0, "a payload follows each node");

static void put_in_slot(const struct tc_trie *trie, struct tc_node *node) {
    size_t i = node->hash;
    while (trie->slots.nodes[i & trie->slots.mask] != NULL)
        i++;
    trie->slots.nodes[i & trie->slots.mask] = node;
}

static enum tc_status grow_slots(struct tc_trie *trie, struct tc_error *err) {
    const struct tc_slots old = trie->slots;
    const size_t count = old.nodes != NULL ? 2 * (old.mask + 1) : FIRST_SLOT_COUNT;
    struct tc_node **nodes = tc_allocate_table(count, sizeof(struct tc_node *));
    if (nodes == NULL)
        return TC_FAIL_NOMEM(err);
    trie->slots = (struct tc_slots){nodes, count - 1};
    for (size_t i = 0; old.nodes != NULL && i <= old.mask; i++)
        if (old.nodes[i] != NULL)
            put_in_slot(trie, old.nodes[i]);
    free(old.nodes);
    return TC_OK;
}

/* Also grows the hash table, so that the node can be put in it. */
static enum tc_status new_node(struct tc_trie *trie, struct tc_node **node, struct tc_error *err) {
    if (trie->node_count == TC_MAX_NODES)
        return TC_FAIL(err, TC_LIMIT, "more than %d distinct call stacks", TC_MAX_NODES);
    if (trie->node_count * SLOTS_PER_NODE >= trie->slots.mask)
        TC_TRY(grow_slots(trie, err));
    const size_t payload_size = trie->payload != NULL ? trie->payload->size : 0;
    *node = tc_arena_allocate(&trie->arena, sizeof **node + payload_size);
    if (*node == NULL)
        return TC_FAIL_NOMEM(err);
    (*node)->index = (uint32_t)trie->node_count++;
    return TC_OK;
}

static void attach(struct tc_trie *trie, struct tc_node *node, struct tc_node *parent,
                   uint32_t function) {
    node->parent = parent;
    node->function = function;
    node->depth = parent->depth + 1;
    node->next_sibling = parent->first_child;
    parent->first_child = node;
    node->hash = tc_path_hash(parent->hash, function);
    put_in_slot(trie, node);
}

enum tc_status tc_trie_create(const struct tc_payload_ops *payload, struct tc_trie **trie,
                              struct tc_error *err) {
    if (payload != NULL)
        TC_TRY(TC_CHECK_ROOM(payload, "tc_payload_ops", err));
    struct tc_trie *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->payload = payload;
    const enum tc_status status = new_node(self, &self->root, err);
    if (status != TC_OK) {
        tc_trie_destroy(self);
        return status;
    }
    /* Some function id maps the root's hash to itself, so a recursion of it would put every node in
     * one slot. Seeding the hash from an address keeps a crafted log from knowing that id. */
    self->root->hash = (uint32_t)(tc_scatter((uintptr_t)self) >> 32);
    *trie = self;
    return TC_OK;
}

void tc_trie_destroy(struct tc_trie *trie) {
    if (trie == NULL)
        return;
    if (trie->root != NULL && trie->payload != NULL && trie->payload->deinit != NULL) {
        for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);)
            if (walk.leaving)
                trie->payload->deinit(tc_node_payload(walk.node));
        trie->payload->deinit(tc_node_payload(trie->root));
    }
    tc_arena_deinit(&trie->arena);
    free(trie->slots.nodes);
    free(trie);
}

struct tc_node *tc_trie_root(const struct tc_trie *trie) {
    return trie->root;
}

size_t tc_trie_node_count(const struct tc_trie *trie) {
    return trie->node_count;
}

enum tc_status tc_trie_child(struct tc_trie *trie, struct tc_node *parent, uint32_t function,
                             struct tc_node **child, struct tc_error *err) {
    struct tc_node *node = tc_trie_find(trie, parent, function);
    if (node == NULL) {
        TC_TRY(new_node(trie, &node, err));
        attach(trie, node, parent, function);
    }
    *child = node;
    return TC_OK;
}

enum tc_status tc_trie_reroot(struct tc_trie *trie, uint32_t function, struct tc_error *err) {
    struct tc_node *root;
    TC_TRY(new_node(trie, &root, err));
    /* Inverts tc_path_hash, so that the old root and all under it keep their hashes. */
    const uint32_t hash = trie->root->hash;
    root->hash = (hash << 16 | hash >> 16) * TC_PATH_FACTOR_INVERSE - function;
    attach(trie, trie->root, root, function);
    trie->root = root;
    return TC_OK;
}

static void prune_children(struct tc_node *parent) {
    for (struct tc_node **link = &parent->first_child; *link != NULL;) {
        if ((*link)->calls == 0 && (*link)->first_child == NULL)
            *link = (*link)->next_sibling;
        else
            link = &(*link)->next_sibling;
    }
}

void tc_trie_prune(struct tc_trie *trie) {
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);)
        if (walk.leaving)
            prune_children((struct tc_node *)walk.node);
    prune_children(trie->root);
}

static int compare_functions(const void *a, const void *b) {
    return tc_compare((*(struct tc_node *const *)a)->function,
                      (*(struct tc_node *const *)b)->function);
}

/* Renumbers and sorts the parent's children. `children` is scratch with room for them all. */
static void order_children(struct tc_node *parent, const uint32_t *renumbered,
                           struct tc_node **children) {
    size_t count = 0;
    for (struct tc_node *child = parent->first_child; child != NULL; child = child->next_sibling) {
        child->function = renumbered[child->function];
        children[count++] = child;
    }
    qsort(children, count, sizeof(struct tc_node *), compare_functions);
    for (parent->first_child = NULL; count > 0; parent->first_child = children[count])
        children[--count]->next_sibling = parent->first_child;
}

enum tc_status tc_trie_normalize(struct tc_trie *trie, const uint32_t *renumbered,
                                 struct tc_error *err) {
    struct tc_node **children = reallocarray(NULL, trie->node_count, sizeof(struct tc_node *));
    if (children == NULL)
        return TC_FAIL_NOMEM(err);
    memset(trie->slots.nodes, 0, (trie->slots.mask + 1) * sizeof(struct tc_node *));
    order_children(trie->root, renumbered, children);
    uint32_t index = 0;
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        struct tc_node *node = (struct tc_node *)walk.node;
        if (!walk.leaving) {
            node->index = ++index;
            node->hash = tc_path_hash(node->parent->hash, node->function);
            put_in_slot(trie, node);
            order_children(node, renumbered, children);
        }
    }
    free(children);

    return TC_OK;
}

uint64_t tc_node_self_ns(const struct tc_node *node) {
    uint64_t callees_ns = 0;
    for (const struct tc_node *child = node->first_child; child != NULL;
         child = child->next_sibling)
        callees_ns += child->total_ns;
    return node->total_ns - tc_min(callees_ns, node->total_ns);
}

struct tc_walk tc_walk_start(const struct tc_trie *trie) {
    return (struct tc_walk){.node = trie->root};
}

bool tc_walk_next(struct tc_walk *walk) {
    const struct tc_node *node = walk->node;
    const struct tc_node *next = walk->leaving ? node->next_sibling : node->first_child;
    if (next != NULL)
        *walk = (struct tc_walk){next, false};
    else
        *walk = (struct tc_walk){walk->leaving ? node->parent : node, true};
    return walk->node->parent != NULL;
}

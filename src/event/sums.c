#include "event/sums.h"

#include "io/window.h"
#include "trie/trie.h"

#include <string.h>

/* A trie is stored in preorder. */
struct stored_node {
    uint32_t depth, function;
    uint64_t calls, partial_calls, self_ticks;
};

enum tc_status tc_sums_store(struct tc_log *log, struct tc_thread_id thread,
                             const struct tc_trie *trie, struct tc_error *err) {
    struct tc_log_thread *found;
    TC_TRY(tc_log_thread(log, thread, &found, err));
    struct stored_node *nodes = calloc(tc_trie_node_count(trie), sizeof *nodes);
    if (nodes == NULL)
        return TC_FAIL_NOMEM(err);
    size_t count = 0;
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        const struct tc_node *node = walk.node;
        if (!walk.leaving)
            nodes[count++] = (struct stored_node){node->depth, node->function, node->calls,
                                                  node->partial_calls, node->total_ns};
    }
    const enum tc_status status =
        count == 0 ? TC_OK : tc_log_store_segment(log, found, nodes, count * sizeof *nodes, err);
    free(nodes);
    return status;
}

static enum tc_status load_segment(struct tc_window *window, struct tc_trie *trie,
                                   struct tc_error *err) {
    struct tc_node *node = tc_trie_root(trie);
    while (tc_window_remaining(window) > 0) {
        struct stored_node stored;
        TC_TRY(tc_window_want(window, sizeof stored, err));
        memcpy(&stored, window->next, sizeof stored);
        window->next += sizeof stored;
        while (node->depth >= stored.depth)
            node = node->parent;
        TC_TRY(tc_trie_child(trie, node, stored.function, &node, err));
        node->partial_calls += stored.partial_calls;
        if (__builtin_add_overflow(node->calls, stored.calls, &node->calls) ||
            __builtin_add_overflow(node->total_ns, stored.self_ticks, &node->total_ns))
            return TC_FAIL_SUM_TOO_LARGE(err);
    }
    return TC_OK;
}

/* A node is met with its self ticks; by the time it is left, its callees have added their totals.
 */
static enum tc_status add_up(struct tc_trie *trie, const struct tc_clock *clock, bool as_counts,
                             struct tc_error *err) {
    uint64_t sum = 0;
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        struct tc_node *node = (struct tc_node *)walk.node;
        if (walk.leaving) {
            node->parent->total_ns += node->total_ns;
            continue;
        }
        const uint64_t ticks = node->total_ns;
        if (ticks > clock->last_ticks || tc_clock_ns(clock, ticks) > TC_MAX_TIME_NS - sum)
            return TC_FAIL_SUM_TOO_LARGE(err);
        sum += tc_clock_ns(clock, ticks);
        node->calls = as_counts ? ticks : node->calls;
        node->total_ns = as_counts ? 0 : tc_clock_ns(clock, ticks);
    }
    return TC_OK;
}

/* A profile's trie has totals already, in the log's ticks. */
static enum tc_status load_profile(const struct tc_trie *sums, const struct tc_clock *clock,
                                   struct tc_trie *trie, struct tc_error *err) {
    TC_TRY(tc_trie_merge_placed(trie, trie->root, sums, tc_place_alike, NULL, err));
    uint64_t all_ticks = 0;
    for (const struct tc_node *root = trie->root->first_child; root != NULL;
         root = root->next_sibling)
        all_ticks += root->total_ns;
    if (all_ticks > clock->last_ticks)
        return TC_FAIL_SUM_TOO_LARGE(err);
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);)
        if (walk.leaving)
            ((struct tc_node *)walk.node)->total_ns = tc_clock_ns(clock, walk.node->total_ns);
    return TC_OK;
}

enum tc_status tc_sums_load(const struct tc_log *log, const struct tc_log_thread *thread,
                            const struct tc_clock *clock, bool as_counts, struct tc_trie *trie,
                            struct tc_error *err) {
    if (thread->sums != NULL)
        return load_profile(thread->sums, clock, trie, err);
    struct tc_window window = {0};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < thread->segments.count && status == TC_OK; i++) {
        tc_window_seek(&window, log->source, thread->segments.items[i].offset,
                       thread->segments.items[i].size);
        status = load_segment(&window, trie, err);
    }
    tc_window_deinit(&window);
    return status == TC_OK ? add_up(trie, clock, as_counts, err) : status;
}

/* The call-stack trie: a node per distinct path of calls.
 *
 * Every node tallies its calls and their time. What else is kept per path is the payload's
 * business: one implementation serves all payloads, stored inline. Nodes belong to the trie and
 * never move. Nothing here recurses, since the input chooses the depth.
 */
#ifndef TRIECONV_TRIE_H
#define TRIECONV_TRIE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <trieconv/error.h>

struct tc_trie;
struct tc_thread;

/* Only the tallies may be changed by hand. The root stands for no call and has no parent. */
struct tc_node {
    struct tc_node *parent;
    uint32_t function; /* in a profile's trie, an index for tc_profile_function */
    uint32_t index;    /* dense from 0, the root included: a key for side tables */
    uint64_t calls;
    uint64_t partial_calls; /* those of `calls` with an end that the log does not hold */
    uint64_t total_ns;      /* callees included */
    struct tc_node *first_child, *next_sibling;
    uint32_t depth; /* 0 at the root */
    uint32_t hash;  /* the trie's own */
};

enum tc_step_kind { TC_STEP_BEGIN, TC_STEP_END, TC_STEP_INSTANT };

/* One end of a call, or an instant inside one. Both ends describe the whole call. */
struct tc_step {
    struct tc_node *node;
    uint64_t start_ns; /* from the earliest event of the trace */
    uint64_t duration_ns;
    /* The index of the first argument, the detail or the instant in the step's tc_chunk. */
    uint32_t extra;
    uint8_t kind;           /* enum tc_step_kind */
    uint8_t argument_count; /* on a begin only */
    bool partial;
    union {
        bool leaf;       /* on an end: the call made no calls */
        bool has_detail; /* on a begin */
    };
};

/* All that is known of one call, after the profile's filters. Lent until `add_call` returns. Only
 * the library makes these, and a later release may add fields at the end. */
struct tc_call {
    struct tc_node *node; /* the profile's own, so its function and its callers can be named */
    const struct tc_thread *thread;
    uint64_t start_ns, duration_ns;
    uint64_t self_ns; /* less its callees that are shown */
    const uint64_t *arguments;
    size_t argument_count;
    const char *detail; /* NULL if none */
    bool partial;
};

/* A new payload is all zero bytes, aligned for any type. It takes calls through `add` or through
 * `add_call`. `context` is the options' `payload_context`. */
struct tc_payload_ops {
    size_t size;
    /* The quick way: adds finished calls, each to tc_node_payload(ends[i].node), while the log is
     * first read. Runs on several threads at once, each with a trie of its own, in which only the
     * payloads are meaningful yet. */
    enum tc_status (*add)(const struct tc_step *ends, size_t count, struct tc_error *err);
    /* Required. Must not depend on order or grouping, and must leave `from` whole. */
    enum tc_status (*merge)(void *into, const void *from, struct tc_error *err);
    void (*deinit)(void *payload); /* NULL for plain data */
    /* The full way, which costs a second pass: gets each thread's calls in order of end, on the
     * thread that creates the profile. */
    enum tc_status (*add_call)(void *context, const struct tc_call *call, struct tc_error *err);
    /* For inputs that hold only sums per stack, which are refused if this is NULL: gets each node,
     * with its tallies and its callees', after the profile's filters. Runs as `add` does. */
    enum tc_status (*add_sums)(void *context, struct tc_node *node, struct tc_error *err);
    TC_ROOM_TO_GROW(8);
};

/* An `add_sums` for a payload whose backend can do without it. */
TC_API enum tc_status tc_ignore_sums(void *context, struct tc_node *node, struct tc_error *err);

/* `payload` may be NULL; it is borrowed for the trie's life. */
TC_API enum tc_status tc_trie_create(const struct tc_payload_ops *payload, struct tc_trie **trie,
                                     struct tc_error *err);
TC_API void tc_trie_destroy(struct tc_trie *trie);

TC_API struct tc_node *tc_trie_root(const struct tc_trie *trie);
TC_API size_t tc_trie_node_count(const struct tc_trie *trie);
/* Finds or adds a callee, in constant time. */
TC_API enum tc_status tc_trie_child(struct tc_trie *trie, struct tc_node *parent, uint32_t function,
                                    struct tc_node **child, struct tc_error *err);
/* Adds the paths, tallies and payloads of `from`, which must have the same payload ops and number
 * its functions alike: tries of profiles with different functions are refused, and tc_profile_merge
 * adds those by name. No nodes are shared. On failure `into` is fit only to destroy. */
TC_API enum tc_status tc_trie_merge(struct tc_trie *into, const struct tc_trie *from,
                                    struct tc_error *err);

static inline void *tc_node_payload(const struct tc_node *node) {
    return (void *)(node + 1);
}
/* The node's time less its callees'. Costs a visit to each child. */
TC_API uint64_t tc_node_self_ns(const struct tc_node *node);

/* Meets each node but the root twice: before its callees, and again when `leaving` it.
 *
 *     for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);)
 */
struct tc_walk {
    const struct tc_node *node;
    bool leaving; /* set it on the first meeting to skip the callees and the second meeting */
};

TC_API struct tc_walk tc_walk_start(const struct tc_trie *trie);
TC_API bool tc_walk_next(struct tc_walk *walk);

/* A function's sums over all paths. */
struct tc_total {
    uint32_t function;
    uint64_t calls, partial_calls;
    uint64_t outermost_calls; /* those not inside another call of the same function */
    uint64_t total_ns;        /* of the outermost calls, so recursion counts once */
    uint64_t self_ns;
};

/* A row per function in the trie, longest total first. The caller frees `*totals`. */
TC_API enum tc_status tc_trie_totals(const struct tc_trie *trie, struct tc_total **totals,
                                     size_t *count, struct tc_error *err);

#endif

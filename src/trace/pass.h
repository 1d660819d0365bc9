/* The aggregate pass: replays a query's shards on all cores, each into a trie of its own, and hands
 * the results to an aggregator. Workers share nothing while they replay. Tracks that are not yet
 * resolved get resolved on the way, so a first query reads its log once. */
#ifndef TC_TRACE_PASS_H
#define TC_TRACE_PASS_H

#include "replay/state.h"
#include "trace/query.h"

enum { TC_MAX_PASS_WORKERS = 16 };

/* Where some calls come from. */
struct tc_yielder {
    size_t worker; /* below TC_MAX_PASS_WORKERS; no two threads have the same at once */
    size_t track;  /* in the query */
    uint32_t trie; /* a number above 0 that changes whenever their nodes' trie may have */
};

/* Its functions run on all workers at once. Nodes are keyed by logged ids, and calls are not
 * clipped to the window. */
struct tc_aggregator {
    struct tc_replay_plan plan; /* as for tc_shard_create_replay */
    void *context;
    /* Adds the calls to their nodes. A trie may be dropped afterwards, and its calls come again. */
    enum tc_status (*take_ends)(void *context, struct tc_yielder from, struct tc_step *ends,
                                size_t count, struct tc_error *err);
    /* Gets each call once, in some trie. */
    enum tc_status (*take_trie)(void *context, struct tc_yielder from, struct tc_trie *trie,
                                struct tc_error *err);
    /* For a track that has sums (event/sums.h), and so nothing to replay. */
    enum tc_status (*take_sums)(void *context, struct tc_yielder from, struct tc_error *err);
};

enum tc_status tc_query_aggregate(struct tc_query *query, const struct tc_aggregator *aggregator,
                                  struct tc_error *err);

#endif

#include "profile/aggregate.h"

#include "event/reader.h"
#include "event/sums.h"
#include "trie/trie.h"

enum { HOLDER_COUNT = 1 << 13 };

/* For TC_POOLS_PAYLOADS: the node that takes a function's payloads. */
struct tc_holder {
    struct tc_node *node;
    uint32_t function, era;
};

/* Some filters show a function on one stack and not on another. */
static bool pools_payloads(const struct tc_profile *profile) {
    const struct tc_filter *filter = &profile->options.filter;
    return (profile->backend->traits & TC_POOLS_PAYLOADS) != 0 && filter->focus.count == 0 &&
           filter->max_depth == 0;
}

enum tc_status tc_tally_init(struct tc_tally *tally, struct tc_profile *profile,
                             struct tc_pool *pool, struct tc_error *err) {
    *tally = (struct tc_tally){profile, pool, .era = 1};
    if (!pools_payloads(profile))
        return TC_OK;
    tally->holders = tc_allocate_table(HOLDER_COUNT, sizeof *tally->holders);
    return tally->holders == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
}

void tc_tally_deinit(struct tc_tally *tally) {
    free(tally->holders);
    tc_spelled_id_deinit(&tally->spelled);
}

bool tc_tally_needs_steps(const struct tc_profile *profile) {
    const struct tc_options *options = &profile->options;
    if (tc_filter_has_window(&options->filter))
        return true;
    if ((profile->backend->traits & TC_PAYLOADS_FOR_GRANULARITY) != 0)
        return options->granularity_ns > 0 || options->max_bytes > 0;
    return profile->backend->payload != NULL;
}

static struct tc_node *holder_of(const struct tc_tally *self, struct tc_node *node) {
    struct tc_holder *holder = &self->holders[node->function % HOLDER_COUNT];
    if (TC_UNLIKELY(holder->function != node->function || holder->era != self->era))
        *holder = (struct tc_holder){node, node->function, self->era};
    return holder->node;
}

enum tc_status tc_tally_steps(struct tc_tally *self, const struct tc_part *part,
                              struct tc_steps *steps, struct tc_error *err) {
    const struct tc_payload_ops *payload = self->profile->backend->payload;
    struct tc_step *ends = steps->list.items;
    const size_t count = tc_clip_steps(tc_profile_window(self->profile, part->thread->log),
                                       steps->list.items, steps->list.count);
    for (size_t i = 0; i < count; i++) {
        struct tc_node *node = ends[i].node;
        tc_node_tally(node, ends[i].duration_ns);
        if (TC_UNLIKELY(ends[i].partial))
            node->partial_calls++;
        if (self->holders != NULL)
            ends[i].node = holder_of(self, node);
    }
    tc_steps_clear(steps);
    return payload != NULL ? payload->add(ends, count, err) : TC_OK;
}

static bool is_outside_window(const struct tc_profile *profile, const struct tc_node *node) {
    return node->calls == 0 && tc_filter_has_window(&profile->options.filter);
}

/* This and the next two are called with the lock held. Here the other workers have it meanwhile. */
static enum tc_status add_function(struct tc_tally *self, struct tc_qualified_id id,
                                   struct tc_error *err) {
    struct tc_functions *functions = &self->profile->functions;
    tc_pool_unlock(self->pool);
    const enum tc_status status = tc_functions_spell(functions, id, &self->spelled, err);
    tc_pool_lock(self->pool);
    return status == TC_OK ? tc_functions_add(functions, &self->spelled, err) : status;
}

/* Workers that come here together share the names between them. */
static enum tc_status add_unclaimed_functions(struct tc_tally *self, uint32_t space,
                                              const struct tc_trie *trie, struct tc_error *err) {
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        walk.leaving |= is_outside_window(self->profile, walk.node);
        if (walk.leaving)
            continue;
        const struct tc_qualified_id id = {space, walk.node->function};
        bool is_first;
        TC_TRY(tc_functions_claim(&self->profile->functions, id, &is_first, err));
        if (is_first)
            TC_TRY(add_function(self, id, err));
    }
    return TC_OK;
}

struct placing {
    struct tc_tally *tally;
    uint32_t space;
    uint64_t calls; /* of those shown */
};

static enum tc_status place_by_function(void *context, struct tc_trie *into, struct tc_node *parent,
                                        const struct tc_node *from, struct tc_node **place,
                                        struct tc_error *err) {
    struct placing *placing = context;
    struct tc_profile *profile = placing->tally->profile;
    *place = NULL;
    if (is_outside_window(profile, from))
        return TC_OK;
    const struct tc_qualified_id id = {placing->space, from->function};
    uint32_t function;
    while (!tc_functions_find(&profile->functions, id, &function)) /* its claimant is not done */
        TC_TRY(add_function(placing->tally, id, err));
    *place = parent;
    if (!tc_call_filter_shows(&profile->filter, parent, tc_profile_function(profile, function)))
        return TC_OK;
    placing->calls += from->calls;
    return tc_trie_child(into, parent, function, place, err);
}

enum tc_status tc_tally_merge(struct tc_tally *self, const struct tc_part *part,
                              const struct tc_trie *trie, struct tc_error *err) {
    struct tc_profile *profile = self->profile;
    struct tc_thread_report *report = tc_report_of(profile, part->thread);
    uint64_t ns = 0;
    for (const struct tc_node *root = trie->root->first_child; root != NULL;
         root = root->next_sibling)
        ns += root->total_ns;
    struct placing placing = {self, tc_id_space_of(profile->trace, part->thread->log), 0};
    struct tc_trie *into = profile->stacks.items[report->stacks].trie;
    tc_pool_lock(self->pool);
    profile->total_ns += ns;
    enum tc_status status =
        profile->total_ns > TC_MAX_TIME_NS
            ? TC_FAIL(err, TC_LIMIT, "the threads' times come to more than 292 years")
            : add_unclaimed_functions(self, placing.space, trie, err);
    if (status == TC_OK)
        status = tc_trie_merge_placed(into, into->root, trie, place_by_function, &placing, err);
    tc_pool_unlock(self->pool);
    report->calls += placing.calls;
    return status;
}

enum tc_status tc_tally_aggregate(struct tc_tally *self, const struct tc_part *part,
                                  struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    const struct tc_log *log = part->thread->log;
    const struct tc_clock clock = tc_profile_clock(profile, log);
    const bool as_counts = log->reader->lacks_counts && profile->options.weight == TC_WEIGHT_COUNT;
    struct tc_trie *trie;
    TC_TRY(tc_trie_create(profile->backend->payload, &trie, err));
    enum tc_status status = tc_sums_load(log, part->thread->events, &clock, as_counts, trie, err);
    if (status == TC_OK)
        status = tc_tally_merge(self, part, trie, err);
    tc_trie_destroy(trie);
    return status;
}

#include "replay/tally.h"

#include "read/aggregate.h"
#include "read/reader.h"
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

struct placing {
    struct tc_profile *profile;
    uint32_t scope;
    uint64_t calls; /* of those shown */
};

static enum tc_status place_by_function(void *context, struct tc_trie *into, struct tc_node *parent,
                                        const struct tc_node *from, struct tc_node **place,
                                        struct tc_error *err) {
    struct placing *placing = context;
    struct tc_profile *profile = placing->profile;
    *place = NULL;
    if (from->calls == 0 && tc_filter_has_window(&profile->options.filter))
        return TC_OK;
    const struct tc_scoped_id id = {placing->scope, from->function};
    uint32_t function;
    TC_TRY(tc_functions_resolve(&profile->functions, id, &function, err));
    *place = parent;
    if (!tc_sieve_shows(&profile->sieve, parent, tc_profile_function(profile, function)))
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
    struct placing placing = {profile, tc_scope_of(profile->trace, part->thread->log), 0};
    struct tc_trie *into = profile->stacks.items[report->stacks].trie;
    tc_pool_lock(self->pool);
    profile->total_ns += ns;
    const enum tc_status status =
        profile->total_ns > TC_MAX_TIME_NS
            ? TC_FAIL(err, TC_LIMIT, "the threads' times come to more than 292 years")
            : tc_trie_merge_placed(into, into->root, trie, place_by_function, &placing, err);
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
    enum tc_status status =
        tc_aggregate_load(log, part->thread->events, &clock, as_counts, trie, err);
    if (status == TC_OK)
        status = tc_tally_merge(self, part, trie, err);
    tc_trie_destroy(trie);
    return status;
}

#include "profile/aggregate.h"

#include "event/reader.h"
#include "event/sums.h"
#include "trace/pass.h"
#include "trie/trie.h"

enum { HOLDER_COUNT = 1 << 13 };

/* Where payloads are pooled: the node that takes a function's, in one trie. */
struct holder {
    struct tc_node *node;
    uint32_t function, trie;
};

struct aggregation {
    struct tc_profile *profile;
    pthread_mutex_t mutex; /* guards the profile, and the next */
    uint64_t total_ns;     /* of all threads: bounds every sum of times that a backend can make */
    struct {
        struct holder *holders; /* made on first use */
        struct tc_spelled_id spelled;
    } workers[TC_MAX_PASS_WORKERS];
};

static struct tc_node *holder_of(struct holder *holders, uint32_t trie, struct tc_node *node) {
    struct holder *holder = &holders[node->function % HOLDER_COUNT];
    if (TC_UNLIKELY(holder->function != node->function || holder->trie != trie))
        *holder = (struct holder){node, node->function, trie};
    return holder->node;
}

static enum tc_status take_ends(void *context, struct tc_yielder from, struct tc_step *ends,
                                size_t count, struct tc_error *err) {
    struct aggregation *self = context;
    const struct tc_payload_ops *payload = self->profile->backend->payload;
    struct holder *holders = self->workers[from.worker].holders;
    if (holders == NULL && tc_profile_pools_payloads(self->profile)) {
        holders = self->workers[from.worker].holders =
            tc_allocate_table(HOLDER_COUNT, sizeof *holders);
        if (holders == NULL)
            return TC_FAIL_NOMEM(err);
    }
    count = tc_clip_steps(tc_query_window(&self->profile->query, from.track), ends, count);
    for (size_t i = 0; i < count; i++) {
        struct tc_node *node = ends[i].node;
        tc_node_tally(node, ends[i].duration_ns);
        if (TC_UNLIKELY(ends[i].partial))
            node->partial_calls++;
        if (holders != NULL)
            ends[i].node = holder_of(holders, from.trie, node);
    }
    return payload != NULL && payload->add != NULL ? payload->add(ends, count, err) : TC_OK;
}

/* One trie on its way into the profile. Its functions are called with the mutex held. */
struct merging {
    struct aggregation *aggregation;
    struct tc_spelled_id *spelled;
    uint32_t space;
    uint64_t *calls;
    bool is_settled; /* its payloads would be wrong if a call were left out */
};

/* Lets the other workers have the mutex while it demangles. */
static enum tc_status add_function(const struct merging *self, struct tc_qualified_id id,
                                   struct tc_error *err) {
    struct tc_functions *functions = &self->aggregation->profile->functions;
    pthread_mutex_unlock(&self->aggregation->mutex);
    const enum tc_status status = tc_functions_spell(functions, id, self->spelled, err);
    pthread_mutex_lock(&self->aggregation->mutex);
    return status == TC_OK ? tc_functions_add(functions, self->spelled, err) : status;
}

/* Workers that come here together share the names between them. */
static enum tc_status add_unclaimed_functions(const struct merging *self,
                                              const struct tc_trie *trie, struct tc_error *err) {
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        const struct tc_qualified_id id = {self->space, walk.node->function};
        bool is_first = false;
        if (!walk.leaving)
            TC_TRY(tc_functions_claim(&self->aggregation->profile->functions, id, &is_first, err));
        if (is_first)
            TC_TRY(add_function(self, id, err));
    }
    return TC_OK;
}

static enum tc_status place_by_function(void *context, struct tc_trie *into, struct tc_node *parent,
                                        const struct tc_node *from, struct tc_node **place,
                                        struct tc_error *err) {
    const struct merging *self = context;
    const struct tc_profile *profile = self->aggregation->profile;
    const struct tc_qualified_id id = {self->space, from->function};
    uint32_t function;
    while (!tc_functions_find(&profile->functions, id, &function)) /* its claimant is not done */
        TC_TRY(add_function(self, id, err));
    *place = parent;
    if (!tc_call_filter_shows(&profile->filter, parent, tc_profile_function(profile, function)))
        return self->is_settled
                   ? TC_FAIL(
                         err, TC_INVALID,
                         "the payload of %s has seen calls that this filter leaves out; give the "
                         "filter to the parts of the merge",
                         profile->backend->name)
                   : TC_OK;
    *self->calls += from->calls;
    return tc_trie_child(into, parent, function, place, err);
}

static struct tc_trie *stacks_of(const struct tc_profile *profile, size_t track) {
    return profile->stacks.items[profile->tracks[track].stacks].trie;
}

/* Names the trie's functions, and adds to `into` what the filter shows. */
static enum tc_status add_shown(struct aggregation *self, struct tc_yielder from,
                                const struct tc_trie *trie, bool is_settled, struct tc_trie *into,
                                struct tc_error *err) {
    struct tc_profile *profile = self->profile;
    struct merging merging = {self, &self->workers[from.worker].spelled,
                              profile->query.tracks.items[from.track]->track->log->id_space,
                              &profile->tracks[from.track].summary.calls, is_settled};
    pthread_mutex_lock(&self->mutex);
    for (const struct tc_node *root = trie->root->first_child; root != NULL;
         root = root->next_sibling)
        self->total_ns += root->total_ns;
    enum tc_status status =
        self->total_ns > TC_MAX_TIME_NS
            ? TC_FAIL(err, TC_LIMIT, "the threads' times come to more than 292 years")
            : add_unclaimed_functions(&merging, trie, err);
    if (status == TC_OK)
        status = tc_trie_merge_placed(into, into->root, trie, place_by_function, &merging, err);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

static enum tc_status take_trie(void *context, struct tc_yielder from, struct tc_trie *trie,
                                struct tc_error *err) {
    struct aggregation *self = context;
    if (tc_filter_has_window(&self->profile->options.filter))
        tc_trie_prune(trie);
    return add_shown(self, from, trie, false, stacks_of(self->profile, from.track), err);
}

static enum tc_status load_sums(const struct tc_profile *profile,
                                const struct tc_resolved_track *resolved, struct tc_trie *trie,
                                struct tc_error *err) {
    const struct tc_track *track = resolved->track;
    const struct tc_clock clock = tc_track_clock(resolved);
    const bool as_counts =
        track->log->reader->lacks_counts && profile->options.weight == TC_WEIGHT_COUNT;
    return tc_sums_load(track->log, track->events, &clock, as_counts, trie, err);
}

/* The sums are filtered into a trie of their own first, so that `add_sums` sees the self times that
 * the profile will have, and no other input's calls. */
static enum tc_status add_with_new_payloads(struct aggregation *self, struct tc_yielder from,
                                            const struct tc_trie *sums, struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    const struct tc_payload_ops *payload = profile->backend->payload;
    if (payload->add_sums == NULL)
        return TC_FAIL(err, TC_MALFORMED,
                       "this input (%s) holds sums per stack, and %s needs single calls",
                       profile->query.tracks.items[from.track]->track->log->reader->name,
                       profile->backend->name);
    struct tc_trie *shown;
    TC_TRY(tc_trie_create(payload, &shown, err));
    enum tc_status status = add_shown(self, from, sums, false, shown, err);
    for (struct tc_walk walk = tc_walk_start(shown); status == TC_OK && tc_walk_next(&walk);)
        if (walk.leaving)
            status = payload->add_sums(profile->options.payload_context,
                                       (struct tc_node *)walk.node, err);
    pthread_mutex_lock(&self->mutex);
    if (status == TC_OK)
        status = tc_trie_merge(stacks_of(profile, from.track), shown, err);
    pthread_mutex_unlock(&self->mutex);
    tc_trie_destroy(shown);
    return status;
}

/* Only `add` gets calls before the filters, so only its payloads can be filtered afterwards. */
static bool sees_filters(const struct tc_payload_ops *payload) {
    return payload != NULL && (payload->add == NULL || payload->add_call != NULL);
}

static enum tc_status take_sums(void *context, struct tc_yielder from, struct tc_error *err) {
    struct aggregation *self = context;
    const struct tc_profile *profile = self->profile;
    const struct tc_resolved_track *resolved = profile->query.tracks.items[from.track];
    const struct tc_payload_ops *payload = profile->backend->payload;
    const struct tc_trie *part = resolved->track->events->sums;
    const bool lacks_payloads = payload != NULL && (part == NULL || part->payload != payload);
    struct tc_trie *trie;
    TC_TRY(tc_trie_create(lacks_payloads ? NULL : payload, &trie, err));
    enum tc_status status = load_sums(profile, resolved, trie, err);
    if (status == TC_OK)
        status = lacks_payloads ? add_with_new_payloads(self, from, trie, err)
                                : add_shown(self, from, trie, sees_filters(payload),
                                            stacks_of(profile, from.track), err);
    tc_trie_destroy(trie);
    return status;
}

/* Whether the profile needs more of each call than its duration. */
static bool needs_ends(const struct tc_profile *profile) {
    const struct tc_options *options = &profile->options;
    if (tc_filter_has_window(&options->filter))
        return true;
    if (tc_profile_has_trait(profile, TC_PAYLOADS_FOR_GRANULARITY))
        return options->granularity_ns > 0 || options->max_bytes > 0;
    return profile->backend->payload != NULL && profile->backend->payload->add != NULL;
}

enum tc_status tc_profile_aggregate(struct tc_profile *profile, struct tc_error *err) {
    struct aggregation self = {profile, .mutex = PTHREAD_MUTEX_INITIALIZER};
    const struct tc_aggregator aggregator = {
        .plan = {.yield = needs_ends(profile) ? TC_YIELD_ENDS : TC_YIELD_TALLIES,
                 .payload = profile->backend->payload,
                 .details = profile->functions.details},
        .context = &self,
        .take_ends = take_ends,
        .take_trie = take_trie,
        .take_sums = take_sums};
    const enum tc_status status = tc_query_aggregate(&profile->query, &aggregator, err);
    for (size_t i = 0; i < TC_MAX_PASS_WORKERS; i++) {
        free(self.workers[i].holders);
        tc_spelled_id_deinit(&self.workers[i].spelled);
    }
    return status;
}

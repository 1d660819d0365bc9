#include "unwind/landings.h"

#include <math.h>

enum {
    ROUNDS = 8,
    PRIOR_DIVISOR = 5, /* the prior's cost over this is added, to break ties */
    UNSAMPLED_SITE = 25,
};

static const float prior_throws = 2; /* the prior weighs as much as this many sampled throws */
static const float most_landing_rate = 0.9F;

/* The payload of a site's node, whose `calls` count its throws, or of a callee's node under it. */
struct estimate {
    float prior, share, rate;
    uint32_t cost;        /* of the callee; for a site, of passing it */
    uint32_t rarity_cost; /* for a site: on top of the prior, for a callee that never followed */
};

static const struct tc_payload_ops estimate_ops = {.size = sizeof(struct estimate)};

static struct estimate *estimate_of(const struct tc_node *node) {
    return tc_node_payload(node);
}

static uint32_t cost_of(float likelihood) {
    return (uint32_t)lroundf(-10 * logf(fminf(likelihood, 1)));
}

enum tc_status tc_landings_init(struct tc_landings *landings, struct tc_error *err) {
    return tc_trie_create(&estimate_ops, &landings->sites, err);
}

void tc_landings_deinit(struct tc_landings *landings) {
    tc_trie_destroy(landings->sites);
    free(landings->suspects.items);
}

enum tc_status tc_landings_add_site(struct tc_landings *landings, uint32_t site,
                                    struct tc_error *err) {
    struct tc_node *node;
    TC_TRY(tc_trie_child(landings->sites, landings->sites->root, site, &node, err));
    node->calls++;
    return TC_OK;
}

enum tc_status tc_landings_add_suspect(struct tc_landings *landings, uint32_t site, uint32_t callee,
                                       uint32_t prior_cost, bool is_last, struct tc_error *err) {
    struct tc_node *node;
    TC_TRY(tc_trie_child(landings->sites, landings->sites->root, site, &node, err));
    TC_TRY(tc_trie_child(landings->sites, node, callee, &node, err));
    struct estimate *estimate = estimate_of(node);
    if (node->calls++ == 0)
        estimate->prior = estimate->rate = expf((float)prior_cost / -10);
    return TC_PUSH(&landings->suspects, ((struct tc_suspect){node, is_last}), err);
}

/* The expectation step: shares each pause among its suspects, in proportion to their rates. */
static void expect(const struct tc_landings *landings) {
    const struct tc_suspect *suspects = landings->suspects.items;
    float sum = 0;
    for (size_t i = 0, first = 0; i < landings->suspects.count; i++) {
        sum += estimate_of(suspects[i].landing)->rate;
        if (!suspects[i].is_last)
            continue;
        for (; first <= i; first++)
            estimate_of(suspects[first].landing)->share += 1 / sum;
        sum = 0;
    }
}

static void maximize(const struct tc_node *site, bool is_final) {
    const float throws = (float)site->calls + prior_throws;
    float landing_rate = 0;
    for (const struct tc_node *node = site->first_child; node != NULL; node = node->next_sibling) {
        struct estimate *callee = estimate_of(node);
        callee->rate = (callee->share * callee->rate + prior_throws * callee->prior) / throws;
        callee->share = 0;
        landing_rate += callee->rate;
        if (is_final)
            callee->cost = cost_of(callee->rate);
    }
    if (is_final) {
        estimate_of(site)->cost = cost_of(1 - fminf(landing_rate, most_landing_rate));
        estimate_of(site)->rarity_cost = cost_of(prior_throws / throws);
    }
}

void tc_landings_learn(struct tc_landings *landings) {
    for (int round = 1; round <= ROUNDS; round++) {
        expect(landings);
        for (const struct tc_node *site = landings->sites->root->first_child; site != NULL;
             site = site->next_sibling)
            maximize(site, round == ROUNDS);
    }
    landings->has_learned = true;
}

struct tc_landing_costs tc_landings_costs(const struct tc_landings *landings, uint32_t site,
                                          uint32_t callee, uint32_t prior_cost) {
    if (!landings->has_learned)
        return (struct tc_landing_costs){prior_cost, 0};
    const struct tc_node *known = tc_trie_find(landings->sites, landings->sites->root, site);
    if (known == NULL)
        return (struct tc_landing_costs){prior_cost + UNSAMPLED_SITE, 0};
    const struct tc_node *landing = tc_trie_find(landings->sites, known, callee);
    return (struct tc_landing_costs){landing != NULL
                                         ? estimate_of(landing)->cost + prior_cost / PRIOR_DIVISOR
                                         : prior_cost + estimate_of(known)->rarity_cost,
                                     estimate_of(known)->cost};
}

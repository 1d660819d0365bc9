/* Where the C++ unwinder lands, and what is called there first.
 *
 * A frame's cleanup or handler depends only on the call that the exception came out of, its site.
 * So the callee that follows a pause belongs to the site that is on the stack whenever that callee
 * follows, and seldom otherwise. We take samples of throws, and find the rate at which each site
 * yields each callee by expectation-maximization.
 */
#ifndef TC_UNWIND_LANDINGS_H
#define TC_UNWIND_LANDINGS_H

#include "base/vector.h"
#include "trie/trie.h"

struct tc_suspect {
    struct tc_node *landing;
    bool is_last; /* among the suspects of one pause */
};

/* All zero is empty. */
struct tc_landings {
    struct tc_trie *sites; /* a site's hash, then a callee */
    TC_VECTOR(struct tc_suspect) suspects;
    bool has_learned; /* until then, costs are the prior ones */
};

enum tc_status tc_landings_init(struct tc_landings *landings, struct tc_error *err);
void tc_landings_deinit(struct tc_landings *landings);

/* Sampling a throw adds each site on its stack and then, for each pause that follows, each of them
 * as a suspect: one that may have called `callee`. `prior_cost` says how unlikely that is. */
enum tc_status tc_landings_add_site(struct tc_landings *landings, uint32_t site,
                                    struct tc_error *err);
enum tc_status tc_landings_add_suspect(struct tc_landings *landings, uint32_t site, uint32_t callee,
                                       uint32_t prior_cost, bool is_last, struct tc_error *err);

void tc_landings_learn(struct tc_landings *landings);

struct tc_landing_costs {
    uint32_t landing, passing;
};

/* The costs of the unwinder landing at the site and calling `callee`, and of passing through. */
struct tc_landing_costs tc_landings_costs(const struct tc_landings *landings, uint32_t site,
                                          uint32_t callee, uint32_t prior_cost);

#endif

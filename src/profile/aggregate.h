/* How a worker of the survey adds calls to a trie of its own, keyed by logged ids, and that trie to
 * the profile, where nodes are keyed by function. So names are looked up per node, not per event.
 */
#ifndef TC_PROFILE_AGGREGATE_H
#define TC_PROFILE_AGGREGATE_H

#include "base/pool.h"
#include "profile/profile.h"
#include "replay/replay.h"

struct tc_tally {
    struct tc_profile *profile;
    struct tc_pool *pool;      /* whose lock guards the profile */
    struct tc_holder *holders; /* or NULL */
    uint32_t era;              /* holders of another are void */
    struct tc_spelled_id spelled;
};

/* Deinit even on failure. */
enum tc_status tc_tally_init(struct tc_tally *tally, struct tc_profile *profile,
                             struct tc_pool *pool, struct tc_error *err);
void tc_tally_deinit(struct tc_tally *tally);

/* Whether the profile needs more of each call than a replay that `tallies` gives. */
bool tc_tally_needs_steps(const struct tc_profile *profile);

/* Must come before steps of another trie than the last. */
static inline void tc_tally_change_trie(struct tc_tally *tally) {
    tally->era++;
}

/* Empties the steps into the nodes that they name. */
enum tc_status tc_tally_steps(struct tc_tally *self, const struct tc_part *part,
                              struct tc_steps *steps, struct tc_error *err);
enum tc_status tc_tally_merge(struct tc_tally *self, const struct tc_part *part,
                              const struct tc_trie *trie, struct tc_error *err);
/* Loads and merges a part of an input of sums. */
enum tc_status tc_tally_aggregate(struct tc_tally *self, const struct tc_part *part,
                                  struct tc_error *err);

#endif

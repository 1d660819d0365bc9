/* A profile's side of the aggregate pass. A worker adds calls to a trie of its own, keyed by logged
 * ids, and then that trie to the profile's, keyed by function. So names are looked up and filters
 * applied once a node, not once an event. */
#ifndef TC_PROFILE_AGGREGATE_H
#define TC_PROFILE_AGGREGATE_H

#include "profile/profile.h"

/* Fills the profile's stacks and functions. */
enum tc_status tc_profile_aggregate(struct tc_profile *profile, struct tc_error *err);

#endif

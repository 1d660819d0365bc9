/* Follows one thread's ring: turns its notes into balanced events, and packs them. */
#ifndef TC_RECORD_FOLLOWER_H
#define TC_RECORD_FOLLOWER_H

#include "record/catalog.h"
#include "record/shared.h"

struct tc_follower;

/* NULL when memory runs out. */
struct tc_follower *tc_follower_create(struct tc_ring *ring, const struct tc_note *notes,
                                       struct tc_catalog *catalog);
void tc_follower_destroy(struct tc_follower *follower);

/* Takes what there is, but at most one lap, and adds the number of notes to `taken`. With `last`,
 * it does not wait for unfinished notes. */
enum tc_status tc_follower_drain(struct tc_follower *follower, bool last, uint64_t *taken,
                                 struct tc_error *err);

#endif

/* Keys for the nodes of calls that are told apart by their detail. A recording's ids are small, so
 * keys take the upper half of the range. Any thread may ask. */
#ifndef TC_REPLAY_DETAILS_H
#define TC_REPLAY_DETAILS_H

#include "base/common.h"

struct tc_details;

enum tc_status tc_details_create(struct tc_details **details, struct tc_error *err);
void tc_details_destroy(struct tc_details *details);

/* The same for the same function and detail. */
enum tc_status tc_details_key(struct tc_details *details, uint32_t function, const char *detail,
                              uint32_t *key, struct tc_error *err);
/* Turns a key into its function, and sets `detail`. Leaves both alone for any other id. */
void tc_details_resolve(struct tc_details *details, uint32_t *id, const char **detail);

#endif

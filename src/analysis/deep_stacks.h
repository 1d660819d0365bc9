/* A format that spells out each stack grows with the square of their depth, so a small log of a
 * runaway recursion could fill a disk. Its backend measures all its tries before it writes. */
#ifndef TC_ANALYSIS_DEEP_STACKS_H
#define TC_ANALYSIS_DEEP_STACKS_H

#include "base/common.h"

#include <trieconv/trie.h>

/* All zero is empty. */
struct tc_deep_stacks {
    uint64_t path_bytes;
    uint64_t bytes; /* stops growing once it is past the limit */
    uint32_t deepest;
};

/* Takes each step of a walk. The node's own frame takes `frame_bytes`. */
void tc_deep_stacks_add(struct tc_deep_stacks *self, const struct tc_walk *walk, size_t frame_bytes,
                        bool is_written);
enum tc_status tc_deep_stacks_check(const struct tc_deep_stacks *self, struct tc_error *err);

#endif

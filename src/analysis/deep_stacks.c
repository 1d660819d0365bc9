#include "analysis/deep_stacks.h"

#include "base/bounds.h"
#include "base/digits.h"

void tc_deep_stacks_add(struct tc_deep_stacks *self, const struct tc_walk *walk, size_t frame_bytes,
                        bool is_written) {
    if (walk->leaving) {
        self->path_bytes -= frame_bytes;
        return;
    }
    self->path_bytes += frame_bytes;
    self->deepest = (uint32_t)tc_max(self->deepest, walk->node->depth);
    if (is_written && walk->node->depth > TC_DEEP_STACK && self->bytes <= TC_MAX_DEEP_STACKS_BYTES)
        self->bytes += self->path_bytes;
}

enum tc_status tc_deep_stacks_check(const struct tc_deep_stacks *self, struct tc_error *err) {
    if (self->bytes <= TC_MAX_DEEP_STACKS_BYTES)
        return TC_OK;
    return TC_FAIL(err, TC_LIMIT,
                   "calls nest %s deep, and this format would take over %d GiB to spell out their "
                   "stacks; --max-depth %d cuts them off",
                   tc_count_text(self->deepest).text, (int)(TC_MAX_DEEP_STACKS_BYTES >> 30),
                   TC_DEEP_STACK);
}

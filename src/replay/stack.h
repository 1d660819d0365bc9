/* One thread's open calls.
 *
 * Pushing and popping are a pointer's move. The question "is this function open at all?" must not
 * cost a search either, or a deep stack and many stray exits take quadratic time; so frames are
 * counted by function, but only once that question has had to look past them.
 *
 * A frame that waits has had its exit, so none of these questions sees it.
 */
#ifndef TC_REPLAY_STACK_H
#define TC_REPLAY_STACK_H

#include "base/table.h"
#include "base/vector.h"
#include "program/jump_kind.h"

#include <trieconv/trie.h>

struct tc_frame {
    struct tc_node *node;
    uint32_t function;
    uint32_t mark; /* the index of its ending in the history, or in a timeline of its begin step */
    union {
        uint64_t start_ns;
        uint64_t item; /* in an unwinder's skeleton, its entry's number */
    };
    uint32_t hash;       /* the node's, at hand without a wait for the node */
    uint32_t entry : 24; /* 1 + its index in the batch, if that has arguments or a detail; or 0 */
    uint32_t wait : 8;   /* the enum tc_jump with which it began to wait for its callee, or 0 */
};

/* All zero is ready for tc_stack_reset. */
struct tc_stack {
    TC_VECTOR(struct tc_frame) frames; /* the first stands for the root */
    size_t base;    /* frames below this one are not calls that were seen to begin */
    size_t counted; /* those from `base` to here are in `open_counts` */
    struct tc_table open_counts;
};

void tc_stack_deinit(struct tc_stack *stack);
enum tc_status tc_stack_reset(struct tc_stack *stack, struct tc_node *root, struct tc_error *err);

static inline struct tc_frame *tc_stack_top(const struct tc_stack *stack) {
    return &stack->frames.items[stack->frames.count - 1];
}

/* Whether a frame from `base` up is of `function`. Takes amortized constant time if the caller then
 * pops down to that frame. */
enum tc_status tc_stack_holds(struct tc_stack *stack, uint32_t function, bool *holds,
                              struct tc_error *err);
enum tc_status tc_stack_count_all(struct tc_stack *stack, struct tc_error *err);
/* The two signs of a throw. The first: whether an exit of `function`, which is open,
 * skips frames that may have been left earlier. It does not if it comes straight after the entry of
 * a function that is not among the others, as when an interpreter raises an error. */
bool tc_stack_skips_in_doubt(const struct tc_stack *stack, uint32_t function, bool just_entered);
/* The second: whether a function is open twice, as a loop of throws leaves it. */
enum tc_status tc_stack_has_repeat(const struct tc_stack *stack, bool *has_repeat,
                                   struct tc_error *err);

/* Whether an exit of `function` can end the frame. */
static inline bool tc_frame_matches(const struct tc_frame *frame, uint32_t function) {
    return frame->function == function && !frame->wait;
}

/* Makes the innermost frame wait. From `counted` up, setting its field will do. */
void tc_stack_wait(struct tc_stack *stack, enum tc_jump jump);
/* Frames from `counted` up may be popped by lowering the count instead. */
void tc_stack_pop(struct tc_stack *stack);

#endif

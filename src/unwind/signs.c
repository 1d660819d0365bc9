#include "unwind/signs.h"

#include "trie/trie.h"

enum { DOUBTFUL_DEPTH = 256, DOUBTFUL_DEPTH_BY_NODES = 1 << 24 };

/* Skipped frames can make the stack and the trie grow without end. A gap is no sign of them, but
 * the trie before it would be yielded, and could not be taken back if a sign came later. */
bool tc_looks_doubtful(const struct tc_replay *replay, const struct tc_batch *batch) {
    return replay->has_doubt || batch->gap ||
           (replay->stack.frames.count > DOUBTFUL_DEPTH &&
            replay->stack.frames.count * replay->trie->node_count > DOUBTFUL_DEPTH_BY_NODES);
}

/* What a single throw leaves: inside a frame that can resume, one with a callee that its code does
 * not call. */
static enum tc_status find_foreign_callee(const struct tc_stack *stack, struct tc_call_facts *facts,
                                          bool *is_found, struct tc_error *err) {
    bool can_resume = false;
    bool may_call = true;
    for (const struct tc_frame *frame = stack->frames.items + 2;
         frame <= tc_stack_top(stack) && may_call; frame++) {
        const struct tc_flow_graph *outer;
        TC_TRY(tc_call_facts_graph(facts, frame[-1].function, &outer, err));
        can_resume |= outer != NULL && (outer->has_catch || outer->calls_setjmp);
        for (const struct tc_node *callee = frame->node->first_child;
             callee != NULL && can_resume && may_call; callee = callee->next_sibling)
            TC_TRY(
                tc_call_facts_may_call(facts, frame->function, callee->function, &may_call, err));
    }
    *is_found = !may_call;
    return TC_OK;
}

enum tc_status tc_ends_in_doubt(const struct tc_replay *replay, struct tc_call_facts *facts,
                                bool *in_doubt, struct tc_error *err) {
    *in_doubt = replay->stack.frames.count > 1 && replay->repairs.counts[TC_REPAIR_STRAY_EXIT] > 0;
    if (!*in_doubt)
        TC_TRY(tc_stack_has_repeat(&replay->stack, in_doubt, err));
    if (*in_doubt || facts == NULL || replay->stack.frames.count <= 2)
        return TC_OK;
    pthread_mutex_lock(&facts->lock);
    const enum tc_status status = find_foreign_callee(&replay->stack, facts, in_doubt, err);
    pthread_mutex_unlock(&facts->lock);
    return status;
}

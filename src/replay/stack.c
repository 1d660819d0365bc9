#include "replay/stack.h"

void tc_stack_deinit(struct tc_stack *stack) {
    free(stack->frames.items);
    tc_table_deinit(&stack->open_counts);
}

enum tc_status tc_stack_reset(struct tc_stack *stack, struct tc_node *root, struct tc_error *err) {
    tc_table_deinit(&stack->open_counts);
    stack->frames.count = 0;
    stack->base = stack->counted = 1;
    return TC_PUSH(&stack->frames, ((struct tc_frame){.node = root}), err);
}

enum tc_status tc_stack_holds(struct tc_stack *stack, uint32_t function, bool *holds,
                              struct tc_error *err) {
    *holds = true;
    for (size_t i = stack->frames.count; i-- > stack->counted;)
        if (tc_frame_matches(&stack->frames.items[i], function))
            return TC_OK;
    const struct tc_entry *count = tc_table_find(&stack->open_counts, &function, sizeof function);
    *holds = count != NULL && count->value > 0;
    return *holds ? TC_OK : tc_stack_count_all(stack, err);
}

enum tc_status tc_stack_count_all(struct tc_stack *stack, struct tc_error *err) {
    for (; stack->counted < stack->frames.count; stack->counted++) {
        struct tc_entry *count;
        const uint32_t open = stack->frames.items[stack->counted].function;
        TC_TRY(tc_table_intern(&stack->open_counts, &open, sizeof open, 0, &count, err));
        count->value += !stack->frames.items[stack->counted].wait;
    }
    return TC_OK;
}

bool tc_stack_skips_in_doubt(const struct tc_stack *stack, uint32_t function, bool just_entered) {
    const struct tc_frame *top = tc_stack_top(stack);
    for (const struct tc_frame *frame = top; !tc_frame_matches(frame, function); frame--)
        if (!just_entered || frame == stack->frames.items ||
            (frame < top && tc_frame_matches(frame, top->function)))
            return true;
    return false;
}

enum tc_status tc_stack_has_repeat(const struct tc_stack *stack, bool *has_repeat,
                                   struct tc_error *err) {
    struct tc_table open = {0};
    enum tc_status status = TC_OK;
    *has_repeat = false;
    for (size_t i = 1; i < stack->frames.count && !*has_repeat && status == TC_OK; i++) {
        if (stack->frames.items[i].wait)
            continue;
        struct tc_entry *first;
        status = tc_table_intern(&open, &stack->frames.items[i].function, sizeof(uint32_t), i,
                                 &first, err);
        *has_repeat = status == TC_OK && first->value != i;
    }
    tc_table_deinit(&open);
    return status;
}

static void uncount_top(struct tc_stack *stack) {
    const struct tc_frame *top = tc_stack_top(stack);
    if (stack->frames.count <= stack->counted && stack->frames.count > stack->base && !top->wait)
        tc_table_find(&stack->open_counts, &top->function, sizeof top->function)->value--;
}

void tc_stack_wait(struct tc_stack *stack, enum tc_jump jump) {
    uncount_top(stack);
    tc_stack_top(stack)->wait = (uint8_t)jump;
}

void tc_stack_pop(struct tc_stack *stack) {
    uncount_top(stack);
    const size_t count = --stack->frames.count;
    stack->counted = tc_min(stack->counted, count);
    stack->base = tc_min(stack->base, count);
}

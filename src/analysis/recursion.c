/* Whether an outermost call recurses is a fact of that call and not of its stack, so these rows
 * come from the timeline and not from the trie. */
#include "analysis/rows.h"

#include <trieconv/timeline.h>

struct function_state {
    size_t open_calls;
    bool has_recursed; /* since the outermost open call began */
};

struct recursion {
    const struct tc_profile *profile;
    struct tc_rows *rows;
    struct tc_table row_numbers;              /* by stacks and function */
    TC_VECTOR(struct tc_histogram) durations; /* by row */
    struct function_state *functions;
    TC_VECTOR(uint64_t) callees_ns; /* of each open call */
};

static enum tc_status count_call(struct recursion *self, size_t stacks, const struct tc_step *end,
                                 uint64_t self_ns, bool outermost, struct tc_error *err) {
    const uint32_t function = end->node->function;
    const size_t key[] = {stacks, function};
    struct tc_entry *number;
    TC_TRY(
        tc_table_intern(&self->row_numbers, key, sizeof key, self->rows->list.count, &number, err));
    if (number->value == self->rows->list.count) {
        const struct tc_row row = {stacks, tc_profile_function(self->profile, function),
                                   .total.function = function, .has_count = true};
        TC_TRY(TC_PUSH(&self->rows->list, row, err));
        TC_TRY(TC_PUSH(&self->durations, (struct tc_histogram){0}, err));
    }
    struct tc_total *total = &self->rows->list.items[number->value].total;
    total->calls++;
    total->partial_calls += end->partial;
    total->outermost_calls += outermost;
    total->total_ns += outermost ? end->duration_ns : 0;
    total->self_ns += self_ns;
    return end->partial
               ? TC_OK
               : tc_histogram_add(&self->durations.items[number->value], end->duration_ns, 1, err);
}

static enum tc_status visit(void *context, const struct tc_chunk *chunk, struct tc_error *err) {
    struct recursion *self = context;
    for (const struct tc_step *step = chunk->steps; step < chunk->steps + chunk->step_count;
         step++) {
        if (step->kind == TC_STEP_INSTANT)
            continue;
        struct function_state *function = &self->functions[step->node->function];
        if (step->kind == TC_STEP_BEGIN) {
            function->has_recursed = function->open_calls++ > 0;
            TC_TRY(TC_PUSH(&self->callees_ns, 0, err));
            continue;
        }
        const uint64_t self_ns =
            step->duration_ns - self->callees_ns.items[--self->callees_ns.count];
        if (self->callees_ns.count > 0)
            self->callees_ns.items[self->callees_ns.count - 1] += step->duration_ns;
        function->open_calls--;
        if (function->has_recursed)
            TC_TRY(count_call(self, chunk->stacks, step, self_ns, function->open_calls == 0, err));
    }
    return TC_OK;
}

enum tc_status tc_rows_gather_recursive(const struct tc_profile *profile, struct tc_rows *rows,
                                        struct tc_error *err) {
    struct recursion self = {
        profile, rows,
        .functions = calloc(tc_profile_function_count(profile) + 1, sizeof *self.functions)};
    enum tc_status status =
        self.functions == NULL ? TC_FAIL_NOMEM(err) : tc_timeline_visit(profile, visit, &self, err);
    struct tc_bins bins = {0};
    for (size_t i = 0; i < self.durations.count; i++) {
        bins.list.count = 0;
        if (status == TC_OK)
            status = tc_bins_append(&bins, &self.durations.items[i], err);
        rows->list.items[i].percentiles = tc_bins_percentiles(&bins);
        tc_histogram_deinit(&self.durations.items[i]);
    }
    free(bins.list.items);
    tc_table_deinit(&self.row_numbers);
    free(self.durations.items);
    free(self.functions);
    free(self.callees_ns.items);
    return status;
}

#include "analysis/slowest.h"

#include <trieconv/timeline.h>

struct search {
    const struct tc_rows *rows;
    uint64_t wanted;
    struct tc_slow_calls *by_row;
    struct tc_slow_calls **by_function; /* for the thread at hand; NULL where there is no row */
    size_t first_row, end_row;          /* that thread's */
};

static int compare_calls(const void *first, const void *second) {
    const struct tc_slow_call *a = first;
    const struct tc_slow_call *b = second;
    if (a->duration_ns != b->duration_ns)
        return tc_compare(b->duration_ns, a->duration_ns);
    if (a->start_ns != b->start_ns)
        return tc_compare(a->start_ns, b->start_ns);
    return a->thread != b->thread ? tc_compare((uintptr_t)a->thread, (uintptr_t)b->thread)
                                  : tc_compare(a->node->index, b->node->index);
}

static void keep_slowest(struct tc_slow_calls *calls, uint64_t wanted) {
    TC_SORT(&calls->list, compare_calls);
    while (calls->list.count > wanted)
        free(calls->list.items[--calls->list.count].arguments);
    if (calls->list.count == wanted && wanted > 0)
        calls->least_ns = calls->list.items[wanted - 1].duration_ns;
}

/* Sorting only once there are twice too many keeps the cost of a call constant. */
static enum tc_status consider(struct search *self, struct tc_slow_calls *calls,
                               const struct tc_chunk *chunk, const struct tc_step *begin,
                               struct tc_error *err) {
    TC_TRY(TC_RESERVE(&calls->list, 1, err));
    struct tc_slow_call call = {chunk->thread,      begin->node, begin->start_ns,
                                begin->duration_ns, NULL,        begin->argument_count};
    if (call.argument_count > 0) {
        call.arguments = calloc(call.argument_count, sizeof *call.arguments);
        if (call.arguments == NULL)
            return TC_FAIL_NOMEM(err);
        memcpy(call.arguments, chunk->arguments + begin->extra,
               call.argument_count * sizeof *call.arguments);
    }
    calls->list.items[calls->list.count++] = call;
    if (calls->list.count / 2 > self->wanted)
        keep_slowest(calls, self->wanted);
    return TC_OK;
}

static void turn_to(struct search *self, size_t stacks) {
    const struct tc_row *rows = self->rows->list.items;
    if (self->first_row < self->end_row && rows[self->first_row].stacks == stacks)
        return;
    for (size_t i = self->first_row; i < self->end_row; i++)
        self->by_function[rows[i].total.function] = NULL;
    self->first_row = 0;
    for (size_t high = self->rows->list.count; self->first_row < high;) {
        const size_t middle = self->first_row + (high - self->first_row) / 2;
        if (rows[middle].stacks < stacks)
            self->first_row = middle + 1;
        else
            high = middle;
    }
    for (self->end_row = self->first_row;
         self->end_row < self->rows->list.count && rows[self->end_row].stacks == stacks;
         self->end_row++)
        self->by_function[rows[self->end_row].total.function] = &self->by_row[self->end_row];
}

static enum tc_status visit(void *context, const struct tc_chunk *chunk, struct tc_error *err) {
    struct search *self = context;
    turn_to(self, chunk->stacks);
    for (const struct tc_step *step = chunk->steps; step < chunk->steps + chunk->step_count;
         step++) {
        struct tc_slow_calls *calls =
            step->kind == TC_STEP_BEGIN ? self->by_function[step->node->function] : NULL;
        if (calls != NULL && step->duration_ns >= calls->least_ns && !step->partial)
            TC_TRY(consider(self, calls, chunk, step, err));
    }
    return TC_OK;
}

enum tc_status tc_slowest_find(const struct tc_profile *profile, const struct tc_rows *rows,
                               struct tc_slow_calls **by_row, struct tc_error *err) {
    struct search search = {
        .rows = rows,
        .wanted = tc_profile_options(profile)->slowest,
        .by_row = calloc(rows->list.count + 1, sizeof *search.by_row),
        .by_function = calloc(tc_profile_function_count(profile) + 1, sizeof *search.by_function)};
    *by_row = search.by_row;
    const enum tc_status status = search.by_row == NULL || search.by_function == NULL
                                      ? TC_FAIL_NOMEM(err)
                                      : tc_timeline_visit(profile, visit, &search, err);
    for (size_t i = 0; status == TC_OK && i < rows->list.count; i++)
        keep_slowest(&search.by_row[i], search.wanted);
    free(search.by_function);
    return status;
}

void tc_slowest_destroy(struct tc_slow_calls *by_row, size_t row_count) {
    for (size_t i = 0; by_row != NULL && i < row_count; i++) {
        keep_slowest(&by_row[i], 0);
        free(by_row[i].list.items);
    }
    free(by_row);
}

/* Whole microseconds. Start and duration are each rounded down, so the remainder is the caller's
 * self time. That can leave a call sticking out of its caller or into its next sibling; it then
 * moves earlier, which may move those before it. So a thread is held whole, and settled backwards:
 *
 *     true       a 0.9..2.8     b 1.0..2.0
 *     rounded    a 0..1         b 1..2
 *     moved      a 0..1         b 0..1
 *
 * There is always room, since rounded-down parts never add up to more than their rounded-down sum.
 */
#include "replay/profile.h"

#include <string.h>

enum { NS_PER_US = 1000 };

struct holding {
    tc_format_chunk_fn *format;
    const void *context;
    struct tc_output *out;
    TC_VECTOR(struct tc_step) steps;
    TC_VECTOR(uint64_t) arguments;
    TC_VECTOR(struct tc_instant) instants;
    TC_VECTOR(const char *) details;
    TC_VECTOR(uint32_t) functions;
    TC_VECTOR(uint64_t) open_starts;
    struct tc_arena payloads;
};

static uint64_t round_down(uint64_t ns) {
    return ns - ns % NS_PER_US;
}

static enum tc_status hold_step(struct holding *self, const struct tc_chunk *chunk,
                                struct tc_step step, struct tc_error *err) {
    const uint32_t extra = step.extra;
    step.extra =
        (uint32_t)(step.kind == TC_STEP_INSTANT ? self->instants.count : self->arguments.count);
    for (size_t i = 0; i < step.argument_count; i++)
        TC_TRY(TC_PUSH(&self->arguments, chunk->arguments[extra + i], err));
    if (tc_step_has_detail(&step)) {
        step.extra = (uint32_t)self->details.count;
        TC_TRY(TC_PUSH(&self->details, chunk->details[extra], err));
    }
    if (step.kind == TC_STEP_INSTANT) {
        struct tc_instant instant = chunk->instants[extra];
        instant.data = tc_arena_copy(&self->payloads, instant.data, instant.size);
        if (instant.data == NULL)
            return TC_FAIL_NOMEM(err);
        TC_TRY(TC_PUSH(&self->instants, instant, err));
    }
    return TC_PUSH(&self->steps, step, err);
}

static enum tc_status settle(struct holding *self, struct tc_error *err) {
    uint64_t next_ns = UINT64_MAX; /* when the step after this one happens */
    for (size_t i = self->steps.count; i-- > 0;) {
        struct tc_step *step = &self->steps.items[i];
        step->duration_ns = round_down(step->duration_ns);
        if (step->kind == TC_STEP_BEGIN && self->open_starts.count > 0)
            step->start_ns = self->open_starts.items[--self->open_starts.count];
        else
            step->start_ns = tc_min(round_down(step->start_ns), next_ns - step->duration_ns);
        if (step->kind == TC_STEP_END)
            TC_TRY(TC_PUSH(&self->open_starts, step->start_ns, err));
        next_ns = tc_step_time_ns(step);
    }
    return TC_OK;
}

static enum tc_status visit(void *context, const struct tc_chunk *chunk, struct tc_error *err) {
    struct holding *self = context;
    for (size_t i = 0; i < chunk->step_count; i++)
        TC_TRY(hold_step(self, chunk, chunk->steps[i], err));
    for (size_t i = 0; i < chunk->new_function_count; i++)
        TC_TRY(TC_PUSH(&self->functions, chunk->new_functions[i], err));
    if (!chunk->last)
        return TC_OK;
    TC_TRY(settle(self, err));
    const struct tc_chunk whole = {.thread = chunk->thread,
                                   .stacks = chunk->stacks,
                                   .first = true,
                                   .last = true,
                                   .threads_before = chunk->threads_before,
                                   .steps = self->steps.items,
                                   .step_count = self->steps.count,
                                   .arguments = self->arguments.items,
                                   .instants = self->instants.items,
                                   .details = self->details.items,
                                   .new_functions = self->functions.items,
                                   .new_function_count = self->functions.count};
    self->format(self->context, &whole, self->out);
    self->steps.count = self->arguments.count = self->instants.count = self->details.count =
        self->functions.count = 0;
    tc_arena_deinit(&self->payloads);
    return tc_output_check(self->out, err);
}

enum tc_status tc_timeline_write_microseconds(const struct tc_profile *profile,
                                              tc_format_chunk_fn *format, const void *context,
                                              struct tc_output *out, struct tc_error *err) {
    struct holding holding = {.format = format, .context = context, .out = out};
    const enum tc_status status = tc_timeline_visit(profile, visit, &holding, err);
    free(holding.steps.items);
    free(holding.arguments.items);
    free(holding.instants.items);
    free(holding.details.items);
    free(holding.functions.items);
    free(holding.open_starts.items);
    tc_arena_deinit(&holding.payloads);
    return status;
}

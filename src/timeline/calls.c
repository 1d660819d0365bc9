#include "timeline/calls.h"

#include "timeline/timeline.h"

struct open_call {
    uint64_t callees_ns;
    size_t first_word;
    uint8_t argument_count;
    bool has_detail;
};

struct visiting {
    tc_visit_call_fn *visit;
    void *context;
    TC_VECTOR(struct open_call) open;
    TC_VECTOR(uint64_t)
    words; /* the open calls' arguments and details, which outlast their chunks */
};

static enum tc_status begin_call(struct visiting *self, const struct tc_chunk *chunk,
                                 const struct tc_step *begin, struct tc_error *err) {
    const struct open_call call = {0, self->words.count, begin->argument_count, begin->has_detail};
    if (begin->has_detail || begin->argument_count > 0) {
        const void *extras = begin->has_detail ? (const void *)chunk->details[begin->extra]
                                               : &chunk->arguments[begin->extra];
        const size_t size =
            begin->has_detail ? strlen(extras) + 1 : begin->argument_count * sizeof(uint64_t);
        TC_TRY(TC_RESERVE(&self->words, size / sizeof(uint64_t) + 1, err));
        memcpy(self->words.items + self->words.count, extras, size);
        self->words.count += size / sizeof(uint64_t) + 1;
    }
    return TC_PUSH(&self->open, call, err);
}

static enum tc_status end_call(struct visiting *self, const struct tc_chunk *chunk,
                               const struct tc_step *end, struct tc_error *err) {
    const struct open_call open = self->open.items[--self->open.count];
    if (self->open.count > 0)
        self->open.items[self->open.count - 1].callees_ns += end->duration_ns;
    self->words.count = open.first_word;
    const struct tc_call call = {
        .node = end->node,
        .thread = chunk->thread,
        .start_ns = end->start_ns,
        .duration_ns = end->duration_ns,
        .self_ns = end->duration_ns - open.callees_ns,
        .arguments = open.argument_count > 0 ? &self->words.items[open.first_word] : NULL,
        .argument_count = open.argument_count,
        .detail = open.has_detail ? (const char *)&self->words.items[open.first_word] : NULL,
        .partial = end->partial};
    return self->visit(self->context, &call, err);
}

static enum tc_status visit_chunk(void *context, const struct tc_chunk *chunk,
                                  struct tc_error *err) {
    for (const struct tc_step *step = chunk->steps; step < chunk->steps + chunk->step_count; step++)
        if (step->kind != TC_STEP_INSTANT)
            TC_TRY(
                (step->kind == TC_STEP_BEGIN ? begin_call : end_call)(context, chunk, step, err));
    return TC_OK;
}

enum tc_status tc_timeline_visit_calls(const struct tc_profile *profile, tc_visit_call_fn *visit,
                                       void *context, struct tc_error *err) {
    struct visiting self = {visit, .context = context};
    const enum tc_status status = tc_timeline_visit_at(profile, 0, visit_chunk, &self, err);
    free(self.open.items);
    free(self.words.items);
    return status;
}

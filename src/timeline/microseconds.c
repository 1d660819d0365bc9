/* Whole microseconds. Start and duration are each rounded down, so the remainder is the caller's
 * self time. That can leave a call sticking out of its caller or into its next sibling; it then
 * moves earlier, which may move those before it. So one pass puts the times on a spill buffer,
 * where each thread is settled backwards, and another writes the steps with them:
 *
 *     true       a 0.9..2.8     b 1.0..2.0
 *     rounded    a 0..1         b 1..2
 *     moved      a 0..1         b 0..1
 *
 * There is always room, since rounded-down parts never add up to more than their rounded-down sum.
 */
#include "io/output.h"
#include "timeline/timeline.h"

enum { NS_PER_US = 1000, BLOCK_SPANS = 1024, HELD_BYTES = 16 << 20 };

/* A step's times. */
struct span {
    uint64_t start_ns;
    uint64_t duration_us : 62;
    uint64_t kind : 2;
};

struct rounding {
    tc_format_chunk_fn *format;
    const void *context;
    struct tc_spill spans;
    TC_VECTOR(uint64_t) first_spans; /* of each thread */
    TC_VECTOR(uint64_t) open_starts;
};

static uint64_t time_of(struct span span) {
    return span.start_ns + (span.kind == TC_STEP_END ? (uint64_t)span.duration_us * NS_PER_US : 0);
}

/* `*next_ns` is when the step after these happens. */
static enum tc_status settle_block(struct rounding *self, struct span *spans, size_t count,
                                   uint64_t *next_ns, struct tc_error *err) {
    for (struct span *span = spans + count; span-- > spans;) {
        if (span->kind == TC_STEP_BEGIN && self->open_starts.count > 0)
            span->start_ns = self->open_starts.items[--self->open_starts.count];
        else
            span->start_ns = tc_min(span->start_ns - span->start_ns % NS_PER_US,
                                    *next_ns - (uint64_t)span->duration_us * NS_PER_US);
        if (span->kind == TC_STEP_END)
            TC_TRY(TC_PUSH(&self->open_starts, span->start_ns, err));
        *next_ns = time_of(*span);
    }
    return TC_OK;
}

static enum tc_status settle_thread(struct rounding *self, struct tc_error *err) {
    const uint64_t first = self->first_spans.items[self->first_spans.count - 1];
    struct span spans[BLOCK_SPANS];
    uint64_t next_ns = UINT64_MAX;
    for (uint64_t at = self->spans.size / sizeof *spans; at > first;) {
        const size_t count = tc_min(at - first, BLOCK_SPANS);
        at -= count;
        TC_TRY(tc_spill_read(&self->spans, at * sizeof *spans, spans, count * sizeof *spans, err));
        TC_TRY(settle_block(self, spans, count, &next_ns, err));
        TC_TRY(tc_spill_write(&self->spans, at * sizeof *spans, spans, count * sizeof *spans, err));
    }
    return TC_OK;
}

static enum tc_status note_spans(void *context, const struct tc_chunk *chunk,
                                 struct tc_error *err) {
    struct rounding *self = context;
    struct span spans[BLOCK_SPANS];
    if (chunk->first)
        TC_TRY(TC_PUSH(&self->first_spans, self->spans.size / sizeof *spans, err));
    for (size_t done = 0, count; done < chunk->step_count; done += count) {
        const struct tc_step *steps = chunk->steps + done;
        count = tc_min(chunk->step_count - done, BLOCK_SPANS);
        for (size_t i = 0; i < count; i++)
            spans[i] =
                (struct span){steps[i].start_ns, steps[i].duration_ns / NS_PER_US & UINT64_MAX >> 2,
                              steps[i].kind & 3U};
        TC_TRY(tc_spill_append(&self->spans, spans, count * sizeof *spans, err));
    }
    return chunk->last ? settle_thread(self, err) : TC_OK;
}

/* The steps are the worker's own, so they may be changed. */
static enum tc_status round_chunk(const struct rounding *self, struct tc_chunk *chunk,
                                  struct tc_error *err) {
    struct span spans[BLOCK_SPANS];
    const uint64_t first = self->first_spans.items[chunk->threads_before] + chunk->steps_before;
    if (first + chunk->step_count > self->spans.size / sizeof *spans)
        return TC_FAIL_CHANGED(err);
    if (chunk->steps_before > 0) {
        TC_TRY(tc_spill_read(&self->spans, (first - 1) * sizeof *spans, spans, sizeof *spans, err));
        chunk->previous_ns = time_of(spans[0]);
    }
    for (size_t done = 0, count; done < chunk->step_count; done += count) {
        struct tc_step *steps = (struct tc_step *)chunk->steps + done;
        count = tc_min(chunk->step_count - done, BLOCK_SPANS);
        TC_TRY(tc_spill_read(&self->spans, (first + done) * sizeof *spans, spans,
                             count * sizeof *spans, err));
        for (size_t i = 0; i < count; i++) {
            steps[i].start_ns = spans[i].start_ns;
            steps[i].duration_ns = (uint64_t)spans[i].duration_us * NS_PER_US;
        }
    }
    return TC_OK;
}

static void format_rounded(const void *context, const struct tc_chunk *chunk,
                           struct tc_output *out) {
    const struct rounding *self = context;
    struct tc_chunk rounded = *chunk;
    if (round_chunk(self, &rounded, &out->failure) == TC_OK)
        self->format(self->context, &rounded, out);
}

enum tc_status tc_timeline_write(const struct tc_profile *profile, tc_format_chunk_fn *format,
                                 const void *context, struct tc_output *out, struct tc_error *err) {
    if (profile->options.resolution != TC_RESOLUTION_US)
        return tc_timeline_write_nanoseconds(profile, format, context, out, err);
    struct rounding self = {format, context, .spans.head_bytes = HELD_BYTES};
    enum tc_status status = tc_timeline_visit(profile, note_spans, &self, err);
    if (status == TC_OK)
        status = tc_timeline_write_nanoseconds(profile, format_rounded, &self, out, err);
    tc_spill_deinit(&self.spans);
    free(self.first_spans.items);
    free(self.open_starts.items);
    return status;
}

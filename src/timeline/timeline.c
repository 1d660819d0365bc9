/* The second pass. Decoding and replaying a batch are quick and formatting it is slow, so the
 * workers share one cursor and one replay: each takes its turn at both, formats the result while
 * the others do the same, and takes its turn to write. One thread of the log thus keeps all cores
 * busy, and no state has to be saved for a worker to start from. */
#include "base/pool.h"
#include "event/cursor.h"
#include "timeline/selection.h"

enum {
    MAX_WORKERS = 4, /* more would only wait for the replay, or the disk */
    CHUNK_BUFFER_BYTES = 3 << 20,
};

struct timeline {
    const struct tc_profile *profile;
    tc_visit_chunk_fn *visit; /* or NULL, and the next three */
    void *visitor;
    tc_format_chunk_fn *format;
    const void *context;
    struct tc_output *out;
    struct tc_turn to_decode, to_replay, to_write;
    struct tc_progress progress;
    /* These belong to the worker whose turn it is to decode, */
    struct tc_cursor cursor;
    size_t parts_started;
    bool inside_part;
    /* and these to the one whose turn it is to replay. */
    struct tc_replay *replay;
    struct tc_selector selector;
    size_t threads_done;
    uint64_t steps_done, latest_ns; /* of the thread */
};

struct worker {
    struct timeline *timeline;
    struct tc_pool *pool;
    size_t ticket;
    const struct tc_track *thread; /* the chunk's; NULL when none is left */
    struct tc_chunk chunk;
    struct tc_steps steps;
    struct tc_selection selection;
    struct tc_output *buffer; /* NULL for a visit */
    struct tc_batch batch;
};

/* Goes part by part, as the survey did, so that the batches are the same. */
static enum tc_status decode(struct worker *worker, struct tc_error *err) {
    struct timeline *self = worker->timeline;
    const struct tc_parts *parts = &self->profile->parts;
    const bool starts_part = !self->inside_part;
    if (starts_part && self->parts_started == parts->list.count) {
        worker->thread = NULL;
        return TC_OK;
    }
    self->parts_started += starts_part;
    const struct tc_part *part = &parts->list.items[self->parts_started - 1];
    const struct tc_thread_report *report = tc_report_of(self->profile, part->thread);
    worker->thread = part->thread;
    if (starts_part)
        tc_part_start_cursor(part, &self->profile->options.filter, &report->missing_exits,
                             &self->cursor);
    TC_TRY(tc_cursor_next(&self->cursor, &worker->batch, TC_BATCH_EVENTS, err));
    tc_progress_advance(&self->progress, worker->batch.bytes);
    self->inside_part = !worker->batch.last;
    worker->chunk = (struct tc_chunk){.thread = &part->thread->about,
                                      .stacks = report->stacks,
                                      .first = starts_part && tc_part_is_first(part),
                                      .last = worker->batch.last && tc_part_is_last(part),
                                      .instants = worker->batch.instants.items};
    return TC_OK;
}

static enum tc_status start_replay(struct timeline *self, const struct tc_track *thread,
                                   struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    const struct tc_thread_report *report = tc_report_of(profile, thread);
    tc_selector_start_thread(&self->selector, thread);
    const struct tc_replay_plan plan = {.clock = tc_profile_clock(profile, thread->log),
                                        .first_ticks = thread->events->first_ticks,
                                        .payload = &tc_link_payload,
                                        .missing_exits = &report->missing_exits,
                                        .details = tc_profile_details(profile, thread->log),
                                        .lookahead = &report->lookahead};
    tc_replay_destroy(self->replay);
    self->replay = NULL;
    self->steps_done = self->latest_ns = 0;
    return tc_replay_create(&plan, &self->replay, err);
}

static enum tc_status replay(struct worker *worker, struct tc_error *err) {
    struct timeline *self = worker->timeline;
    if (worker->chunk.first)
        TC_TRY(start_replay(self, worker->thread, err));
    tc_steps_clear(&worker->steps);
    TC_TRY(tc_replay_batch(self->replay, &worker->batch, &worker->steps, err));
    if (worker->chunk.last || worker->batch.gap)
        TC_TRY(tc_replay_end_stretch(self->replay, &worker->steps, err));
    TC_TRY(tc_select_steps(&self->selector, &worker->steps, &worker->selection, err));
    worker->chunk.steps = worker->steps.list.items;
    worker->chunk.step_count = worker->steps.list.count;
    worker->chunk.arguments = worker->steps.arguments.items;
    worker->chunk.details = worker->steps.details.items;
    worker->chunk.new_functions = worker->selection.new_functions.items;
    worker->chunk.new_function_count = worker->selection.new_functions.count;
    worker->chunk.threads_before = self->threads_done;
    worker->chunk.steps_before = self->steps_done;
    worker->chunk.previous_ns = self->latest_ns;
    self->threads_done += worker->chunk.last;
    self->steps_done += worker->steps.list.count;
    if (worker->steps.list.count > 0)
        self->latest_ns = tc_step_time_ns(&worker->steps.list.items[worker->steps.list.count - 1]);
    return TC_OK;
}

/* The sink of a worker's buffer. A chunk too large for the buffer waits here for its turn. */
static enum tc_status write_in_turn(void *sink, struct iovec *pieces, size_t count,
                                    struct tc_error *err) {
    struct worker *worker = sink;
    if (!tc_pool_await(worker->pool, &worker->timeline->to_write, worker->ticket))
        return TC_OK;
    tc_output_send(worker->timeline->out, pieces, count);
    return tc_output_check(worker->timeline->out, err);
}

static enum tc_status flush(struct worker *worker, struct tc_error *err) {
    tc_output_flush(worker->buffer);
    return tc_output_check(worker->buffer, err);
}

/* Does nothing once another worker has failed. */
static enum tc_status in_turn(struct worker *worker, struct tc_turn *turn,
                              enum tc_status (*stage)(struct worker *, struct tc_error *),
                              struct tc_error *err) {
    if (!tc_pool_await(worker->pool, turn, worker->ticket)) {
        worker->thread = NULL;
        return TC_OK;
    }
    TC_TRY(stage(worker, err));
    tc_pool_pass(worker->pool, turn);
    return TC_OK;
}

static enum tc_status draw_chunk(struct worker *worker, struct tc_error *err) {
    TC_TRY(in_turn(worker, &worker->timeline->to_decode, decode, err));
    return worker->thread == NULL ? TC_OK
                                  : in_turn(worker, &worker->timeline->to_replay, replay, err);
}

static enum tc_status write_chunks(struct worker *worker, struct tc_error *err) {
    struct timeline *timeline = worker->timeline;
    while (tc_pool_draw(worker->pool, SIZE_MAX, &worker->ticket)) {
        if (draw_chunk(worker, err) != TC_OK)
            return tc_error_prefix(err, "%s", worker->thread->log->name);
        if (worker->thread == NULL)
            break;
        if (timeline->visit != NULL) {
            TC_TRY(timeline->visit(timeline->visitor, &worker->chunk, err));
        } else {
            timeline->format(timeline->context, &worker->chunk, worker->buffer);
            TC_TRY(in_turn(worker, &timeline->to_write, flush, err));
        }
    }
    return TC_OK;
}

static enum tc_status run_worker(struct tc_pool *pool, void *context, struct tc_error *err) {
    static const struct tc_sink_ops sink = {.write = write_in_turn};
    struct worker worker = {.timeline = context, .pool = pool};
    enum tc_status status =
        worker.timeline->visit != NULL
            ? TC_OK
            : tc_output_create(&sink, &worker, CHUNK_BUFFER_BYTES, &worker.buffer, err);
    if (status == TC_OK)
        status = write_chunks(&worker, err);
    tc_output_destroy(worker.buffer);
    free(worker.selection.new_functions.items);
    tc_steps_deinit(&worker.steps);
    tc_batch_deinit(&worker.batch);
    return status;
}

static enum tc_status run_timeline(struct timeline *self, size_t workers, struct tc_error *err) {
    const struct tc_trace *trace = self->profile->trace;
    if (!tc_profile_has_timeline(self->profile))
        return TC_FAIL(err, TC_INVALID, "the %s backend lacks TC_WRITES_TIMELINE",
                       self->profile->backend->name);
    self->progress.work = &trace->work;
    self->progress.total = self->profile->parts.bytes;
    TC_TRY(tc_selector_init(&self->selector, self->profile, err));
    const enum tc_status status = tc_pool_run(workers, run_worker, self, err);
    tc_progress_end(&self->progress);
    tc_selector_deinit(&self->selector);
    tc_cursor_deinit(&self->cursor);
    tc_replay_destroy(self->replay);
    return status;
}

enum tc_status tc_timeline_write_nanoseconds(const struct tc_profile *profile,
                                             tc_format_chunk_fn *format, const void *context,
                                             struct tc_output *out, struct tc_error *err) {
    const struct tc_trace *trace = profile->trace;
    struct timeline timeline = {.profile = profile,
                                .format = format,
                                .context = context,
                                .out = out,
                                .progress.stage = "writing"};
    return run_timeline(
        &timeline,
        tc_min(tc_min(trace->work.jobs, MAX_WORKERS), trace->work_bytes / TC_WINDOW_BYTES), err);
}

enum tc_status tc_timeline_visit(const struct tc_profile *profile, tc_visit_chunk_fn *visit,
                                 void *context, struct tc_error *err) {
    struct timeline timeline = {.profile = profile,
                                .visit = visit,
                                .visitor = context,
                                .progress.stage = "replaying again"};
    return run_timeline(&timeline, 1, err);
}

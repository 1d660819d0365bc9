/* Decoding and replaying a batch are quick and formatting it is slow, so the workers share one
 * reader and one replay: each takes its turn at both, formats the result while the others do the
 * same, and takes its turn to write. One track thus keeps all cores busy. */
#include "timeline/timeline.h"

#include "base/pool.h"
#include "event/reader.h"
#include "timeline/stored.h"
#include "trace/shard_reader.h"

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
    struct tc_shards shards; /* one for each track */
    struct tc_stored_reader stored;
    /* These belong to the worker whose turn it is to decode, */
    struct tc_shard_reader reader;
    size_t tracks_decoded;
    bool inside_track;
    /* and these to the one whose turn it is to replay. */
    struct tc_replay *replay;
    struct tc_selector selector;
    uint64_t steps_done, latest_ns; /* of the thread */
};

struct worker {
    struct timeline *timeline;
    struct tc_pool *pool;
    size_t ticket;
    const struct tc_shard *shard; /* the chunk's; NULL when none is left */
    struct tc_chunk chunk;
    struct tc_steps steps;
    struct tc_selection selection;
    struct tc_output *buffer; /* NULL for a visit */
    struct tc_batch batch;
};

static enum tc_status decode(struct worker *worker, struct tc_error *err) {
    struct timeline *self = worker->timeline;
    worker->shard = NULL;
    if (self->tracks_decoded == self->shards.list.count)
        return TC_OK;
    const struct tc_shard *shard = worker->shard = &self->shards.list.items[self->tracks_decoded];
    struct tc_chunk *chunk = &worker->chunk;
    *chunk = (struct tc_chunk){.thread = &shard->resolved->track->about,
                               .stacks = self->profile->tracks[shard->track].stacks,
                               .first = !self->inside_track,
                               .threads_before = self->tracks_decoded};
    if (self->profile->stored != NULL) {
        TC_TRY(tc_stored_timeline_read(self->profile->stored, &self->stored, &worker->batch, err));
        chunk->last = worker->batch.last;
    } else {
        if (chunk->first)
            TC_TRY(tc_shard_reader_start(&self->reader, shard, err));
        TC_TRY(tc_shard_reader_next(&self->reader, &worker->batch, err));
        tc_progress_advance(&self->progress, worker->batch.bytes);
        chunk->last = self->reader.batches_left == 0;
    }
    self->inside_track = !chunk->last;
    self->tracks_decoded += chunk->last;
    return TC_OK;
}

static enum tc_status replay_batch(struct worker *worker, struct tc_error *err) {
    struct timeline *self = worker->timeline;
    if (worker->chunk.first) {
        const struct tc_replay_plan plan = {.yield = TC_YIELD_STEPS,
                                            .payload = &tc_link_payload,
                                            .details = self->profile->functions.details};
        tc_replay_destroy(self->replay);
        TC_TRY(tc_shard_create_replay(worker->shard, plan, &self->replay, &worker->steps, err));
    }
    TC_TRY(tc_shard_replay_batch(worker->shard, self->replay, &worker->batch, &worker->steps, err));
    if (worker->chunk.last || worker->batch.gap)
        TC_TRY(tc_replay_end_stretch(self->replay, &worker->steps, err));
    return tc_select_steps(&self->selector, &worker->steps, &worker->selection, err);
}

static enum tc_status replay(struct worker *worker, struct tc_error *err) {
    struct timeline *self = worker->timeline;
    if (worker->chunk.first) {
        tc_selector_start_thread(&self->selector, worker->shard->track);
        self->steps_done = self->latest_ns = 0;
    }
    tc_steps_clear(&worker->steps);
    worker->selection.new_functions.count = 0;
    TC_TRY(self->profile->stored == NULL
               ? replay_batch(worker, err)
               : tc_stored_timeline_select(&self->stored, &self->selector, &worker->batch,
                                           &worker->steps, &worker->selection, err));
    worker->chunk.instants = worker->batch.instants.items;
    worker->chunk.steps = worker->steps.list.items;
    worker->chunk.step_count = worker->steps.list.count;
    worker->chunk.arguments = worker->steps.arguments.items;
    worker->chunk.details = worker->steps.details.items;
    worker->chunk.new_functions = worker->selection.new_functions.items;
    worker->chunk.new_function_count = worker->selection.new_functions.count;
    worker->chunk.steps_before = self->steps_done;
    worker->chunk.previous_ns = self->latest_ns;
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
        worker->shard = NULL;
        return TC_OK;
    }
    TC_TRY(stage(worker, err));
    tc_pool_pass(worker->pool, turn);
    return TC_OK;
}

static enum tc_status draw_chunk(struct worker *worker, struct tc_error *err) {
    TC_TRY(in_turn(worker, &worker->timeline->to_decode, decode, err));
    return worker->shard == NULL ? TC_OK
                                 : in_turn(worker, &worker->timeline->to_replay, replay, err);
}

static enum tc_status write_chunks(struct worker *worker, struct tc_error *err) {
    struct timeline *timeline = worker->timeline;
    while (tc_pool_draw(worker->pool, SIZE_MAX, &worker->ticket)) {
        if (draw_chunk(worker, err) != TC_OK)
            return tc_error_prefix(err, "%s", worker->shard->resolved->track->log->name);
        if (worker->shard == NULL)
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

enum tc_status tc_timeline_check(const struct tc_trace *trace, struct tc_error *err) {
    if (trace->sums == NULL)
        return TC_OK;
    return TC_FAIL(err, TC_MALFORMED,
                   "%s: this input (%s) holds sums per stack, not single calls, so it has no "
                   "timeline; use stack, account, graph or --format totals",
                   trace->sums->name, trace->sums->reader->name);
}

static enum tc_status run_timeline(struct timeline *self, uint64_t granularity_ns, size_t workers,
                                   struct tc_error *err) {
    const struct tc_query *query = &self->profile->query;
    TC_TRY(tc_timeline_check(query->trace, err));
    TC_TRY(tc_selector_init(&self->selector, self->profile, granularity_ns, err));
    enum tc_status status = tc_shards_divide(query, 1, &self->shards, err);
    self->progress.work = &query->trace->work;
    self->progress.total = self->shards.bytes;
    if (status == TC_OK)
        status = tc_pool_run(workers, run_worker, self, err);
    free(self->shards.list.items);
    free(self->stored.open.items);
    tc_progress_end(&self->progress);
    tc_selector_deinit(&self->selector);
    tc_shard_reader_deinit(&self->reader);
    tc_replay_destroy(self->replay);
    return status;
}

enum tc_status tc_timeline_write_nanoseconds(const struct tc_profile *profile,
                                             tc_format_chunk_fn *format, const void *context,
                                             struct tc_output *out, struct tc_error *err) {
    const struct tc_trace *trace = profile->query.trace;
    struct timeline timeline = {.profile = profile,
                                .format = format,
                                .context = context,
                                .out = out,
                                .progress.stage = "writing"};
    return run_timeline(
        &timeline, profile->options.granularity_ns,
        tc_min(tc_min(trace->work.jobs, MAX_WORKERS), trace->work_bytes / TC_WINDOW_BYTES), err);
}

enum tc_status tc_timeline_visit_at(const struct tc_profile *profile, uint64_t granularity_ns,
                                    tc_visit_chunk_fn *visit, void *context, struct tc_error *err) {
    struct timeline timeline = {.profile = profile,
                                .visit = visit,
                                .visitor = context,
                                .progress.stage = "replaying again"};
    return run_timeline(&timeline, granularity_ns, 1, err);
}

enum tc_status tc_timeline_visit(const struct tc_profile *profile, tc_visit_chunk_fn *visit,
                                 void *context, struct tc_error *err) {
    return tc_timeline_visit_at(profile, profile->options.granularity_ns, visit, context, err);
}

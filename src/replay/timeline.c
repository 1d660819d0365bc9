/* The second pass. Replaying a batch is quick and formatting it is slow, so the workers share one
 * replay: each takes its turn to draw a chunk from it, formats that while the others do the same,
 * and takes its turn to write. One thread of the log thus keeps all cores busy, and no state has to
 * be saved for a worker to start from. */
#include "base/pool.h"
#include "replay/profile.h"
#include "replay/replay.h"
#include "trie/trie.h"

enum {
    MAX_WORKERS = 6, /* more would only wait for the replay, or the disk */
    CHUNK_BUFFER_BYTES = 4 << 20,
};

/* The replay's trie is keyed by logged ids. Its payload leads to the profile's node. */
struct link {
    struct tc_node *node;
};

static const struct tc_payload_ops link_ops = {.size = sizeof(struct link)};

struct timeline {
    const struct tc_profile *profile;
    tc_format_chunk_fn *format;
    const void *context;
    struct tc_output *out;
    struct tc_turn to_replay, to_write;
    struct tc_progress progress;
    /* The rest belongs to the worker whose turn it is to replay. */
    struct tc_replay replay;
    size_t threads_started;
};

struct worker {
    struct timeline *timeline;
    struct tc_pool *pool;
    size_t ticket;
    struct tc_steps *steps;
    struct tc_output *buffer;
};

static struct link *link_of(const struct tc_node *replayed) {
    return tc_node_payload(replayed);
}

static enum tc_status make_link(const struct timeline *self, const struct tc_node *replayed,
                                struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    const struct tc_trie *trie = profile->stacks.items[0].trie;
    struct link *link = link_of(replayed);
    uint32_t function;
    if (replayed->parent == NULL) {
        link->node = trie->root;
    } else if (tc_functions_find(&profile->functions, replayed->function, &function)) {
        const struct tc_node *parent = link_of(replayed->parent)->node;
        link->node = tc_trie_find(trie, parent != NULL ? parent : trie->root, function);
    }
    if (link->node == NULL)
        return TC_FAIL(err, TC_IO, "%s: the file changed while it was read",
                       self->replay.cursor.log->name);
    return TC_OK;
}

/* Keeps the steps that the timeline shows, and points them at the profile's nodes. */
static enum tc_status select_steps(const struct timeline *self, struct tc_steps *steps,
                                   struct tc_error *err) {
    const uint64_t granularity_ns = self->profile->options.granularity_ns;
    struct tc_step *kept = steps->list.items;
    const struct tc_step *end = kept + steps->list.count;
    for (struct tc_step *step = kept; step < end; step++) {
        const struct link *link = link_of(step->node);
        if (TC_UNLIKELY(link->node == NULL))
            TC_TRY(make_link(self, step->node, err));
        if (step->duration_ns < granularity_ns && step->kind != TC_STEP_INSTANT)
            continue;
        *kept = *step;
        kept++->node = link->node;
    }
    steps->list.count = (size_t)(kept - steps->list.items);
    return TC_OK;
}

/* Leaves the chunk without a thread when none is left. */
static enum tc_status draw_chunk(struct timeline *self, struct tc_steps *steps,
                                 struct tc_chunk *chunk, struct tc_error *err) {
    const struct tc_trace *trace = self->profile->trace;
    struct tc_replay *replay = &self->replay;
    *chunk = (struct tc_chunk){.first = self->threads_started == 0 || tc_replay_ended(replay)};
    if (chunk->first) {
        if (self->threads_started == trace->threads.count)
            return TC_OK;
        const size_t index = self->threads_started++;
        tc_replay_start(replay, trace->threads.items[index].log, trace->threads.items[index].events,
                        &self->profile->threads[index].lookahead);
    }
    const uint64_t done = tc_cursor_bytes_done(&replay->cursor);
    TC_TRY(tc_replay_next(replay, steps, err));
    TC_TRY(select_steps(self, steps, err));
    tc_progress_advance(&self->progress, tc_cursor_bytes_done(&replay->cursor) - done);
    chunk->thread = tc_trace_thread(trace, self->threads_started - 1);
    chunk->last = tc_replay_ended(replay);
    chunk->steps = steps->list.items;
    chunk->step_count = steps->list.count;
    chunk->arguments = steps->arguments.items;
    chunk->instants = steps->batch.instants.items;
    return TC_OK;
}

/* The sink of a worker's buffer. A chunk too large for the buffer waits here for its turn. */
static enum tc_status write_in_turn(void *sink, const char *bytes, size_t size,
                                    struct tc_error *err) {
    struct worker *worker = sink;
    if (!tc_pool_await(worker->pool, &worker->timeline->to_write, worker->ticket))
        return TC_OK;
    tc_output_bytes(worker->timeline->out, bytes, size);
    return tc_output_check(worker->timeline->out, err);
}

static enum tc_status write_chunks(struct worker *worker, struct tc_error *err) {
    struct timeline *timeline = worker->timeline;
    struct tc_pool *pool = worker->pool;
    while (tc_pool_draw(pool, SIZE_MAX, &worker->ticket) &&
           tc_pool_await(pool, &timeline->to_replay, worker->ticket)) {
        struct tc_chunk chunk;
        TC_TRY(draw_chunk(timeline, worker->steps, &chunk, err));
        tc_pool_pass(pool, &timeline->to_replay);
        if (chunk.thread == NULL)
            break;
        timeline->format(timeline->context, &chunk, worker->buffer);
        tc_output_flush(worker->buffer);
        TC_TRY(tc_output_check(worker->buffer, err));
        if (tc_pool_await(pool, &timeline->to_write, worker->ticket))
            tc_pool_pass(pool, &timeline->to_write);
    }
    return TC_OK;
}

static enum tc_status run_worker(struct tc_pool *pool, void *context, struct tc_error *err) {
    static const struct tc_sink_ops in_turn = {.write = write_in_turn};
    struct worker worker = {.timeline = context, .pool = pool, .steps = tc_steps_create()};
    enum tc_status status =
        worker.steps == NULL
            ? TC_FAIL_NOMEM(err)
            : tc_output_create(&in_turn, &worker, CHUNK_BUFFER_BYTES, &worker.buffer, err);
    if (status == TC_OK)
        status = write_chunks(&worker, err);
    tc_output_destroy(worker.buffer);
    tc_steps_destroy(worker.steps);
    return status;
}

enum tc_status tc_timeline_write(const struct tc_profile *profile, tc_format_chunk_fn *format,
                                 const void *context, struct tc_output *out, struct tc_error *err) {
    if ((profile->backend->traits & TC_WRITES_TIMELINE) == 0)
        return TC_FAIL(err, TC_INVALID, "the %s backend lacks TC_WRITES_TIMELINE",
                       profile->backend->name);
    const struct tc_trace *trace = profile->trace;
    struct timeline timeline = {
        .profile = profile,
        .format = format,
        .context = context,
        .out = out,
        .progress = {.work = &trace->work, .stage = "writing", .total = trace->bytes},
        .replay = {.pass = TC_PASS_TIMELINE, .payload = &link_ops}};
    const size_t workers =
        tc_min(tc_min(trace->work.jobs, MAX_WORKERS), trace->bytes / TC_WINDOW_BYTES);
    const enum tc_status status = tc_pool_run(workers, run_worker, &timeline, err);
    tc_progress_end(&timeline.progress);
    tc_replay_deinit(&timeline.replay);
    return status;
}

/* The shards of a resolved track start at checkpoints, and need nothing of each other. Those of any
 * other track start blind, and the worker that finishes the last of them joins them
 * (replay/join.h).
 *
 * A track that shows signs of skipped frames is *suspect*. Its replays are dropped, the exits that
 * it lacks are inferred, and it is resolved with them in a second round. Which tracks are suspect
 * depends on the shards, so the signs must cover every case in which the inference finds anything.
 */
#include "trace/pass.h"

#include "base/pool.h"
#include "event/reader.h"
#include "replay/join.h"
#include "trace/shard_reader.h"
#include "trie/trie.h"
#include "unwind/signs.h"

enum { LEAST_BYTES_PER_WORKER = 256 << 10 };

struct task {
    struct tc_shard *shard;
    struct tc_replay *replay;
    struct task *first; /* that of the track's first shard, which has these two: */
    atomic_size_t unfinished;
    atomic_bool is_suspect;
};

struct pass {
    const struct tc_trace *trace;
    const struct tc_aggregator *aggregator;
    struct task **queue; /* largest first, so that the workers finish together */
    size_t queued;
    bool is_first_round;
    atomic_size_t workers_started;
    _Atomic uint32_t tries_started;
    struct tc_progress progress;
    struct tc_call_facts facts;
};

struct worker {
    struct pass *pass;
    struct tc_yielder yielder;
    struct tc_shard_reader reader;
    struct tc_batch batch;
    struct tc_steps steps;
};

static void change_trie(struct worker *worker) {
    worker->yielder.trie = ++worker->pass->tries_started;
}

static enum tc_status yield_ends(struct worker *worker, struct tc_error *err) {
    const struct tc_aggregator *aggregator = worker->pass->aggregator;
    const size_t count = worker->steps.list.count;
    tc_steps_clear(&worker->steps);
    return aggregator->take_ends(aggregator->context, worker->yielder, worker->steps.list.items,
                                 count, err);
}

/* Without `ends_calls`, those that are open are left to the next shard. */
static enum tc_status yield_trie(struct worker *worker, struct tc_replay *replay, bool ends_calls,
                                 struct tc_error *err) {
    const struct tc_aggregator *aggregator = worker->pass->aggregator;
    if (!replay->in_stretch)
        return TC_OK;
    if (ends_calls)
        TC_TRY(tc_replay_end_stretch(replay, &worker->steps, err));
    TC_TRY(yield_ends(worker, err));
    change_trie(worker);
    return aggregator->take_trie(aggregator->context, worker->yielder, replay->trie, err);
}

static bool may_infer(const struct worker *worker, const struct tc_resolved_track *resolved) {
    return worker->pass->is_first_round && !resolved->is_kept && resolved->infers &&
           !resolved->track->log->has_all_exits;
}

static struct tc_call_facts *facts_for(struct pass *pass, const struct tc_log *log) {
    return log->naming != TC_NAMED_BY_STORE && tc_call_facts_exist(&pass->facts) ? &pass->facts
                                                                                 : NULL;
}

/* One follows each interval but the last, since shards are joined at checkpoints. Long segments get
 * more in between. */
static enum tc_status consider_checkpoint(const struct worker *worker, const struct tc_track *track,
                                          struct tc_replay *replay, struct tc_error *err) {
    const size_t count = replay->history.checkpoints.count;
    const uint64_t since =
        replay->byte_count - (count > 0 ? replay->history.checkpoints.items[count - 1].bytes : 0);
    const bool is_due = worker->batch.last
                            ? worker->batch.end_segment < track->events->segments.count
                            : since / 2 >= track->interval_bytes;
    struct tc_cursor_position position;
    return is_due && tc_cursor_tell(&worker->reader.cursor, &position)
               ? tc_replay_checkpoint(replay, &position, worker->reader.filter.next_event, err)
               : TC_OK;
}

static enum tc_status replay_shard(struct worker *worker, const struct task *task,
                                   struct tc_replay *replay, struct tc_error *err) {
    struct tc_resolved_track *resolved = task->shard->resolved;
    struct tc_shard_reader *reader = &worker->reader;
    struct tc_batch *batch = &worker->batch;
    change_trie(worker);
    TC_TRY(tc_shard_reader_start(reader, task->shard, err));
    while (reader->batches_left > 0 && !replay->needs_context) {
        TC_TRY(tc_shard_reader_next(reader, batch, err));
        if (!resolved->is_kept && task->shard->is_first && replay->event_count == 0)
            resolved->first_events = tc_study_first_events(batch, &resolved->track->log->clock,
                                                           &worker->pass->trace->symbols);
        TC_TRY(tc_shard_replay_batch(task->shard, replay, batch, &worker->steps, err));
        if (may_infer(worker, resolved) &&
            (task->first->is_suspect || resolved->track->events->exits.event_count != 0 ||
             tc_looks_doubtful(replay, batch))) {
            task->first->is_suspect = true;
            tc_steps_clear(&worker->steps);
            break;
        }
        replay->needs_context |= batch->gap && replay->plan.is_later_shard;
        TC_TRY(batch->gap && !replay->needs_context ? yield_trie(worker, replay, true, err)
                                                    : yield_ends(worker, err));
        if (!resolved->is_kept)
            TC_TRY(consider_checkpoint(worker, resolved->track, replay, err));
        tc_progress_advance(&worker->pass->progress, batch->bytes);
    }
    tc_repairs_add(&replay->repairs, &reader->cursor.repairs);
    return TC_OK;
}

static void release(struct task *task) {
    tc_replay_destroy(task->replay);
    task->replay = NULL;
}

/* A shard that cannot be joined is replayed again, now that its context is known. */
static enum tc_status join_shards(struct worker *worker, struct task *first, struct tc_error *err) {
    change_trie(worker);
    for (struct task *task = first; !task->shard->is_last; release(task)) {
        task++;
        if (first->is_suspect)
            continue;
        if (tc_replay_can_join(first->replay, task->replay)) {
            TC_TRY(tc_replay_join(first->replay, task->replay, &worker->steps, err));
            TC_TRY(yield_ends(worker, err));
        } else {
            TC_TRY(replay_shard(worker, task, first->replay, err));
        }
    }
    return TC_OK;
}

static enum tc_status infer_exits(struct pass *pass, struct tc_shard *shards,
                                  struct tc_error *err) {
    struct tc_resolved_track *resolved = shards->resolved;
    struct tc_range ranges[TC_MAX_PASS_WORKERS];
    struct tc_divided_thread thread = {resolved->track->log,
                                       resolved->track->events,
                                       ranges,
                                       0,
                                       facts_for(pass, resolved->track->log),
                                       resolved->first_events.lacks_short_calls};
    do
        ranges[thread.range_count] = shards[thread.range_count].range;
    while (!shards[thread.range_count++].is_last);
    TC_TRY(tc_unwind_infer(&thread, &resolved->missing_exits, &resolved->inference, err));
    for (size_t i = 0; i < thread.range_count; i++)
        shards[i].range = ranges[i];
    if (resolved->missing_exits.size > 0) /* they go by the number of every event */
        resolved->wanted = TC_ALL_TIME;
    return TC_OK;
}

static enum tc_status resolve_track(struct worker *worker, struct task *first,
                                    struct tc_error *err) {
    struct tc_resolved_track *resolved = first->shard->resolved;
    struct tc_replay *replay = first->replay;
    TC_TRY(join_shards(worker, first, err));
    bool is_suspect = first->is_suspect;
    if (!is_suspect && may_infer(worker, resolved))
        TC_TRY(tc_ends_in_doubt(replay, facts_for(worker->pass, resolved->track->log), &is_suspect,
                                err));
    first->is_suspect = is_suspect;
    if (is_suspect) {
        release(first);
        return infer_exits(worker->pass, first->shard, err);
    }
    TC_TRY(yield_trie(worker, replay, true, err));
    resolved->start_ns =
        tc_clock_ns(&replay->plan.clock, tc_min(replay->plan.first_ticks, replay->now_ticks));
    resolved->end_ns = tc_clock_ns(&replay->plan.clock, replay->now_ticks);
    resolved->event_count = replay->event_count;
    resolved->repairs = replay->repairs;
    resolved->history = replay->history;
    replay->history = (struct tc_history){0};
    release(first);
    return TC_OK;
}

static enum tc_status run_task(struct worker *worker, struct task *task, struct tc_error *err) {
    const struct tc_aggregator *aggregator = worker->pass->aggregator;
    const struct tc_shard *shard = task->shard;
    worker->yielder.track = shard->track;
    if (tc_log_holds_sums(shard->resolved->track->log))
        return aggregator->take_sums(aggregator->context, worker->yielder, err);
    TC_TRY(tc_shard_create_replay(shard, aggregator->plan, &task->replay, &worker->steps, err));
    TC_TRY(replay_shard(worker, task, task->replay, err));
    if (!shard->resolved->is_kept)
        return --task->first->unfinished == 0 ? resolve_track(worker, task->first, err) : TC_OK;
    TC_TRY(yield_trie(worker, task->replay, shard->is_last, err));
    release(task);
    return TC_OK;
}

static enum tc_status run_worker(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct pass *pass = context;
    struct worker worker = {pass, .yielder.worker = pass->workers_started++};
    enum tc_status status = TC_OK;
    for (size_t i; status == TC_OK && tc_pool_draw(pool, pass->queued, &i);)
        if (run_task(&worker, pass->queue[i], err) != TC_OK)
            status = tc_error_prefix(err, "%s", pass->queue[i]->shard->resolved->track->log->name);
    tc_shard_reader_deinit(&worker.reader);
    tc_batch_deinit(&worker.batch);
    tc_steps_deinit(&worker.steps);
    return status;
}

static int compare_sizes(const void *a, const void *b) {
    return tc_compare((*(const struct task *const *)b)->shard->bytes,
                      (*(const struct task *const *)a)->shard->bytes);
}

/* The first round takes all tasks, and the second those of suspect tracks. */
static enum tc_status run_round(struct pass *pass, struct task *tasks, size_t count, size_t workers,
                                struct tc_error *err) {
    pass->workers_started = 0;
    pass->progress.done = 0;
    pass->queued = pass->progress.total = 0;
    for (struct task *task = tasks; task < tasks + count; task++) {
        if (!pass->is_first_round && !task->first->is_suspect)
            continue;
        pass->queue[pass->queued++] = task;
        pass->progress.total += task->shard->bytes;
        task->first->unfinished++;
        task->first->is_suspect = task->first->is_suspect && !task->shard->is_last;
    }
    qsort(pass->queue, pass->queued, sizeof(struct task *), compare_sizes);
    return pass->queued > 0 ? tc_pool_run(tc_min(workers, pass->queued), run_worker, pass, err)
                            : TC_OK;
}

static enum tc_status run_pass(struct pass *pass, const struct tc_shards *shards, size_t workers,
                               struct tc_error *err) {
    const size_t count = shards->list.count;
    struct task *tasks = calloc(count + 1, sizeof *tasks);
    if (tasks == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < count; i++) {
        tasks[i].shard = &shards->list.items[i];
        tasks[i].first = i == 0 || tasks[i].shard->is_first ? &tasks[i] : tasks[i - 1].first;
    }
    enum tc_status status = run_round(pass, tasks, count, workers, err);
    pass->is_first_round = false;
    if (status == TC_OK)
        status = run_round(pass, tasks, count, workers, err);
    tc_progress_end(&pass->progress);
    for (size_t i = 0; i < count; i++)
        release(&tasks[i]);
    free(tasks);
    return status;
}

enum tc_status tc_query_aggregate(struct tc_query *query, const struct tc_aggregator *aggregator,
                                  struct tc_error *err) {
    const struct tc_trace *trace = query->trace;
    const size_t workers = tc_min(tc_min(trace->work.jobs, TC_MAX_PASS_WORKERS),
                                  trace->work_bytes / LEAST_BYTES_PER_WORKER + 1);
    struct tc_shards shards = {0};
    enum tc_status status = tc_shards_divide(query, workers, &shards, err);
    struct pass pass = {trace, aggregator, calloc(shards.list.count + 1, sizeof(struct task *)),
                        .is_first_round = true,
                        .progress = {.work = &trace->work, .stage = "replaying"}};
    tc_call_facts_init(&pass.facts, &trace->symbols);
    if (status == TC_OK)
        status = pass.queue == NULL ? TC_FAIL_NOMEM(err) : run_pass(&pass, &shards, workers, err);
    tc_call_facts_deinit(&pass.facts);
    free(pass.queue);
    free(shards.list.items);
    TC_TRY(status);
    TC_TRY(tc_trace_check_unchanged(trace, err));
    tc_query_keep_resolved(query);
    return TC_OK;
}

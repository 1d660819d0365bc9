/* The first pass. Each worker replays a part into a trie of its own, keyed by logged ids. Whoever
 * finishes a thread's last part joins them, and merges the result into the profile, where nodes are
 * keyed by function. So workers share nothing while they run, memory follows the distinct stacks
 * and not the number of threads, and names are looked up per node and not per event. */
#include "base/pool.h"
#include "read/aggregate.h"
#include "read/reader.h"
#include "replay/profile.h"
#include "replay/replay.h"
#include "trie/trie.h"

enum {
    MAX_WORKERS = 16,
    POOL_COUNT = 1 << 13,
    SUSPECT_DEPTH = 256,
    SUSPECT_DEPTH_BY_NODES = 1 << 24,
    LEAST_BYTES_PER_WORKER = 256 << 10
};

/* What has become of a part. */
struct outcome {
    struct tc_replay *replay;
    struct outcome *first; /* that of the thread's first part */
    /* In the first: */
    atomic_size_t unfinished; /* how many parts the thread still waits for */
    atomic_bool is_suspect;   /* of skipped frames, so this round's replays are no use */
};

struct survey {
    struct tc_profile *profile;
    struct outcome *outcomes; /* one for each part */
    struct tc_part **queue;   /* largest first, so that the workers finish together */
    size_t queued;
    bool may_infer; /* in the first round only */
    struct tc_progress progress;
    uint64_t total_ns; /* bounds every sum of times that a backend can make */
};

struct pool {
    struct tc_node *node;
    uint32_t function, era;
};

struct worker {
    struct survey *survey;
    struct tc_profile *profile;
    struct tc_pool *pool;
    struct tc_cursor cursor;
    struct tc_steps steps;
    struct tc_batch batch;
    struct pool *pools; /* or NULL */
    uint32_t era;       /* changes with the trie, which voids the pools */
};

/* For TC_POOLS_PAYLOADS: the node that takes the payloads of this one's function. */
static struct tc_node *pool_of(const struct worker *worker, struct tc_node *node) {
    struct pool *pool = &worker->pools[node->function % POOL_COUNT];
    if (TC_UNLIKELY(pool->function != node->function || pool->era != worker->era))
        *pool = (struct pool){node, node->function, worker->era};
    return pool->node;
}

/* Empties the worker's steps into the nodes that they name. */
static enum tc_status tally(struct worker *worker, const struct tc_part *part,
                            struct tc_error *err) {
    const struct tc_payload_ops *payload = worker->profile->backend->payload;
    struct tc_step *ends = worker->steps.list.items;
    const size_t count = tc_clip_steps(tc_profile_window(worker->profile, part->thread->log),
                                       worker->steps.list.items, worker->steps.list.count);
    for (size_t i = 0; i < count; i++) {
        struct tc_node *node = ends[i].node;
        tc_node_tally(node, ends[i].duration_ns);
        if (TC_UNLIKELY(ends[i].partial))
            node->partial_calls++;
        if (worker->pools != NULL)
            ends[i].node = pool_of(worker, node);
    }
    tc_steps_clear(&worker->steps);
    return payload != NULL ? payload->add(ends, count, err) : TC_OK;
}

struct placing {
    struct tc_profile *profile;
    uint32_t scope;
    uint64_t calls; /* of those shown */
};

static enum tc_status place_by_function(void *context, struct tc_trie *into, struct tc_node *parent,
                                        const struct tc_node *from, struct tc_node **place,
                                        struct tc_error *err) {
    struct placing *placing = context;
    struct tc_profile *profile = placing->profile;
    *place = NULL;
    if (from->calls == 0 && tc_filter_has_window(&profile->options.filter))
        return TC_OK;
    const struct tc_scoped_id id = {placing->scope, from->function};
    uint32_t function;
    TC_TRY(tc_functions_resolve(&profile->functions, id, &function, err));
    *place = parent;
    if (!tc_sieve_shows(&profile->sieve, parent, tc_profile_function(profile, function)))
        return TC_OK;
    placing->calls += from->calls;
    return tc_trie_child(into, parent, function, place, err);
}

static enum tc_status merge_into_profile(struct worker *worker, const struct tc_part *part,
                                         const struct tc_trie *trie, struct tc_error *err) {
    struct tc_profile *profile = worker->profile;
    struct tc_thread_report *report = tc_report_of(worker->profile, part->thread);
    uint64_t ns = 0;
    for (const struct tc_node *root = trie->root->first_child; root != NULL;
         root = root->next_sibling)
        ns += root->total_ns;
    struct placing placing = {profile, tc_scope_of(profile->trace, part->thread->log), 0};
    struct tc_trie *into = profile->stacks.items[report->stacks].trie;
    tc_pool_lock(worker->pool);
    worker->survey->total_ns += ns;
    const enum tc_status status =
        worker->survey->total_ns > TC_MAX_TIME_NS
            ? TC_FAIL(err, TC_LIMIT, "the threads' times come to more than 292 years")
            : tc_trie_merge_placed(into, into->root, trie, place_by_function, &placing, err);
    tc_pool_unlock(worker->pool);
    report->calls += placing.calls;
    return status;
}

static enum tc_status end_stretch(struct worker *worker, const struct tc_part *part,
                                  struct tc_replay *replay, struct tc_error *err) {
    if (!replay->in_stretch)
        return TC_OK;
    TC_TRY(tc_replay_end_stretch(replay, &worker->steps, err));
    TC_TRY(tally(worker, part, err));
    worker->era++;
    return merge_into_profile(worker, part, replay->trie, err);
}

static enum tc_status survey_aggregate(struct worker *worker, const struct tc_part *part,
                                       struct tc_error *err) {
    const struct tc_profile *profile = worker->profile;
    const struct tc_log *log = part->thread->log;
    const struct tc_clock clock = tc_profile_clock(profile, log);
    const bool as_counts = log->reader->lacks_counts && profile->options.weight == TC_WEIGHT_COUNT;
    struct tc_trie *trie;
    TC_TRY(tc_trie_create(profile->backend->payload, &trie, err));
    enum tc_status status =
        tc_aggregate_load(log, part->thread->events, &clock, as_counts, trie, err);
    if (status == TC_OK)
        status = merge_into_profile(worker, part, trie, err);

    tc_trie_destroy(trie);
    return status;
}

/* Nothing ties a log to a binary, but a rebuilt one soon lacks a sled that the log has used. */
static uint64_t count_impossible(const struct tc_symbols *symbols, const struct tc_batch *batch) {
    uint64_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct tc_event *event = &batch->events[i];
        const struct tc_map_function *function =
            tc_event_is_exit(event) ? tc_symbols_find(symbols, event->function) : NULL;
        if (function == NULL || (function->sled_kinds & 1U << TC_SLED_TAIL_EXIT) != 0)
            continue; /* some machines log a tail exit as a plain one */
        count += event->kind == TC_EVENT_TAIL_EXIT || !(function->sled_kinds & 1U << TC_SLED_EXIT);
    }
    return count;
}

/* Skipped frames can make the stack and the trie grow without end. A gap would have the stretch
 * before it merged, past redoing. */
static bool looks_suspect(const struct tc_replay *replay, const struct tc_batch *batch) {
    return replay->has_doubt || batch->gap ||
           (replay->stack.frames.count > SUSPECT_DEPTH &&
            replay->stack.frames.count * replay->trie->node_count > SUSPECT_DEPTH_BY_NODES);
}

/* Frames open at the end are suspect only if they could be what a loop of throws leaves. */
static enum tc_status ends_suspect(const struct tc_replay *replay, bool *suspect,
                                   struct tc_error *err) {
    const uint64_t *counts = replay->repairs.counts;

    *suspect = replay->stack.frames.count > 1 && counts[TC_REPAIR_MISSING_ENTRY] > 0 &&
               counts[TC_REPAIR_STRAY_EXIT] > 0;
    return *suspect ? TC_OK : tc_stack_has_repeat(&replay->stack, suspect, err);
}

static struct outcome *outcome_of(const struct worker *worker, const struct tc_part *part) {
    return &worker->survey->outcomes[part - worker->profile->parts.list.items];
}

static enum tc_status replay_part(struct worker *worker, const struct tc_part *part,
                                  struct tc_replay *replay, struct tc_error *err) {
    struct tc_batch *batch = &worker->batch;
    atomic_bool *is_suspect = &outcome_of(worker, part)->first->is_suspect;
    worker->era++;
    tc_part_start_cursor(part, &worker->profile->options.filter,
                         &tc_report_of(worker->profile, part->thread)->missing_exits,
                         &worker->cursor);
    do {
        TC_TRY(tc_cursor_next(&worker->cursor, batch, TC_BATCH_EVENTS, err));
        if (tc_part_is_first(part) && replay->event_count == 0)
            tc_report_of(worker->profile, part->thread)->impossible_events =
                count_impossible(&worker->profile->trace->symbols, batch);
        TC_TRY(tc_replay_batch(replay, batch, &worker->steps, err));
        if (worker->survey->may_infer && (*is_suspect || looks_suspect(replay, batch))) {
            *is_suspect = true;
            tc_steps_clear(&worker->steps);
            break;
        }
        replay->needs_context |= batch->gap && replay->plan.is_later_part;
        TC_TRY(batch->gap && !replay->needs_context ? end_stretch(worker, part, replay, err)
                                                    : tally(worker, part, err));
        tc_progress_advance(&worker->survey->progress, batch->bytes);
    } while (!batch->last && !replay->needs_context);
    tc_repairs_add(&replay->repairs, &worker->cursor.repairs);
    return TC_OK;
}

static void close_report(struct worker *worker, const struct tc_part *part,
                         struct tc_replay *replay) {
    struct tc_thread_report *report = tc_report_of(worker->profile, part->thread);
    const uint64_t first_ticks = tc_min(part->thread->events->first_ticks, replay->now_ticks);
    report->events = replay->event_count;
    report->start_ns = tc_clock_ns(&replay->plan.clock, first_ticks);
    report->end_ns = tc_clock_ns(&replay->plan.clock, replay->now_ticks);
    report->lookahead = replay->notes;
    replay->notes = (struct tc_lookahead){0};
    tc_pool_lock(worker->pool);
    tc_repairs_add(&worker->profile->repairs[part->thread->about.log], &replay->repairs);
    tc_pool_unlock(worker->pool);
}

static void release(struct outcome *outcome) {
    tc_replay_destroy(outcome->replay);
    outcome->replay = NULL;
}

/* Whether the survey needs more of each call than its node's tallies. */
static bool needs_steps(const struct tc_profile *profile) {
    const struct tc_options *options = &profile->options;
    if (tc_filter_has_window(&options->filter))
        return true;
    if ((profile->backend->traits & TC_PAYLOADS_FOR_GRANULARITY) != 0)
        return options->granularity_ns > 0 || options->max_bytes > 0;
    return profile->backend->payload != NULL;
}

static enum tc_status create_replay(const struct worker *worker, const struct tc_part *part,
                                    struct tc_replay **replay, struct tc_error *err) {
    const struct tc_profile *profile = worker->profile;
    const struct tc_replay_plan plan = {.clock = tc_profile_clock(profile, part->thread->log),
                                        .first_ticks = part->thread->events->first_ticks,
                                        .payload = profile->backend->payload,
                                        .missing_exits =
                                            &tc_report_of(profile, part->thread)->missing_exits,
                                        .first_event = part->first_event,
                                        .takes_notes = tc_profile_has_timeline(profile),
                                        .tallies = !needs_steps(profile),
                                        .is_later_part = !tc_part_is_first(part)};
    return tc_replay_create(&plan, replay, err);
}

/* Here and below, `part` is the thread's first. */
static enum tc_status join_parts(struct worker *worker, const struct tc_part *part,
                                 struct outcome *first, struct tc_error *err) {
    for (struct outcome *outcome = first; !tc_part_is_last(part); release(outcome)) {
        part++;
        outcome++;
        if (first->is_suspect)
            continue;
        if (tc_replay_can_join(first->replay, outcome->replay)) {
            TC_TRY(tc_replay_join(first->replay, outcome->replay, &worker->steps, err));
            TC_TRY(tally(worker, part, err));
        } else {
            TC_TRY(replay_part(worker, part, first->replay, err));
        }
    }
    return TC_OK;
}

/* Rule 7 leaves a suspect thread to the second round. */
static enum tc_status finish_thread(struct worker *worker, struct tc_part *part,
                                    struct outcome *first, struct tc_error *err) {
    worker->era++;
    TC_TRY(join_parts(worker, part, first, err));
    bool is_suspect = first->is_suspect;
    if (!is_suspect && worker->survey->may_infer)
        TC_TRY(ends_suspect(first->replay, &is_suspect, err));
    if (is_suspect) {
        first->is_suspect = true;
        release(first);
        return tc_unwind_infer(part, &tc_report_of(worker->profile, part->thread)->missing_exits,
                               err);
    }
    TC_TRY(end_stretch(worker, part, first->replay, err));
    close_report(worker, part, first->replay);
    release(first);
    return TC_OK;
}

static enum tc_status survey_part(struct worker *worker, struct tc_part *part,
                                  struct tc_error *err) {
    if (tc_log_is_aggregate(part->thread->log))
        return survey_aggregate(worker, part, err);
    struct outcome *outcome = outcome_of(worker, part);
    TC_TRY(create_replay(worker, part, &outcome->replay, err));
    TC_TRY(replay_part(worker, part, outcome->replay, err));
    if (--outcome->first->unfinished > 0)
        return TC_OK;
    return finish_thread(worker, part - (outcome - outcome->first), outcome->first, err);
}

/* Some filters show a function on one stack and not on another. */
static bool pools_payloads(const struct tc_profile *profile) {
    const struct tc_filter *filter = &profile->options.filter;
    return (profile->backend->traits & TC_POOLS_PAYLOADS) != 0 && filter->focus.count == 0 &&
           filter->max_depth == 0;
}

static enum tc_status run_worker(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct survey *survey = context;
    struct worker worker = {.survey = survey, .profile = survey->profile, .pool = pool};
    enum tc_status status = TC_OK;
    if (pools_payloads(survey->profile)) {
        worker.pools = tc_allocate_table(POOL_COUNT, sizeof *worker.pools);
        status = worker.pools == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
    }
    for (size_t i; status == TC_OK && tc_pool_draw(pool, survey->queued, &i);)
        if (survey_part(&worker, survey->queue[i], err) != TC_OK)
            status = tc_error_prefix(err, "%s", survey->queue[i]->thread->log->name);
    tc_cursor_deinit(&worker.cursor);
    tc_steps_deinit(&worker.steps);
    tc_batch_deinit(&worker.batch);
    free(worker.pools);
    return status;
}

static int compare_sizes(const void *a, const void *b) {
    return tc_compare((*(const struct tc_part *const *)b)->bytes,
                      (*(const struct tc_part *const *)a)->bytes);
}

static enum tc_status run_round(struct survey *survey, size_t workers, struct tc_error *err) {
    survey->progress.done = survey->progress.total = 0;
    for (size_t i = 0; i < survey->queued; i++) {
        struct outcome *first =
            survey->outcomes[survey->queue[i] - survey->profile->parts.list.items].first;
        first->unfinished++;
        first->is_suspect = false;
        survey->progress.total += survey->queue[i]->bytes;
    }
    qsort(survey->queue, survey->queued, sizeof(struct tc_part *), compare_sizes);
    return tc_pool_run(tc_min(workers, survey->queued), run_worker, survey, err);
}

static enum tc_status run_survey(struct survey *survey, size_t workers, struct tc_error *err) {
    const struct tc_parts *parts = &survey->profile->parts;
    struct outcome *first = survey->outcomes;
    for (size_t i = 0; i < parts->list.count; i++) {
        first = tc_part_is_first(&parts->list.items[i]) ? &survey->outcomes[i] : first;
        survey->outcomes[i].first = first;
        survey->queue[survey->queued++] = &parts->list.items[i];
    }
    survey->may_infer = !survey->profile->options.no_inference;
    enum tc_status status = run_round(survey, workers, err);
    survey->may_infer = false;
    survey->queued = 0;
    for (size_t i = 0; i < parts->list.count; i++)
        if (survey->outcomes[i].first->is_suspect)
            survey->queue[survey->queued++] = &parts->list.items[i];
    if (status == TC_OK && survey->queued > 0)
        status = run_round(survey, workers, err);
    tc_progress_end(&survey->progress);
    for (size_t i = 0; i < parts->list.count; i++)
        release(&survey->outcomes[i]);
    return status;
}

enum tc_status tc_profile_survey(struct tc_profile *profile, struct tc_error *err) {
    const struct tc_trace *trace = profile->trace;
    const size_t workers = tc_min(tc_min(trace->work.jobs, MAX_WORKERS),
                                  trace->work_bytes / LEAST_BYTES_PER_WORKER + 1);
    TC_TRY(
        tc_parts_divide(profile->taken.items, profile->taken.count, workers, &profile->parts, err));
    for (size_t i = 0; i < trace->logs.count; i++)
        profile->repairs[i] = trace->logs.items[i].repairs;
    const size_t count = profile->parts.list.count;
    struct survey survey = {.profile = profile,
                            .outcomes = calloc(count + 1, sizeof *survey.outcomes),
                            .queue = calloc(count + 1, sizeof(struct tc_part *)),
                            .progress = {.work = &trace->work, .stage = "replaying"}};
    const enum tc_status status = survey.outcomes == NULL || survey.queue == NULL
                                      ? TC_FAIL_NOMEM(err)
                                      : run_survey(&survey, workers, err);
    free(survey.outcomes);
    free(survey.queue);
    return status;
}

/* The first pass. Each worker replays a part into a trie of its own. Whoever finishes a thread's
 * last part joins them, and merges the result into the profile. So workers share nothing while they
 * run, and memory follows the distinct stacks and not the number of threads.
 *
 * A thread that may have skipped frames is left to rule 7 and a second round. Which threads those
 * are depends on the parts, so the signs here must cover `has_doubt` of an outline, which does not.
 */
#include "event/reader.h"
#include "profile/aggregate.h"
#include "trie/trie.h"

enum {
    MAX_WORKERS = 16,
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
};

struct worker {
    struct survey *survey;
    struct tc_profile *profile;
    struct tc_pool *pool;
    struct tc_cursor cursor;
    struct tc_steps steps;
    struct tc_batch batch;
    struct tc_tally tally;
};

static enum tc_status end_stretch(struct worker *worker, const struct tc_part *part,
                                  struct tc_replay *replay, struct tc_error *err) {
    if (!replay->in_stretch)
        return TC_OK;
    TC_TRY(tc_replay_end_stretch(replay, &worker->steps, err));
    TC_TRY(tc_tally_steps(&worker->tally, part, &worker->steps, err));
    tc_tally_change_trie(&worker->tally);
    return tc_tally_merge(&worker->tally, part, replay->trie, err);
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
    *suspect = replay->stack.frames.count > 1 && replay->repairs.counts[TC_REPAIR_STRAY_EXIT] > 0;
    return *suspect ? TC_OK : tc_stack_has_repeat(&replay->stack, suspect, err);
}

static struct outcome *outcome_of(const struct worker *worker, const struct tc_part *part) {
    return &worker->survey->outcomes[part - worker->profile->parts.list.items];
}

static bool may_infer(const struct worker *worker, const struct tc_part *part) {
    return worker->survey->may_infer && !part->thread->log->has_all_exits;
}

static enum tc_status replay_part(struct worker *worker, const struct tc_part *part,
                                  struct tc_replay *replay, struct tc_error *err) {
    struct tc_batch *batch = &worker->batch;
    atomic_bool *is_suspect = &outcome_of(worker, part)->first->is_suspect;
    tc_tally_change_trie(&worker->tally);
    tc_part_start_cursor(part, &worker->profile->options.filter,
                         &tc_report_of(worker->profile, part->thread)->missing_exits,
                         &worker->cursor);
    do {
        TC_TRY(tc_cursor_next(&worker->cursor, batch, TC_BATCH_EVENTS, err));
        if (tc_part_is_first(part) && replay->event_count == 0)
            tc_report_of(worker->profile, part->thread)->impossible_events =
                count_impossible(&worker->profile->trace->symbols, batch);
        TC_TRY(tc_replay_batch(replay, batch, &worker->steps, err));
        if (may_infer(worker, part) && (*is_suspect || looks_suspect(replay, batch))) {
            *is_suspect = true;
            tc_steps_clear(&worker->steps);
            break;
        }
        replay->needs_context |= batch->gap && replay->plan.is_later_part;
        TC_TRY(batch->gap && !replay->needs_context
                   ? end_stretch(worker, part, replay, err)
                   : tc_tally_steps(&worker->tally, part, &worker->steps, err));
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

static enum tc_status create_replay(const struct worker *worker, const struct tc_part *part,
                                    struct tc_replay **replay, struct tc_error *err) {
    const struct tc_profile *profile = worker->profile;
    const struct tc_replay_plan plan = {.clock = tc_profile_clock(profile, part->thread->log),
                                        .first_ticks = part->thread->events->first_ticks,
                                        .payload = profile->backend->payload,
                                        .missing_exits =
                                            &tc_report_of(profile, part->thread)->missing_exits,
                                        .details = tc_profile_details(profile, part->thread->log),
                                        .first_event = part->first_event,
                                        .takes_notes = tc_profile_has_timeline(profile),
                                        .tallies = !tc_tally_needs_steps(profile),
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
            TC_TRY(tc_tally_steps(&worker->tally, part, &worker->steps, err));
        } else {
            TC_TRY(replay_part(worker, part, first->replay, err));
        }
    }
    return TC_OK;
}

/* Rule 7 leaves a suspect thread to the second round. */
static enum tc_status finish_thread(struct worker *worker, struct tc_part *part,
                                    struct outcome *first, struct tc_error *err) {
    tc_tally_change_trie(&worker->tally);
    TC_TRY(join_parts(worker, part, first, err));
    bool is_suspect = first->is_suspect;
    if (!is_suspect && may_infer(worker, part))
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
    if (tc_log_holds_sums(part->thread->log))
        return tc_tally_aggregate(&worker->tally, part, err);
    struct outcome *outcome = outcome_of(worker, part);
    TC_TRY(create_replay(worker, part, &outcome->replay, err));
    TC_TRY(replay_part(worker, part, outcome->replay, err));
    if (--outcome->first->unfinished > 0)
        return TC_OK;
    return finish_thread(worker, part - (outcome - outcome->first), outcome->first, err);
}

static enum tc_status run_worker(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct survey *survey = context;
    struct worker worker = {.survey = survey, .profile = survey->profile, .pool = pool};
    enum tc_status status = tc_tally_init(&worker.tally, survey->profile, pool, err);
    for (size_t i; status == TC_OK && tc_pool_draw(pool, survey->queued, &i);)
        if (survey_part(&worker, survey->queue[i], err) != TC_OK)
            status = tc_error_prefix(err, "%s", survey->queue[i]->thread->log->name);
    tc_cursor_deinit(&worker.cursor);
    tc_steps_deinit(&worker.steps);
    tc_batch_deinit(&worker.batch);
    tc_tally_deinit(&worker.tally);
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

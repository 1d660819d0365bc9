/* The first pass. Each worker replays a thread into a trie of its own, keyed by logged ids, then
 * merges that into the profile, where nodes are keyed by function. So memory follows the distinct
 * stacks and not the number of threads, and names are looked up per node and not per event. */
#include "base/pool.h"
#include "replay/profile.h"
#include "replay/replay.h"
#include "trie/trie.h"

struct survey {
    struct tc_profile *profile;
    const struct tc_trace_thread **queue; /* largest first, so that the workers finish together */
    struct tc_progress progress;
    uint64_t total_span_ns; /* bounds every sum of times that a backend can make */
};

struct worker {
    struct survey *survey;
    struct tc_pool *pool;
    struct tc_replay replay;
    struct tc_steps *steps;
};

static enum tc_status tally(const struct tc_payload_ops *payload, const struct tc_steps *steps,
                            struct tc_error *err) {
    const struct tc_step *ends = steps->list.items;
    const size_t count = steps->list.count;
    for (size_t i = 0; i < count; i++) {
        struct tc_node *node = ends[i].node;
        node->calls++;
        node->total_ns += ends[i].duration_ns;
        if (TC_UNLIKELY(ends[i].partial))
            node->partial_calls++;
    }
    return payload != NULL ? payload->add(ends, count, err) : TC_OK;
}

static enum tc_status place_by_function(void *context, struct tc_trie *into, struct tc_node *parent,
                                        const struct tc_node *from, struct tc_node **place,
                                        struct tc_error *err) {
    struct tc_profile *profile = context;
    uint32_t function;
    TC_TRY(tc_functions_resolve(&profile->functions, from->function, &function, err));
    return tc_trie_child(into, parent, function, place, err);
}

static enum tc_status merge_stretch(struct worker *worker, const struct tc_thread_report *report,
                                    struct tc_error *err) {
    struct tc_profile *profile = worker->survey->profile;
    tc_pool_lock(worker->pool);
    const enum tc_status status =
        tc_trie_merge_placed(profile->stacks.items[report->stacks].trie, worker->replay.trie,
                             place_by_function, profile, err);
    tc_pool_unlock(worker->pool);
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

static enum tc_status close_report(struct worker *worker, struct tc_thread_report *report,
                                   struct tc_log_report *log, uint64_t impossible_events,
                                   struct tc_error *err) {
    const struct tc_replay *replay = &worker->replay;
    struct survey *survey = worker->survey;
    report->events = replay->event_count;
    report->start_ns = tc_clock_ns(&replay->clock, replay->cursor.thread->first_ticks);
    report->end_ns = tc_clock_ns(&replay->clock, replay->now_ticks);
    tc_pool_lock(worker->pool);
    tc_repairs_add(&log->repairs, &replay->repairs);
    tc_repairs_add(&log->repairs, &replay->cursor.repairs);
    log->impossible_events += impossible_events;
    survey->total_span_ns += report->end_ns - report->start_ns;
    const bool fits = survey->total_span_ns <= TC_MAX_TIME_NS &&
                      replay->cursor.thread->first_ticks <= replay->clock.last_ticks;
    tc_pool_unlock(worker->pool);
    return fits ? TC_OK
                : TC_FAIL(err, TC_LIMIT, "%s: the threads' times come to more than 292 years",
                          replay->cursor.log->name);
}

static enum tc_status survey_thread(struct worker *worker, const struct tc_trace_thread *thread,
                                    struct tc_error *err) {
    struct tc_profile *profile = worker->survey->profile;
    struct tc_thread_report *report = &profile->threads[thread - profile->trace->threads.items];
    struct tc_replay *replay = &worker->replay;
    const bool for_timeline = (profile->backend->traits & TC_WRITES_TIMELINE) != 0;
    tc_replay_start(replay, thread->log, thread->events, for_timeline ? &report->lookahead : NULL);
    uint64_t impossible_events = 0;
    uint64_t calls = 0;
    while (!tc_replay_ended(replay)) {
        const uint64_t done = tc_cursor_bytes_done(&replay->cursor);
        TC_TRY(tc_replay_next(replay, worker->steps, err));
        TC_TRY(tally(replay->payload, worker->steps, err));
        calls += worker->steps->list.count;
        if (done == 0)
            impossible_events = count_impossible(&profile->trace->symbols, &worker->steps->batch);
        if (worker->steps->ends_stretch)
            TC_TRY(merge_stretch(worker, report, err));
        tc_progress_advance(&worker->survey->progress,
                            tc_cursor_bytes_done(&replay->cursor) - done);
    }
    report->calls = calls;
    return close_report(worker, report, &profile->logs[thread->about.log], impossible_events, err);
}

static enum tc_status survey_threads(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct survey *survey = context;
    const struct tc_profile *profile = survey->profile;
    struct worker worker = {
        .survey = survey,
        .pool = pool,
        .replay = {.pass = TC_PASS_SURVEY, .payload = profile->backend->payload},
        .steps = tc_steps_create()};
    enum tc_status status = worker.steps == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
    for (size_t i; status == TC_OK && tc_pool_draw(pool, profile->trace->threads.count, &i);)
        status = survey_thread(&worker, survey->queue[i], err);
    tc_replay_deinit(&worker.replay);
    tc_steps_destroy(worker.steps);
    return status;
}

static int compare_sizes(const void *a, const void *b) {
    return tc_compare((*(const struct tc_trace_thread *const *)b)->events->bytes,
                      (*(const struct tc_trace_thread *const *)a)->events->bytes);
}

enum tc_status tc_profile_survey(struct tc_profile *profile, struct tc_error *err) {
    const struct tc_trace *trace = profile->trace;
    const size_t count = trace->threads.count;
    struct survey survey = {
        .profile = profile,
        .queue = calloc(count + 1, sizeof(const struct tc_trace_thread *)),
        .progress = {.work = &trace->work, .stage = "replaying", .total = trace->bytes}};
    if (survey.queue == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < count; i++)
        survey.queue[i] = &trace->threads.items[i];
    qsort(survey.queue, count, sizeof(const struct tc_trace_thread *), compare_sizes);
    for (size_t i = 0; i < trace->logs.count; i++)
        profile->logs[i].repairs = trace->logs.items[i].repairs;
    const enum tc_status status =
        tc_pool_run(tc_min(trace->work.jobs, count), survey_threads, &survey, err);
    tc_progress_end(&survey.progress);
    free(survey.queue);
    return status;
}

#include "record/follow/round.h"

#include "base/pool.h"

enum { MOST_UNWRITTEN_FIBRE_NOTES = 1 << 20 };

struct round {
    struct tc_crew *crew;
    enum tc_round_extent extent;
    atomic_size_t workers_started;
};

void tc_crew_deinit(struct tc_crew *crew) {
    for (size_t i = 0; i < TC_COUNT(crew->workers); i++) {
        tc_block_encoder_destroy(crew->workers[i].bench.writer.encoder);
        tc_sites_deinit(&crew->workers[i].bench.sites);
        tc_lane_release(&crew->workers[i].spare);
    }
    free(crew->chosen.items);
    free(crew->jobs.items);
}

static enum tc_status write_own(struct tc_follower *follower, const struct tc_workbench *bench,
                                struct tc_error *err) {
    return tc_live_track_write(&follower->own, bench->writer, false, err);
}

static enum tc_status follow(struct tc_follower *follower, struct tc_workbench *bench,
                             struct tc_fibres *fibres, uint64_t until, struct tc_error *err) {
    TC_TRY(tc_follow(follower, bench, fibres, until, err));
    return tc_lane_is_full(&follower->own.lane) ? write_own(follower, bench, err) : TC_OK;
}

/* Unless it is to take all, it stays out of the page being written, which would slow the thread. */
static enum tc_status drain(const struct round *round, struct tc_follower *follower,
                            struct tc_workbench *bench, struct tc_error *err) {
    struct tc_stream *stream = &follower->stream;
    const bool takes_all = round->extent >= TC_ROUND_ALL || stream->is_last_reading;
    while (!follower->needs_fibres && tc_stream_peek(stream) != NULL &&
           (takes_all || stream->full_pages > 0))
        TC_TRY(follow(follower, bench, NULL, UINT64_MAX, err));
    return write_own(follower, bench, err);
}

static void swap_events(struct tc_lane *a, struct tc_lane *b) {
    const struct tc_lane first = *a;
    a->events = b->events;
    b->events = first.events;
}

static enum tc_status drain_alone(const struct round *round, struct tc_follower *follower,
                                  struct tc_round_worker *worker, struct tc_error *err) {
    swap_events(&follower->own.lane, &worker->spare);
    const enum tc_status status = drain(round, follower, &worker->bench, err);
    swap_events(&follower->own.lane, &worker->spare);
    tc_lane_release(&follower->own.lane);
    return status;
}

/* Moves the thread with the earliest note to the front, and those with none up to `horizon` past
 * the count. Returns the time of the next thread's note. */
static uint64_t bring_earliest(struct tc_recorded_thread **threads, size_t *count,
                               uint64_t horizon) {
    uint64_t earliest = UINT64_MAX;
    uint64_t second = horizon;
    for (size_t i = 0; i < *count;) {
        struct tc_recorded_thread *thread = threads[i];
        const struct tc_note *note = tc_stream_peek(&thread->follower.stream);
        const bool is_spent = note == NULL || note->ticks > horizon;
        size_t place;
        if (is_spent) {
            place = --*count;
        } else {
            second = tc_min(second, tc_max(earliest, note->ticks));
            place = note->ticks <= earliest ? 0 : i;
            earliest = tc_min(earliest, note->ticks);
        }
        threads[i] = threads[place];
        threads[place] = thread;
        i += !is_spent;
    }
    return second;
}

/* A note from before the horizon may be unfinished, but then its thread still has the fibre. */
static enum tc_status drain_together(const struct round *round, struct tc_recorded_thread **threads,
                                     size_t count, struct tc_workbench *bench,
                                     struct tc_error *err) {
    struct tc_fibres *fibres = &threads[0]->process->fibres;
    const uint64_t horizon = round->extent == TC_ROUND_LAST ? UINT64_MAX : tc_ticks();
    for (size_t i = 0; i < count; i++) {
        tc_stream_count_pages(&threads[i]->follower.stream);
        threads[i]->follower.needs_fibres = false;
    }
    for (size_t left = count;;) {
        const uint64_t until = bring_earliest(threads, &left, horizon);
        if (left == 0)
            break;
        struct tc_follower *follower = &threads[0]->follower;
        if (threads[0]->is_new) /* its stack may be where a fibre's was */
            TC_TRY(tc_fibres_end(fibres, follower->own.stack, bench->writer, err));
        threads[0]->is_new = false;
        TC_TRY(follow(follower, bench, fibres, until, err));
        if (fibres->unwritten_notes > MOST_UNWRITTEN_FIBRE_NOTES)
            TC_TRY(tc_fibres_write(fibres, bench->writer, false, err));
    }
    for (size_t i = 0; i < count; i++) {
        TC_TRY(write_own(&threads[i]->follower, bench, err));
        tc_lane_release(&threads[i]->follower.own.lane);
    }
    return round->extent >= TC_ROUND_ALL ? tc_fibres_write(fibres, bench->writer, false, err)
                                         : TC_OK;
}

static enum tc_status work(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct round *round = context;
    struct tc_crew *crew = round->crew;
    struct tc_round_worker *worker = &crew->workers[round->workers_started++];
    worker->bench.catalog = crew->catalog;
    worker->bench.writer.packer = crew->packer;
    worker->bench.writer.marker = tc_catalog_marker(crew->catalog);
    if (worker->bench.writer.encoder == NULL)
        TC_TRY(tc_block_encoder_create(true, &worker->bench.writer.encoder, err));
    for (size_t job; tc_pool_draw(pool, crew->jobs.count - 1, &job);) {
        struct tc_recorded_thread **threads = crew->chosen.items + crew->jobs.items[job];
        const size_t count = crew->jobs.items[job + 1] - crew->jobs.items[job];
        TC_TRY(threads[0]->process->has_fibres
                   ? drain_together(round, threads, count, &worker->bench, err)
                   : drain_alone(round, &threads[0]->follower, worker, err));
    }
    return TC_OK;
}

static bool is_chosen(struct tc_recorded_thread *thread, enum tc_round_extent extent) {
    struct tc_stream *stream = &thread->follower.stream;
    stream->is_last_reading = thread->has_ended || extent == TC_ROUND_LAST;
    tc_stream_count_pages(stream);
    if (thread->process->has_fibres)
        return true;
    if (extent >= TC_ROUND_ALL || thread->has_ended)
        return tc_stream_peek(stream) != NULL;
    return stream->full_pages >= (extent == TC_ROUND_BLOCKS ? TC_BLOCK_PAGES : 1);
}

static int compare_processes(const void *a, const void *b) {
    return tc_compare((*(struct tc_recorded_thread *const *)a)->process->identity,
                      (*(struct tc_recorded_thread *const *)b)->process->identity);
}

/* The list of jobs ends with the number of threads. `pages` is how many are full. */
static enum tc_status plan(struct tc_crew *crew, const struct tc_roster *roster,
                           enum tc_round_extent extent, size_t *pages, struct tc_error *err) {
    crew->chosen.count = crew->jobs.count = *pages = 0;
    for (size_t i = 0; i < roster->threads.count; i++) {
        struct tc_recorded_thread *thread = roster->threads.items[i];
        if (!thread->has_predecessor && is_chosen(thread, extent))
            TC_TRY(TC_PUSH(&crew->chosen, thread, err));
    }
    TC_SORT(&crew->chosen, compare_processes);
    for (size_t i = 0; i < crew->chosen.count; i++) {
        struct tc_recorded_thread *const *thread = &crew->chosen.items[i];
        *pages += (*thread)->follower.stream.full_pages;
        if (i == 0 || !(*thread)->process->has_fibres || (*thread)->process != thread[-1]->process)
            TC_TRY(TC_PUSH(&crew->jobs, i, err));
    }
    return TC_PUSH(&crew->jobs, crew->chosen.count, err);
}

enum tc_status tc_run_round(struct tc_crew *crew, struct tc_roster *roster,
                            enum tc_round_extent extent, bool *is_complete, struct tc_error *err) {
    size_t pages;
    TC_TRY(plan(crew, roster, extent, &pages, err));
    /* Each busy thread has a core, and one worker keeps up with two of them. */
    const size_t worth = tc_min(crew->jobs.count - 1, pages / (2 * TC_BLOCK_PAGES) + 1);
    struct round round = {crew, .extent = extent};
    TC_TRY(tc_pool_run(tc_min(tc_min(worth, tc_pool_cores()), TC_MOST_RECORDING_WORKERS), work,
                       &round, err));
    *is_complete = true;
    for (size_t i = 0; i < roster->threads.count; i++) {
        struct tc_recorded_thread *thread = roster->threads.items[i];
        thread->process->has_fibres |= thread->follower.needs_fibres;
        *is_complete &= !thread->follower.needs_fibres &&
                        !(thread->successor != NULL && tc_thread_is_done(thread));
    }
    return tc_roster_drop(roster, extent == TC_ROUND_LAST && *is_complete,
                          crew->workers[0].bench.writer, err);
}

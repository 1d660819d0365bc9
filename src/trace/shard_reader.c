#include "trace/shard_reader.h"

enum tc_status tc_shard_create_replay(const struct tc_shard *shard, struct tc_replay_plan plan,
                                      struct tc_replay **replay, struct tc_steps *steps,
                                      struct tc_error *err) {
    const struct tc_resolved_track *resolved = shard->resolved;
    plan.clock = tc_track_clock(resolved);
    plan.first_ticks = resolved->track->events->first_ticks;
    plan.has_steady_clock = resolved->track->log->is_recording;
    plan.details = resolved->track->log->is_recording ? plan.details : NULL;
    plan.history = resolved->is_kept ? &resolved->history : NULL;
    plan.follows_jumps = resolved->follows_jumps;
    plan.marker = resolved->marker;
    plan.is_later_shard = !resolved->is_kept && !shard->is_first;
    TC_TRY(tc_replay_create(&plan, replay, err));
    return resolved->is_kept ? tc_replay_resume(*replay, shard->checkpoints, steps, err) : TC_OK;
}

void tc_shard_reader_deinit(struct tc_shard_reader *reader) {
    tc_cursor_deinit(&reader->cursor);
    free(reader->filter.block.items);
}

enum tc_status tc_shard_reader_start(struct tc_shard_reader *reader, const struct tc_shard *shard,
                                     struct tc_error *err) {
    const struct tc_resolved_track *resolved = shard->resolved;
    uint64_t first_event = shard->range.first_event;
    reader->shard = shard;
    reader->batches_left = shard->batches;
    tc_cursor_start(&reader->cursor, resolved->track->log, resolved->track->events,
                    shard->range.first_segment, shard->range.first_segment);
    reader->cursor.wanted = resolved->wanted;
    if (shard->checkpoints > 0) {
        const struct tc_checkpoint *start =
            &resolved->history.checkpoints.items[shard->checkpoints - 1];
        first_event = start->event;
        TC_TRY(tc_cursor_seek(&reader->cursor, &start->position, err));
    }
    return tc_exit_filter_start(&reader->filter, &resolved->missing_exits, first_event, err);
}

enum tc_status tc_shard_reader_next(struct tc_shard_reader *reader, struct tc_batch *batch,
                                    struct tc_error *err) {
    struct tc_cursor *cursor = &reader->cursor;
    if (tc_cursor_has_ended(cursor))
        cursor->end_segment = tc_track_interval_end(reader->shard->resolved->track,
                                                    cursor->end_segment, &(uint64_t){0});
    TC_TRY(tc_cursor_next(cursor, batch, TC_BATCH_EVENTS, err));
    const bool ends_range = batch->last && batch->end_segment == reader->shard->range.end_segment;
    reader->batches_left = ends_range ? 0 : reader->batches_left - 1;
    return tc_exit_filter_apply(&reader->filter, batch, err);
}

static bool ends_in_doubt(const struct tc_replay *replay, const struct tc_batch *batch) {
    const struct tc_event *last = tc_batch_last_timed(batch);
    const struct tc_batch before = {.count = (size_t)(last - batch->events),
                                    .events = batch->events};
    return !tc_is_plain_step(&replay->plan.clock, replay->now_ticks - replay->set_back.ticks,
                             last->ticks) ||
           (before.count > 0 && last->ticks < tc_batch_last_timed(&before)->ticks);
}

static bool ends_in_jump(const struct tc_replay *replay, const struct tc_batch *batch) {
    return replay->plan.marker != NULL &&
           tc_may_jump(replay->plan.marker, tc_batch_last_timed(batch));
}

enum tc_status tc_shard_replay_batch(const struct tc_shard *shard, struct tc_replay *replay,
                                     struct tc_batch *batch, struct tc_steps *steps,
                                     struct tc_error *err) {
    const struct tc_track *track = shard->resolved->track;
    if (batch->last && batch->count > 0 &&
        (ends_in_doubt(replay, batch) || ends_in_jump(replay, batch)))
        TC_TRY(tc_batch_find_sequel(batch, track->log, track->events, err));
    return tc_replay_batch(replay, batch, steps, err);
}

#include "trace/track.h"

void tc_resolved_track_destroy(struct tc_resolved_track *resolved) {
    for (struct tc_resolved_track *next; resolved != NULL; resolved = next) {
        next = resolved->next;
        tc_spill_deinit(&resolved->missing_exits);
        tc_history_deinit(&resolved->history);
        free(resolved);
    }
}

struct tc_clock tc_track_clock(const struct tc_resolved_track *resolved) {
    const struct tc_clock *clock = &resolved->track->log->clock;
    return resolved->in_ticks ? tc_clock_choose(&(struct tc_timer){0}, 0, clock->origin_ticks)
                              : *clock;
}

size_t tc_track_interval_end(const struct tc_track *track, size_t segment, uint64_t *bytes) {
    const uint64_t enough = *bytes + track->interval_bytes;
    while (*bytes < enough && segment < track->events->segments.count)
        *bytes += track->events->segments.items[segment++].size;
    return segment;
}

void tc_track_reader_deinit(struct tc_track_reader *reader) {
    tc_cursor_deinit(&reader->cursor);
    free(reader->filter.block.items);
}

enum tc_status tc_track_reader_start(struct tc_track_reader *reader,
                                     const struct tc_resolved_track *resolved,
                                     struct tc_range range, struct tc_error *err) {
    reader->track = resolved->track;
    reader->end_segment = range.end_segment;
    reader->needs_interval = true;
    tc_cursor_start(&reader->cursor, reader->track->log, reader->track->events, range.first_segment,
                    range.first_segment);
    reader->cursor.wanted = resolved->wanted;
    return tc_exit_filter_start(&reader->filter, &resolved->missing_exits, range.first_event, err);
}

enum tc_status tc_track_reader_next(struct tc_track_reader *reader, struct tc_batch *batch,
                                    struct tc_error *err) {
    struct tc_cursor *cursor = &reader->cursor;
    if (reader->needs_interval)
        cursor->end_segment =
            tc_track_interval_end(reader->track, cursor->end_segment, &(uint64_t){0});
    TC_TRY(tc_cursor_next(cursor, batch, TC_BATCH_EVENTS, err));
    reader->needs_interval = batch->last;
    return tc_exit_filter_apply(&reader->filter, batch, err);
}

enum tc_status tc_track_replay_batch(const struct tc_track *track, struct tc_replay *replay,
                                     struct tc_batch *batch, struct tc_steps *steps,
                                     struct tc_error *err) {
    if (batch->last && batch->count > 0 &&
        !tc_is_plain_step(&replay->plan.clock, replay->now_ticks,
                          tc_batch_last_timed(batch)->ticks))
        TC_TRY(tc_batch_find_sequel(batch, track->log, track->events, err));
    return tc_replay_batch(replay, batch, steps, err);
}

#include "trace/shards.h"

#include "event/reader.h"

/* Starts the shard after so many checkpoints. */
static void start_at(struct tc_shard *shard, size_t checkpoints, size_t segment) {
    shard->checkpoints = checkpoints;
    shard->range.first_segment = segment;
    if (shard->resolved->is_kept && checkpoints > 0)
        shard->range.first_event =
            shard->resolved->history.checkpoints.items[checkpoints - 1].event;
}

/* One shard for all that the query needs of the track. */
static struct tc_shard whole_shard(const struct tc_query *query, size_t track) {
    struct tc_resolved_track *resolved = query->tracks.items[track];
    const struct tc_log_thread *events = resolved->track->events;
    const struct tc_clock clock = tc_track_clock(resolved);
    const struct tc_time_window window = tc_query_window(query, track);
    struct tc_shard shard = {track, resolved, .range.end_segment = events->segments.count,
                             .is_first = true, .is_last = true};
    for (size_t i = 0; i < resolved->history.checkpoints.count; i++) {
        const struct tc_checkpoint *checkpoint = &resolved->history.checkpoints.items[i];
        const uint64_t ns = tc_clock_ns(&clock, checkpoint->ticks);
        if (ns < window.from)
            start_at(&shard, i + 1, checkpoint->segment);
        else if (ns > window.to)
            shard.range.end_segment = tc_min(shard.range.end_segment, checkpoint->segment);
    }
    for (size_t i = shard.range.first_segment; i < shard.range.end_segment; i++)
        shard.bytes += events->segments.items[i].size;
    return shard;
}

static uint64_t work_of(const struct tc_shard *shard) {
    const struct tc_log_thread *events = shard->resolved->track->events;
    return (uint64_t)((tc_uint128)shard->bytes * tc_thread_work(events) / events->bytes);
}

/* Each shard builds a trie anew, so a track gets no more of them than its shares of the work.
 * Before it is resolved, they could not be joined across a gap. */
static uint64_t count_shards(const struct tc_shard *whole, uint64_t share) {
    const struct tc_track *track = whole->resolved->track;
    if (tc_log_holds_sums(track->log))
        return 1;
    for (size_t i = 0; !whole->resolved->is_kept && i < track->events->segments.count; i++)
        if (track->events->segments.items[i].gap != 0)
            return 1;
    return tc_max((work_of(whole) + share * 3 / 4) / share, 1);
}

static enum tc_status cut(struct tc_shard rest, uint64_t count, struct tc_shards *shards,
                          struct tc_error *err) {
    const uint64_t shard_bytes = rest.bytes / count + 1;
    while (rest.bytes > shard_bytes) {
        struct tc_shard shard = rest;
        size_t end = shard.range.first_segment;
        for (shard.bytes = 0; shard.bytes < shard_bytes; rest.checkpoints++)
            end = tc_track_interval_end(rest.resolved->track, end, &shard.bytes);
        shard.range.end_segment = end;
        shard.is_last = end == rest.range.end_segment;
        TC_TRY(TC_PUSH(&shards->list, shard, err));
        if (shard.is_last)
            return TC_OK;
        start_at(&rest, rest.checkpoints, end);
        rest.bytes -= shard.bytes;
        rest.is_first = false;
    }
    return TC_PUSH(&shards->list, rest, err);
}

enum tc_status tc_shards_divide(const struct tc_query *query, size_t workers,
                                struct tc_shards *shards, struct tc_error *err) {
    uint64_t work = 0;
    for (size_t i = 0; i < query->tracks.count; i++) {
        const struct tc_shard whole = whole_shard(query, i);
        shards->bytes += whole.bytes;
        work += work_of(&whole);
    }
    for (size_t i = 0; i < query->tracks.count; i++) {
        const struct tc_shard whole = whole_shard(query, i);
        TC_TRY(cut(whole, tc_min(count_shards(&whole, work / workers + 1), workers), shards, err));
    }
    return TC_OK;
}

enum tc_status tc_shard_create_replay(const struct tc_shard *shard, struct tc_replay_plan plan,
                                      struct tc_replay **replay, struct tc_steps *steps,
                                      struct tc_error *err) {
    const struct tc_resolved_track *resolved = shard->resolved;
    plan.clock = tc_track_clock(resolved);
    plan.first_ticks = resolved->track->events->first_ticks;
    plan.details = resolved->track->log->is_recording ? plan.details : NULL;
    plan.history = resolved->is_kept ? &resolved->history : NULL;
    plan.is_later_shard = !resolved->is_kept && !shard->is_first;
    TC_TRY(tc_replay_create(&plan, replay, err));
    return resolved->is_kept ? tc_replay_resume(*replay, shard->checkpoints, steps, err) : TC_OK;
}

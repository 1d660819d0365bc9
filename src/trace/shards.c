#include "trace/shards.h"

#include "event/reader.h"

/* What a query needs of a track: it starts after `first` checkpoints, and ends at the one of index
 * `end`, or with the track if there is none. */
struct extent {
    size_t first, end;
};

static uint64_t bytes_before(const struct tc_resolved_track *resolved, size_t checkpoints) {
    if (checkpoints > resolved->history.checkpoints.count)
        return resolved->track->events->bytes;
    return checkpoints > 0 ? resolved->history.checkpoints.items[checkpoints - 1].bytes : 0;
}

static uint64_t bytes_of(const struct tc_resolved_track *resolved, struct extent extent) {
    return bytes_before(resolved, extent.end + 1) - bytes_before(resolved, extent.first);
}

static struct extent find_extent(const struct tc_query *query, size_t track) {
    const struct tc_history *history = &query->tracks.items[track]->history;
    const struct tc_clock clock = tc_track_clock(query->tracks.items[track]);
    const struct tc_time_window window = tc_query_window(query, track);
    struct extent extent = {0};
    for (; extent.end < history->checkpoints.count; extent.end++) {
        const struct tc_checkpoint *checkpoint = &history->checkpoints.items[extent.end];
        const uint64_t ns = tc_clock_ns(&clock, checkpoint->ticks);
        const size_t calls = checkpoint->open_call_count;
        /* Of a call in the window that has made none so far, only what follows tells if it is a
         * leaf. */
        const bool may_be_leaf =
            checkpoint->just_entered &&
            (calls == 0 || history->open_calls.items[calls - 1].start_ns < window.to);
        if (ns > window.to && !may_be_leaf)
            break;
        extent.first += ns < window.from;
    }
    return extent;
}

static uint64_t work_of(const struct tc_resolved_track *resolved, struct extent extent) {
    const struct tc_log_thread *events = resolved->track->events;
    return (uint64_t)((tc_uint128)bytes_of(resolved, extent) * tc_thread_work(events) /
                      events->bytes);
}

/* Each shard builds a trie anew, so a track gets no more of them than its shares of the work.
 * Before it is resolved, they could not be joined across a gap. */
static uint64_t count_shards(const struct tc_resolved_track *resolved, struct extent extent,
                             uint64_t share) {
    const struct tc_track *track = resolved->track;
    if (tc_log_holds_sums(track->log))
        return 1;
    for (size_t i = 0; !resolved->is_kept && i < track->events->segments.count; i++)
        if (track->events->segments.items[i].gap != 0)
            return 1;
    return tc_max((work_of(resolved, extent) + share * 3 / 4) / share, 1);
}

/* In both, `shard` is a model for all, and each takes at least `bytes` if it can. */

static enum tc_status cut_at_checkpoints(struct tc_shard shard, struct extent extent,
                                         uint64_t bytes, struct tc_shards *shards,
                                         struct tc_error *err) {
    const struct tc_history *history = &shard.resolved->history;
    for (struct extent piece = {extent.first, extent.first}; !shard.is_last;
         piece.first = ++piece.end) {
        while (piece.end < extent.end && bytes_of(shard.resolved, piece) < bytes)
            piece.end++;
        shard.checkpoints = piece.first;
        shard.batches = piece.end == history->checkpoints.count
                            ? UINT64_MAX
                            : history->checkpoints.items[piece.end].batches;
        shard.batches -= piece.first > 0 ? history->checkpoints.items[piece.first - 1].batches : 0;
        shard.bytes = bytes_of(shard.resolved, piece);
        shard.is_last = piece.end == extent.end;
        TC_TRY(TC_PUSH(&shards->list, shard, err));
        shard.is_first = false;
    }
    return TC_OK;
}

static enum tc_status cut_between_intervals(struct tc_shard shard, uint64_t bytes,
                                            struct tc_shards *shards, struct tc_error *err) {
    const size_t count = shard.range.end_segment;
    for (size_t end = 0; !shard.is_last; shard.is_first = false) {
        shard.range.first_segment = end;
        for (shard.bytes = 0; shard.bytes < bytes && end < count;)
            end = tc_track_interval_end(shard.resolved->track, end, &shard.bytes);
        shard.range.end_segment = end;
        shard.is_last = end == count;
        TC_TRY(TC_PUSH(&shards->list, shard, err));
    }
    return TC_OK;
}

enum tc_status tc_shards_divide(const struct tc_query *query, size_t workers,
                                struct tc_shards *shards, struct tc_error *err) {
    uint64_t work = 0;
    for (size_t i = 0; i < query->tracks.count; i++)
        work += work_of(query->tracks.items[i], find_extent(query, i));
    for (size_t i = 0; i < query->tracks.count; i++) {
        struct tc_resolved_track *resolved = query->tracks.items[i];
        const struct extent extent = find_extent(query, i);
        const uint64_t count = tc_min(count_shards(resolved, extent, work / workers + 1), workers);
        const uint64_t bytes = bytes_of(resolved, extent) / count + 1;
        const struct tc_shard model = {i, resolved,
                                       .range.end_segment = resolved->track->events->segments.count,
                                       .batches = UINT64_MAX, .is_first = true};
        shards->bytes += bytes_of(resolved, extent);
        TC_TRY(resolved->is_kept ? cut_at_checkpoints(model, extent, bytes, shards, err)
                                 : cut_between_intervals(model, bytes, shards, err));
    }
    return TC_OK;
}

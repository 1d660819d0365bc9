#include "trace/query.h"

#include "event/reader.h"

void tc_query_deinit(struct tc_query *query) {
    for (size_t i = 0; i < query->tracks.count; i++)
        if (!query->tracks.items[i]->is_kept)
            tc_resolved_track_destroy(query->tracks.items[i]);
    free(query->tracks.items);
}

static uint64_t to_ticks(const struct tc_clock *clock, uint64_t ns) {
    const tc_uint128 ticks = (tc_uint128)(tc_max(ns, clock->origin_ns) - clock->origin_ns) *
                             clock->hz / TC_NS_PER_SECOND;
    return ticks > UINT64_MAX ? UINT64_MAX : (uint64_t)ticks;
}

struct tc_time_window tc_query_window(const struct tc_query *query, size_t track) {
    const struct tc_clock *clock = &query->tracks.items[track]->track->log->clock;
    const uint64_t to = query->in_ticks ? to_ticks(clock, query->to_ns) : query->to_ns;
    return (struct tc_time_window){query->in_ticks ? to_ticks(clock, query->from_ns)
                                                   : query->from_ns,
                                   query->to_ns != 0 ? to : UINT64_MAX};
}

/* The window in the log's own ticks, widened by more than any rounding. */
static struct tc_time_window wanted_ticks(const struct tc_query *query,
                                          const struct tc_clock *clock) {
    const uint64_t from = to_ticks(clock, query->from_ns - tc_min(query->from_ns, 2));
    const uint64_t to = to_ticks(clock, query->to_ns + 2);
    const uint64_t most = UINT64_MAX - clock->origin_ticks;
    return (struct tc_time_window){from == 0 ? 0 : clock->origin_ticks + tc_min(from, most),
                                   query->to_ns == 0 ? UINT64_MAX
                                                     : clock->origin_ticks + tc_min(to, most)};
}

/* Only a track's first query passes over what lies outside its window. If a second needs more, it
 * resolves everything, so that the list stays short. */
enum tc_status tc_query_add_track(struct tc_query *query, const struct tc_track *track,
                                  struct tc_error *err) {
    const struct tc_time_window wanted = wanted_ticks(query, &track->log->clock);
    const bool follows_jumps =
        query->follows_jumps && tc_trace_knows_jumps(query->trace, track->log);
    for (struct tc_resolved_track *known = track->resolved; known != NULL; known = known->next)
        if (known->infers == query->infers && known->follows_jumps == follows_jumps &&
            known->in_ticks == query->in_ticks && known->wanted.from <= wanted.from &&
            known->wanted.to >= wanted.to)
            return TC_PUSH(&query->tracks, known, err);
    TC_TRY(TC_RESERVE(&query->tracks, 1, err));
    struct tc_resolved_track *fresh = malloc(sizeof *fresh);
    if (fresh == NULL)
        return TC_FAIL_NOMEM(err);
    struct tc_jump_marker *marker =
        follows_jumps ? tc_trace_marker(query->trace, track->log) : NULL;
    /* A marker goes by the next event, which may be among those passed over. */
    const bool passes_over =
        track->log->reader->has_blocks && track->resolved == NULL && marker == NULL;
    *fresh = (struct tc_resolved_track){track,
                                        .infers = query->infers,
                                        .follows_jumps = follows_jumps,
                                        .in_ticks = query->in_ticks,
                                        .wanted = passes_over ? wanted : TC_ALL_TIME,
                                        .marker = marker};
    query->tracks.items[query->tracks.count++] = fresh;
    return TC_OK;
}

void tc_query_keep_resolved(struct tc_query *query) {
    for (size_t i = 0; i < query->tracks.count; i++) {
        struct tc_resolved_track *resolved = query->tracks.items[i];
        struct tc_track *track = (struct tc_track *)resolved->track;
        if (resolved->is_kept)
            continue;
        resolved->is_kept = true;
        while (!atomic_compare_exchange_weak(&track->resolved, &resolved->next, resolved))
            continue;
    }
}

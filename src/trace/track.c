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

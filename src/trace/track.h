/* A track is one stack of calls: a thread, or a fibre. It is resolved by the first query that takes
 * it, and keeps the result for all later ones.
 *
 * Its segments are grouped into *intervals*, and resolving can start blind at any of those. No
 * batch spans two, so the batches are the same however the work is shared out.
 */
#ifndef TC_TRACE_TRACK_H
#define TC_TRACE_TRACK_H

#include "event/cursor.h"
#include "io/spill.h"
#include "replay/history.h"
#include "trace/first_events.h"
#include "unwind/unwind.h"

struct tc_track {
    struct tc_thread about;
    const struct tc_log *log;
    const struct tc_log_thread *events;
    uint64_t interval_bytes; /* the least; checkpoints come about as often */
    /* A list, since a few options change what resolving finds. It only ever grows at its head, so
     * queries may run on several threads at once. */
    _Atomic(struct tc_resolved_track *) resolved;
};

/* Every guess about a track's events, made once. */
struct tc_resolved_track {
    const struct tc_track *track;
    struct tc_resolved_track *next;
    bool is_kept; /* by the track, and so complete and constant */

    /* What it holds for. Outside `wanted`, which is in ticks, whole calls may have been passed
     * over. */
    bool infers, follows_jumps, in_ticks;
    struct tc_time_window wanted;
    struct tc_jump_marker *marker; /* as in its replays' plans */

    struct tc_spill missing_exits;
    struct tc_inference inference;
    struct tc_history history;
    struct tc_repairs repairs;
    uint64_t event_count, start_ns, end_ns;
    struct tc_first_events first_events;
};

/* Takes the rest of its list with it. */
void tc_resolved_track_destroy(struct tc_resolved_track *resolved);

/* The log's clock, or one that counts its ticks. */
struct tc_clock tc_track_clock(const struct tc_resolved_track *resolved);
/* Where the interval that starts at `segment` ends. Adds its size to `bytes`. */
size_t tc_track_interval_end(const struct tc_track *track, size_t segment, uint64_t *bytes);

#endif

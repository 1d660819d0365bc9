/* A track is one stack of calls: a thread, or a fibre. It is resolved by the first query that takes
 * it, and keeps the result for all later ones.
 *
 * Its segments are grouped into *intervals*, with a checkpoint between each two. No batch spans two
 * intervals, so the batches are the same wherever a reader starts.
 */
#ifndef TC_TRACE_TRACK_H
#define TC_TRACE_TRACK_H

#include "event/cursor.h"
#include "replay/replay.h"
#include "unwind/exits.h"

struct tc_track {
    struct tc_thread about;
    const struct tc_log *log;
    const struct tc_log_thread *events;
    uint64_t interval_bytes; /* the least, but for the last */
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
    bool infers, in_ticks;
    struct tc_time_window wanted;

    struct tc_spill missing_exits;
    struct tc_history history;
    struct tc_repairs repairs;
    uint64_t event_count, start_ns, end_ns;
    uint64_t impossible_events; /* of those sampled: the map has no sled that could log them */
};

/* Takes the rest of its list with it. */
void tc_resolved_track_destroy(struct tc_resolved_track *resolved);

/* The log's clock, or one that counts its ticks. */
struct tc_clock tc_track_clock(const struct tc_resolved_track *resolved);
/* Where the interval that starts at `segment` ends. Adds its size to `bytes`. */
size_t tc_track_interval_end(const struct tc_track *track, size_t segment, uint64_t *bytes);

/* Yields the events of whole intervals, with the exits that they lack. All zero is ready to start.
 */
struct tc_track_reader {
    const struct tc_track *track;
    size_t end_segment;
    bool needs_interval;
    struct tc_cursor cursor;
    struct tc_exit_filter filter;
};

void tc_track_reader_deinit(struct tc_track_reader *reader);
enum tc_status tc_track_reader_start(struct tc_track_reader *reader,
                                     const struct tc_resolved_track *resolved,
                                     struct tc_range range, struct tc_error *err);
/* A batch is `last` at the end of each interval. */
enum tc_status tc_track_reader_next(struct tc_track_reader *reader, struct tc_batch *batch,
                                    struct tc_error *err);

static inline bool tc_track_reader_is_done(const struct tc_track_reader *reader) {
    return reader->needs_interval && reader->cursor.end_segment == reader->end_segment;
}

/* tc_replay_batch, with a look into the next interval if the batch's last time is in doubt. */
enum tc_status tc_track_replay_batch(const struct tc_track *track, struct tc_replay *replay,
                                     struct tc_batch *batch, struct tc_steps *steps,
                                     struct tc_error *err);

#endif

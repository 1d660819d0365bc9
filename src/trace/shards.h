/* The units of the survey's work. A thread that is more than one worker's share is cut into parts
 * between its segments; any other is one part. */
#ifndef TC_TRACE_SHARDS_H
#define TC_TRACE_SHARDS_H

#include "io/spill.h"
#include "profile/filter.h"

struct tc_part {
    const struct tc_track *thread;
    size_t first_segment, end_segment;
    uint64_t bytes;
    uint64_t first_event; /* its number in the thread, once rule 7 has counted them */
};

struct tc_parts {
    uint64_t bytes;
    TC_VECTOR(struct tc_part) list; /* in order of thread and time */
};

enum tc_status tc_parts_divide(const struct tc_track *const *threads, size_t count, size_t workers,
                               struct tc_parts *parts, struct tc_error *err);

static inline bool tc_part_is_first(const struct tc_part *part) {
    return part->first_segment == 0;
}

static inline bool tc_part_is_last(const struct tc_part *part) {
    return part->end_segment == part->thread->events->segments.count;
}

static inline void tc_part_start_cursor(const struct tc_part *part, const struct tc_filter *filter,
                                        const struct tc_spill *missing_exits,
                                        struct tc_cursor *cursor) {
    tc_cursor_start(cursor, part->thread->log, part->thread->events, part->first_segment,
                    part->end_segment);
    if (missing_exits->size == 0) /* they count every event */
        cursor->wanted = tc_filter_raw_window(filter, &part->thread->log->clock);
}

#endif

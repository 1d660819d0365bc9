/* Drops the repeats of a basic log. A forked child inherits its parent's unflushed records P, and
 * writes them before its own, C, if it has any. The parent writes P too, earlier or later:
 *
 *     A P C P B      or      A P B P C       (A and B: the parent's other records)
 *
 * We read one thread's records in file order. Where one may begin a repeat, we look it up by time
 * among those kept so far, compare forwards, and cut what is equal out of the thread's segments.
 *
 * Equal records alone prove nothing, since clocks can be coarse. On such a clock, a repeat that
 * begins at the time of the last kept record counts only if a child stands between the copies.
 */
#include "formats/xray/basic.h"

enum {
    RECORD = TC_BASIC_RECORD_BYTES,
    PIECE_BYTES = 256 * RECORD,
    /* A search's effort is bounded, since a clock can put any number of records at one time. */
    MAX_EFFORT = 2048,
    EFFORT_TO_READ_PIECE = 64,
};

struct times {
    uint64_t least, most;
};

/* A short range of the file in which the thread's records are all kept. */
struct piece {
    uint64_t start, end;
    struct times own;
    struct times group; /* of the group_size pieces that end with this one */
};

struct repeats {
    struct tc_log *log;
    struct tc_log_thread *thread;
    uint64_t least_step;            /* 1 on a fine clock, or 0 */
    TC_VECTOR(struct piece) pieces; /* in file order */
    uint64_t kept_end, kept_ticks;  /* of the last record that was kept */
    uint64_t dropped_end;           /* of the last repeat */
    struct tc_window window, earlier, later;
};

/* Times need not be in order, since a clock can be set back. So pieces form a Fenwick tree: groups
 * of 1, 2, 1, 4, 1, 2, 1, 8... pieces, which a search skips if their times rule them out. */
static size_t group_size(size_t piece) {
    return (piece + 1) & ~piece;
}

static void widen(struct times *times, struct times other) {
    *times = (struct times){tc_min(times->least, other.least), tc_max(times->most, other.most)};
}

static bool includes(struct times times, uint64_t ticks) {
    return times.least <= ticks && ticks <= times.most;
}

static bool is_ours(const struct repeats *self, struct tc_basic_record record) {
    return record.type != TC_BASIC_DAMAGED &&
           record.thread == tc_basic_thread_key(self->thread->id);
}

static enum tc_status add_piece(struct repeats *self, uint64_t start, struct tc_error *err) {
    struct piece piece = {start, start, {UINT64_MAX, 0}, {UINT64_MAX, 0}};
    for (size_t back = 1; back < group_size(self->pieces.count); back *= 2)
        widen(&piece.group, self->pieces.items[self->pieces.count - back].group);
    return TC_PUSH(&self->pieces, piece, err);
}

static enum tc_status keep(struct repeats *self, uint64_t offset, struct tc_basic_record record,
                           struct tc_error *err) {
    if (self->pieces.count == 0 || self->dropped_end > self->kept_end ||
        offset - self->pieces.items[self->pieces.count - 1].start >= PIECE_BYTES)
        TC_TRY(add_piece(self, offset, err));
    struct piece *piece = &self->pieces.items[self->pieces.count - 1];
    piece->end = self->kept_end = offset + RECORD;
    if (record.type == TC_BASIC_FUNCTION) {
        self->kept_ticks = record.event.ticks;
        widen(&piece->own, (struct times){self->kept_ticks, self->kept_ticks});
        widen(&piece->group, piece->own);
    }
    return TC_OK;
}

/* Whether the record before `offset` and the one at it are of different processes. */
static enum tc_status is_seam(const struct tc_log *log, uint64_t offset, bool *seam,
                              struct tc_error *err) {
    uint8_t bytes[2][RECORD];
    TC_TRY(tc_input_read(&log->input, offset - RECORD, bytes, sizeof bytes, err));
    const struct tc_basic_record before = tc_basic_parse(&log->header, bytes[0]);
    const struct tc_basic_record after = tc_basic_parse(&log->header, bytes[1]);
    *seam = before.type != TC_BASIC_DAMAGED && after.type != TC_BASIC_DAMAGED &&
            tc_basic_thread_id(before.thread).pid != tc_basic_thread_id(after.thread).pid;
    return TC_OK;
}

/* The search for the repeat that begins with one record. A coarse clock can offer several copies of
 * that record; the one that matches longest is taken. */
struct search {
    uint64_t offset;
    const uint8_t *bytes;
    bool needs_seams; /* after the earlier copy, and before this one */
    int effort;
    uint64_t longest; /* in bytes */
};

/* Compares the file from the search's record on with the kept records from `start`, in `piece`. */
static enum tc_status try_copy(struct repeats *self, struct search *search, size_t piece,
                               uint64_t start, struct tc_error *err) {
    const struct tc_input *input = &self->log->input;
    struct tc_window *earlier = &self->earlier;
    struct tc_window *later = &self->later;
    uint64_t earlier_end = start;
    tc_window_seek(later, input, search->offset, input->size - search->offset);
    for (bool is_equal = true; is_equal && piece < self->pieces.count; piece++) {
        start = tc_max(start, self->pieces.items[piece].start);
        tc_window_seek(earlier, input, start, self->pieces.items[piece].end - start);
        for (; tc_window_remaining(earlier) > 0; earlier->next += RECORD) {
            TC_TRY(tc_window_want(earlier, RECORD, err));
            if (!is_ours(self, tc_basic_parse(&self->log->header, earlier->next)))
                continue;
            TC_TRY(tc_window_want(later, RECORD, err));
            is_equal = tc_window_available(later) >= RECORD &&
                       memcmp(earlier->next, later->next, RECORD) == 0;
            if (!is_equal)
                break;
            later->next += RECORD;
            earlier_end = tc_window_offset(earlier) + RECORD;
        }
    }
    bool is_repeat = true;
    if (search->needs_seams)
        TC_TRY(is_seam(self->log, earlier_end, &is_repeat, err));
    /* Within one tick a loop matches itself at any length, so there the first copy stands. */
    if (is_repeat && !(search->needs_seams && search->longest > 0))
        search->longest = tc_max(search->longest, tc_window_offset(later) - search->offset);
    return TC_OK;
}

static enum tc_status search_piece(struct repeats *self, struct search *search, size_t number,
                                   struct tc_error *err) {
    const struct piece *piece = &self->pieces.items[number];
    uint8_t bytes[PIECE_BYTES];
    TC_TRY(tc_input_read(&self->log->input, piece->start, bytes, piece->end - piece->start, err));
    search->effort += EFFORT_TO_READ_PIECE;
    for (size_t at = 0; at < piece->end - piece->start; at += RECORD)
        if (memcmp(bytes + at, search->bytes, RECORD) == 0 && search->effort++ < MAX_EFFORT)
            TC_TRY(try_copy(self, search, number, piece->start + at, err));
    return TC_OK;
}

/* Sets `*size` to that of the repeat which begins at the window's function record, if one does. */
static enum tc_status find_repeat(struct repeats *self, uint64_t ticks, uint64_t *size,
                                  struct tc_error *err) {
    struct search search = {.offset = tc_window_offset(&self->window),
                            .bytes = self->window.next,
                            .needs_seams = self->least_step == 0 && ticks == self->kept_ticks};
    bool may_repeat = true;
    if (search.needs_seams)
        TC_TRY(is_seam(self->log, search.offset, &may_repeat, err));
    for (size_t left = self->pieces.count;
         may_repeat && left > 0 && search.effort++ < MAX_EFFORT;) {
        const struct piece *piece = &self->pieces.items[left - 1];
        if (includes(piece->own, ticks))
            TC_TRY(search_piece(self, &search, left - 1, err));
        left -= includes(piece->group, ticks) ? 1 : group_size(left - 1);
    }
    *size = search.longest;
    return TC_OK;
}

/* Appends to the thread's segments what `*segment` has between the last repeat and `end`. */
static enum tc_status keep_part(struct repeats *self, struct tc_segment *segment, uint64_t end,
                                struct tc_error *err) {
    const uint64_t start = tc_max(segment->offset, self->dropped_end);
    if (start >= end)
        return TC_OK;
    const struct tc_segment part = {start, (uint32_t)(end - start), segment->gap};
    segment->gap = 0;
    return TC_PUSH(&self->thread->segments, part, err);
}

static enum tc_status filter_segment(struct repeats *self, struct tc_segment segment,
                                     struct tc_error *err) {
    struct tc_window *window = &self->window;
    if (segment.gap == TC_RESTART) /* the short flush may be a child's */
        segment.gap = 0;
    const uint64_t end = segment.offset + segment.size;
    tc_window_seek(window, &self->log->input, segment.offset, segment.size);
    for (uint64_t offset = segment.offset; offset < end; offset += RECORD, window->next += RECORD) {
        TC_TRY(tc_window_want(window, RECORD, err));
        const struct tc_basic_record record = tc_basic_parse(&self->log->header, window->next);
        if (offset < self->dropped_end || !is_ours(self, record))
            continue;
        /* No repeat begins straight after a kept record, unless time fails to go on. */
        uint64_t size = 0;
        if (record.type == TC_BASIC_FUNCTION &&
            (offset != self->kept_end || record.event.ticks < self->kept_ticks + self->least_step))
            TC_TRY(find_repeat(self, record.event.ticks, &size, err));
        if (size == 0) {
            TC_TRY(keep(self, offset, record, err));
            continue;
        }
        TC_TRY(keep_part(self, &segment, offset, err));
        self->dropped_end = offset + size;
        self->log->repairs.counts[TC_REPAIR_REPEAT]++;
    }
    return keep_part(self, &segment, end, err);
}

enum tc_status tc_basic_drop_repeats(struct tc_log *log, struct tc_log_thread *thread, size_t first,
                                     bool has_fine_clock, struct tc_error *err) {
    struct repeats self = {.log = log,
                           .thread = thread,
                           .least_step = has_fine_clock,
                           .earlier.read_ahead = PIECE_BYTES,
                           .later.read_ahead = PIECE_BYTES};
    /* The new segments go after the old ones, then take their place. */
    const size_t old_count = thread->segments.count;
    enum tc_status status = TC_OK;
    for (size_t i = first; i < old_count && status == TC_OK; i++)
        status = filter_segment(&self, thread->segments.items[i], err);
    memmove(thread->segments.items + first, thread->segments.items + old_count,
            (thread->segments.count - old_count) * sizeof *thread->segments.items);
    thread->segments.count -= old_count - first;
    tc_window_deinit(&self.window);
    tc_window_deinit(&self.earlier);
    tc_window_deinit(&self.later);
    free(self.pieces.items);
    return status;
}

/* Rule 8 for basic mode. A forked child inherits its parent's unflushed records P, and writes them
 * before its own, C, if it has any. The parent writes P too, earlier or later:
 *
 *     A P C P B      or      A P B P C       (A and B: the parent's other records)
 *
 * The later copy begins at a restart. There we look for an earlier copy of the same record, grow
 * the match forwards, and cut it out of the thread's segments. Equal records alone prove nothing,
 * since clocks can be coarse. So time must have stepped back to them, or stood still on a fine
 * clock, or a child must stand between the copies.
 *
 * A child that logs nothing of its own leaves no seam, so one repeat can run straight into another
 * of a later time. That has no restart. Its first copy follows the last one's, and is found by
 * time.
 */
#include "formats/xray/basic_copies.h"

enum {
    RECORD = TC_BASIC_RECORD_BYTES,
    COMPARE_BYTES = 128 * RECORD,
    MAX_TRIES = 1024, /* copies tried for one restart */
    MAX_STRETCH_TRIES = 64,
};

struct repeats {
    struct tc_log *log;
    struct tc_copies *copies;
    TC_VECTOR(struct tc_byte_range) dropped; /* in file order */
};

/* The index of the first dropped range that ends after `offset`. */
static size_t first_dropped_after(const struct repeats *self, uint64_t offset) {
    size_t low = 0;
    for (size_t high = self->dropped.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (self->dropped.items[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool is_dropped(const struct repeats *self, uint64_t offset) {
    const size_t i = first_dropped_after(self, offset);
    return i < self->dropped.count && self->dropped.items[i].start <= offset;
}

/* Advances `size` over the bytes from `earlier` on that equal those from `later` on and are of the
 * same thread as the first, to `most` at most.  */
static enum tc_status match(const struct repeats *self, uint64_t earlier, uint64_t later,
                            uint64_t most, uint64_t *size, struct tc_error *err) {
    uint8_t a[COMPARE_BYTES];
    uint8_t b[COMPARE_BYTES];
    const uint64_t start = *size;
    uint64_t thread = 0;
    most = tc_min(most, tc_min(later - earlier, (self->log->input.size - later) / RECORD * RECORD));
    while (*size < most) {
        const size_t count = tc_min(most - *size, COMPARE_BYTES);
        TC_TRY(tc_input_read(&self->log->input, earlier + *size, a, count, err));
        TC_TRY(tc_input_read(&self->log->input, later + *size, b, count, err));
        thread = *size == start ? tc_basic_parse(&self->log->header, a).thread : thread;
        for (size_t at = 0; at < count; at += RECORD, *size += RECORD)
            if (memcmp(a + at, b + at, RECORD) != 0 ||
                !tc_basic_belongs_to(tc_basic_parse(&self->log->header, a + at), thread))
                return TC_OK;
    }
    return TC_OK;
}

/* Whether the record before `offset` and the one at it are of different processes. */
static enum tc_status is_seam(const struct repeats *self, uint64_t offset, bool *seam,
                              struct tc_error *err) {
    uint8_t bytes[2 * RECORD];
    TC_TRY(tc_input_read(&self->log->input, offset - RECORD, bytes, sizeof bytes, err));
    *seam = tc_basic_thread_id(tc_basic_parse(&self->log->header, bytes).thread).pid !=
            tc_basic_thread_id(tc_basic_parse(&self->log->header, bytes + RECORD).thread).pid;
    return TC_OK;
}

/* The search for what the log repeats from one record on. */
struct search {
    struct tc_restart at;
    struct tc_raw_record record;
    uint64_t longest; /* in bytes */
    int tries;
    size_t stretch; /* of the record's first copy */
};

static bool is_early(const struct search *search) {
    return search->record.parsed.event.ticks < search->at.least_ticks;
}

static bool may_try(const struct search *search, uint64_t earlier) {
    return earlier < search->at.offset && search->tries < MAX_TRIES;
}

static enum tc_status try_copy(const struct repeats *self, struct search *search, uint64_t earlier,
                               struct tc_error *err) {
    search->tries++;
    if (earlier < search->at.log_start)
        return TC_OK;
    uint64_t size = search->longest; /* one record tells whether this copy can be longer */
    TC_TRY(match(self, earlier, search->at.offset, search->longest + RECORD, &size, err));
    if (size == search->longest)
        return TC_OK;
    size = 0;
    TC_TRY(match(self, earlier, search->at.offset, UINT64_MAX, &size, err));
    bool is_repeat = is_early(search);
    if (!is_repeat)
        TC_TRY(is_seam(self, earlier + size, &is_repeat, err));
    if (is_repeat)
        search->longest = tc_max(search->longest, size);
    return TC_OK;
}

/* Each child adds a copy, but they are all beginnings of one buffer. So those that were dropped
 * leave the list, and the one that grew last stands for them. */
static enum tc_status search_copies(struct repeats *self, struct search *search,
                                    struct tc_copy *first, struct tc_error *err) {
    struct tc_copy *list = self->copies->list.items;
    for (struct tc_copy *copy = first; may_try(search, copy->offset);
         copy = &list[copy->later - 1]) {
        if (search->longest == 0)
            search->stretch = copy->stretch;
        TC_TRY(try_copy(self, search, copy->offset, err));
        while (copy->later != TC_NO_COPY && is_dropped(self, list[copy->later - 1].offset))
            copy->later = list[copy->later - 1].later;
        if (copy->later == TC_NO_COPY)
            break;
    }
    return first->grown != 0 ? try_copy(self, search, first->grown, err) : TC_OK;
}

static enum tc_status search_stretch(struct repeats *self, struct search *search,
                                     struct tc_byte_range bytes, struct tc_error *err) {
    struct tc_window *window = &self->copies->window;
    tc_window_seek(window, &self->log->input, bytes.start, bytes.end - bytes.start);
    for (uint64_t offset = bytes.start; offset < bytes.end && may_try(search, offset);
         offset += RECORD) {
        TC_TRY(tc_window_want(window, RECORD, err));
        if (memcmp(window->next, search->record.bytes, RECORD) == 0)
            TC_TRY(try_copy(self, search, offset, err));
        window->next += RECORD;
    }
    return TC_OK;
}

/* From the search's stretch on. A coarse clock or a wild time can make several worth a try. */
static enum tc_status search_by_time(struct repeats *self, struct search *search,
                                     struct tc_error *err) {
    const struct tc_basic_record *record = &search->record.parsed;
    for (int tries = 0; search->stretch < self->copies->stretches.count; search->stretch++) {
        const struct tc_stretch *stretch = &self->copies->stretches.items[search->stretch];
        if (stretch->thread != record->thread || !may_try(search, stretch->bytes.start))
            break;
        if (stretch->latest_ticks < record->event.ticks)
            continue;
        TC_TRY(search_stretch(self, search, stretch->bytes, err));
        if (search->longest > 0 || ++tries == MAX_STRETCH_TRIES)
            break;
    }
    return TC_OK;
}

/* Moves the search to the end of all that is dropped. */
static enum tc_status drop_found(struct repeats *self, struct search *search,
                                 struct tc_error *err) {
    const struct tc_byte_range found = {search->at.offset, search->at.offset + search->longest};
    const uint64_t end =
        self->dropped.count > 0 ? self->dropped.items[self->dropped.count - 1].end : 0;
    self->log->repairs.counts[TC_REPAIR_REPEAT] += found.start >= end;
    if (found.start > end)
        TC_TRY(TC_PUSH(&self->dropped, found, err));
    search->at.offset = tc_max(found.end, end);
    self->dropped.items[self->dropped.count - 1].end = search->at.offset;
    search->longest = 0;
    search->tries = 0;
    return TC_OK;
}

/* Drops the repeat at a restart, and those that it runs into before `end`. */
static enum tc_status drop_chain(struct repeats *self, struct tc_restart restart, uint64_t end,
                                 struct tc_error *err) {
    struct search search = {.at = restart};
    TC_TRY(tc_raw_record_read(self->log, restart.offset, &search.record, err));
    struct tc_copy *first = tc_copies_first(self->copies, &search.record);
    if (first == NULL)
        return TC_OK;
    const uint64_t thread = search.record.parsed.thread;
    TC_TRY(search_copies(self, &search, first, err));
    while (search.longest > 0) {
        TC_TRY(drop_found(self, &search, err));
        if (search.at.offset + RECORD > self->log->input.size)
            break;
        TC_TRY(tc_raw_record_read(self->log, search.at.offset, &search.record, err));
        if (!tc_basic_belongs_to(search.record.parsed, thread))
            break;
        if (search.record.parsed.type != TC_BASIC_FUNCTION || !is_early(&search))
            first->grown = restart.offset;
        else if (search.at.offset < end)
            TC_TRY(search_by_time(self, &search, err));
    }
    return TC_OK;
}

static enum tc_status keep_rest(const struct repeats *self, struct tc_log_thread *thread,
                                struct tc_segment segment, struct tc_error *err) {
    const uint64_t end = segment.offset + segment.size;
    for (size_t i = first_dropped_after(self, segment.offset); segment.offset < end; i++) {
        const struct tc_byte_range drop =
            i < self->dropped.count ? self->dropped.items[i] : (struct tc_byte_range){end, end};
        if (drop.start > segment.offset) {
            segment.size = (uint32_t)(tc_min(drop.start, end) - segment.offset);
            TC_TRY(TC_PUSH(&thread->segments, segment, err));
            segment.gap = 0;
        }
        segment.offset = drop.end;
    }
    return TC_OK;
}

static enum tc_status cut_out_repeats(const struct repeats *self, struct tc_log_thread *thread,
                                      struct tc_error *err) {
    const struct tc_log_thread old = *thread;
    *thread = (struct tc_log_thread){.id = old.id};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < old.segments.count && status == TC_OK; i++)
        status = keep_rest(self, thread, old.segments.items[i], err);
    free(old.segments.items);
    return status;
}

static enum tc_status drop_repeats(struct repeats *self, const struct tc_restart *restarts,
                                   size_t count, struct tc_error *err) {
    struct tc_log *log = self->log;
    for (size_t i = 0; i < count; i++)
        TC_TRY(drop_chain(self, restarts[i],
                          i + 1 < count ? restarts[i + 1].offset : log->input.size, err));
    for (size_t i = 0; i < log->threads.count; i++)
        if (self->copies->is_parent[i])
            TC_TRY(cut_out_repeats(self, &log->threads.items[i], err));
    return TC_OK;
}

enum tc_status tc_basic_drop_forked_repeats(struct tc_log *log, const struct tc_restart *restarts,
                                            size_t count, struct tc_error *err) {
    if (count == 0)
        return TC_OK;
    struct repeats self = {.log = log};
    enum tc_status status = tc_copies_find(log, restarts, count, &self.copies, err);
    if (status == TC_OK)
        status = drop_repeats(&self, restarts, count, err);
    tc_copies_destroy(self.copies);
    free(self.dropped.items);
    return status;
}

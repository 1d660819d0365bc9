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
#include "read/basic_runs.h"

enum {
    RECORD = TC_BASIC_RECORD_BYTES,
    COMPARE_BYTES = 128 * RECORD,
    FILTER_BITS = 16,
    MAX_TRIES = 1024, /* copies tried for one restart */
    MAX_STRETCH_TRIES = 64,
    NO_COPY = 0,
};

struct range {
    uint64_t start, end;
};

/* A record that equals the one at some restart. */
struct copy {
    uint64_t offset;
    size_t later; /* 1 + index of the next copy of the same record, or NO_COPY */
    size_t stretch;
    uint64_t grown; /* of a record's first copy: the latest repeat that ran on into new records */
};

/* At most a buffer's worth of one segment. */
struct stretch {
    struct range bytes;
    uint64_t thread, latest_ticks;
};

struct repeats {
    struct tc_log *log;
    struct tc_window window;
    struct tc_table first_copies; /* by a record's bytes, in the form of `later` */
    TC_VECTOR(struct copy) copies;
    TC_VECTOR(struct stretch) stretches; /* of each parent in turn, in file order */
    TC_VECTOR(struct range) dropped;     /* in file order */
    bool *is_parent;                     /* by thread number */
    bool filter[1 << FILTER_BITS];       /* spares most records a look in the table */
};

static bool belongs_to(struct tc_basic_record record, uint64_t thread) {
    return record.type != TC_BASIC_DAMAGED && record.thread == thread;
}

static size_t filter_slot(const uint8_t *bytes) {
    return (size_t)(tc_scatter(tc_load64(bytes + 8, false)) >> (64 - FILTER_BITS));
}

struct record {
    uint8_t bytes[RECORD];
    struct tc_basic_record parsed;
};

static enum tc_status read_record(const struct repeats *self, uint64_t offset,
                                  struct record *record, struct tc_error *err) {
    TC_TRY(tc_input_read(&self->log->input, offset, record->bytes, RECORD, err));
    record->parsed = tc_basic_parse(&self->log->header, record->bytes);
    return TC_OK;
}

static enum tc_status note_restart(struct repeats *self, uint64_t offset, struct tc_error *err) {
    struct record record;
    struct tc_entry *entry;
    struct tc_log_thread *parent;
    TC_TRY(read_record(self, offset, &record, err));
    TC_TRY(tc_table_intern(&self->first_copies, record.bytes, RECORD, NO_COPY, &entry, err));
    self->filter[filter_slot(record.bytes)] = true;
    TC_TRY(tc_log_thread(self->log, tc_basic_thread_id(record.parsed.thread), &parent, err));
    self->is_parent[parent - self->log->threads.items] = true;
    return TC_OK;
}

static enum tc_status scan_stretch(struct repeats *self, struct stretch stretch,
                                   struct tc_error *err) {
    for (uint64_t offset = stretch.bytes.start; offset < stretch.bytes.end; offset += RECORD) {
        TC_TRY(tc_window_want(&self->window, RECORD, err));
        const uint8_t *bytes = self->window.next;
        self->window.next += RECORD;
        const struct tc_basic_record record = tc_basic_parse(&self->log->header, bytes);
        if (!belongs_to(record, stretch.thread))
            continue;
        if (record.type == TC_BASIC_FUNCTION)
            stretch.latest_ticks = tc_max(stretch.latest_ticks, record.event.ticks);
        if (self->filter[filter_slot(bytes)] &&
            tc_table_find(&self->first_copies, bytes, RECORD) != NULL)
            TC_TRY(TC_PUSH(&self->copies,
                           ((struct copy){.offset = offset, .stretch = self->stretches.count}),
                           err));
    }
    return TC_PUSH(&self->stretches, stretch, err);
}

static enum tc_status find_copies(struct repeats *self, uint64_t thread,
                                  const struct tc_segment *segment, struct tc_error *err) {
    const uint64_t end = segment->offset + segment->size;
    tc_window_seek(&self->window, &self->log->input, segment->offset, segment->size);
    for (uint64_t start = segment->offset; start < end; start += TC_FLUSH_BYTES) {
        const struct range bytes = {start, tc_min(start + TC_FLUSH_BYTES, end)};
        TC_TRY(scan_stretch(self, (struct stretch){.bytes = bytes, .thread = thread}, err));
    }
    return TC_OK;
}

/* The list of a record's copies, or NULL if the file has changed. */
static struct tc_entry *copies_of(const struct repeats *self, const struct record *record) {
    return tc_table_find(&self->first_copies, record->bytes, RECORD);
}

static enum tc_status link_copies(struct repeats *self, struct tc_error *err) {
    for (size_t i = self->copies.count; i-- > 0;) {
        struct record record;
        TC_TRY(read_record(self, self->copies.items[i].offset, &record, err));
        struct tc_entry *first = copies_of(self, &record);
        if (first != NULL) {
            self->copies.items[i].later = first->value;
            first->value = i + 1;
        }
    }
    return TC_OK;
}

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
                !belongs_to(tc_basic_parse(&self->log->header, a + at), thread))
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
    struct record record;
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
static enum tc_status search_copies(struct repeats *self, struct search *search, struct copy *first,
                                    struct tc_error *err) {
    for (struct copy *copy = first; may_try(search, copy->offset);
         copy = &self->copies.items[copy->later - 1]) {
        if (search->longest == 0)
            search->stretch = copy->stretch;
        TC_TRY(try_copy(self, search, copy->offset, err));
        while (copy->later != NO_COPY &&
               is_dropped(self, self->copies.items[copy->later - 1].offset))
            copy->later = self->copies.items[copy->later - 1].later;
        if (copy->later == NO_COPY)
            break;
    }
    return first->grown != 0 ? try_copy(self, search, first->grown, err) : TC_OK;
}

static enum tc_status search_stretch(struct repeats *self, struct search *search,
                                     struct range bytes, struct tc_error *err) {
    struct tc_window *window = &self->window;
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
    for (int tries = 0; search->stretch < self->stretches.count; search->stretch++) {
        const struct stretch *stretch = &self->stretches.items[search->stretch];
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
    const struct range found = {search->at.offset, search->at.offset + search->longest};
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
    TC_TRY(read_record(self, restart.offset, &search.record, err));
    const struct tc_entry *list = copies_of(self, &search.record);
    if (list == NULL || list->value == NO_COPY)
        return TC_OK;
    struct copy *first = &self->copies.items[list->value - 1];
    const uint64_t thread = search.record.parsed.thread;
    TC_TRY(search_copies(self, &search, first, err));
    while (search.longest > 0) {
        TC_TRY(drop_found(self, &search, err));
        if (search.at.offset + RECORD > self->log->input.size)
            break;
        TC_TRY(read_record(self, search.at.offset, &search.record, err));
        if (!belongs_to(search.record.parsed, thread))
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
        const struct range drop =
            i < self->dropped.count ? self->dropped.items[i] : (struct range){end, end};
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
        TC_TRY(note_restart(self, restarts[i].offset, err));
    for (size_t i = 0; i < log->threads.count; i++) {
        const struct tc_log_thread *thread = &log->threads.items[i];
        for (size_t j = 0; self->is_parent[i] && j < thread->segments.count; j++)
            TC_TRY(find_copies(self, tc_basic_thread_key(thread->id), &thread->segments.items[j],
                               err));
    }
    TC_TRY(link_copies(self, err));
    for (size_t i = 0; i < count; i++)
        TC_TRY(drop_chain(self, restarts[i],
                          i + 1 < count ? restarts[i + 1].offset : log->input.size, err));
    for (size_t i = 0; i < log->threads.count; i++)
        if (self->is_parent[i])
            TC_TRY(cut_out_repeats(self, &log->threads.items[i], err));
    return TC_OK;
}

enum tc_status tc_basic_drop_forked_repeats(struct tc_log *log, const struct tc_restart *restarts,
                                            size_t count, struct tc_error *err) {
    if (count == 0)
        return TC_OK;
    struct repeats *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->log = log;
    /* Room for a new thread at each restart, which only a log that changes under us can bring. */
    self->is_parent = calloc(log->threads.count + count, sizeof *self->is_parent);
    const enum tc_status status =
        self->is_parent == NULL ? TC_FAIL_NOMEM(err) : drop_repeats(self, restarts, count, err);
    tc_window_deinit(&self->window);
    tc_table_deinit(&self->first_copies);
    free(self->copies.items);
    free(self->stretches.items);
    free(self->dropped.items);
    free(self->is_parent);
    free(self);
    return status;
}

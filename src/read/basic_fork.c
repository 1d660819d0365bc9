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
 * A child that logs nothing of its own leaves no seam, so one repeat can run straight into another.
 * That one is found in a further round.
 */
#include "read/basic.h"

enum {
    RECORD = TC_BASIC_RECORD_BYTES,
    COMPARE_BYTES = 128 * RECORD,
    FILTER_BITS = 16,
    MAX_TRIES = 1024, /* copies tried for one restart */
    MAX_ROUNDS = 32,
    NO_COPY = 0,
};

struct range {
    uint64_t start, end;
};

/* A record that equals the one at some restart. */
struct copy {
    uint64_t offset;
    size_t later; /* 1 + index of the next copy of the same record, or NO_COPY */
};

struct repeats {
    struct tc_log *log;
    struct tc_window window;
    struct tc_table first_copies; /* by a record's bytes, in the form of `later` */
    TC_VECTOR(struct copy) copies;
    TC_VECTOR(struct range) dropped;      /* in file order */
    TC_VECTOR(struct tc_restart) further; /* for the next round */
    bool *is_parent;                      /* by thread number */
    bool filter[1 << FILTER_BITS];        /* spares most records a look in the table */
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

static enum tc_status find_copies(struct repeats *self, uint64_t thread,
                                  const struct tc_segment *segment, struct tc_error *err) {
    struct tc_window *window = &self->window;
    tc_window_seek(window, &self->log->input, segment->offset, segment->size);
    while (tc_window_remaining(window) > 0) {
        TC_TRY(tc_window_want(window, RECORD, err));
        const uint8_t *bytes = window->next;
        window->next += RECORD;
        if (!self->filter[filter_slot(bytes)] ||
            !belongs_to(tc_basic_parse(&self->log->header, bytes), thread))
            continue;
        if (tc_table_find(&self->first_copies, bytes, RECORD) != NULL)
            TC_TRY(TC_PUSH(&self->copies,
                           ((struct copy){tc_window_offset(window) - RECORD, NO_COPY}), err));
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

/* After a repeat, time should go on from where its thread had got to. */
static enum tc_status look_past(struct repeats *self, uint64_t thread, struct tc_restart after,
                                struct tc_error *err) {
    if (self->log->input.size - after.offset < RECORD)
        return TC_OK;
    struct record next;
    TC_TRY(read_record(self, after.offset, &next, err));
    const bool repeats_too = next.parsed.type == TC_BASIC_FUNCTION &&
                             next.parsed.thread == thread &&
                             next.parsed.event.ticks < after.least_ticks;
    return repeats_too ? TC_PUSH(&self->further, after, err) : TC_OK;
}

static enum tc_status drop_repeat(struct repeats *self, const struct tc_restart *restart,
                                  struct tc_error *err) {
    if (self->further.count > 0 &&
        self->further.items[self->further.count - 1].offset == restart->offset)
        self->further.count--; /* this round has it already */
    struct record record;
    TC_TRY(read_record(self, restart->offset, &record, err));
    const struct tc_entry *first = copies_of(self, &record);
    uint64_t longest = 0;
    size_t next = first != NULL ? first->value : NO_COPY;
    for (int tries = 0; next != NO_COPY && tries < MAX_TRIES; tries++) {
        const uint64_t earlier = self->copies.items[next - 1].offset;
        next = earlier < restart->offset ? self->copies.items[next - 1].later : NO_COPY;
        if (earlier >= restart->offset || earlier < restart->log_start)
            continue;
        uint64_t size = longest; /* one record tells whether this copy can be longer */
        TC_TRY(match(self, earlier, restart->offset, longest + RECORD, &size, err));
        if (size == longest)
            continue;
        size = 0;
        bool is_repeat = record.parsed.event.ticks < restart->least_ticks;
        TC_TRY(match(self, earlier, restart->offset, UINT64_MAX, &size, err));
        if (!is_repeat)
            TC_TRY(is_seam(self, earlier + size, &is_repeat, err));
        longest = is_repeat ? tc_max(longest, size) : longest;
    }
    const bool is_inside_last = self->dropped.count > 0 &&
                                self->dropped.items[self->dropped.count - 1].end > restart->offset;
    if (longest == 0 || is_inside_last)
        return TC_OK;
    self->log->repairs.counts[TC_REPAIR_REPEAT]++;
    struct tc_restart after = *restart;
    after.offset += longest;
    TC_TRY(TC_PUSH(&self->dropped, ((struct range){restart->offset, after.offset}), err));
    return look_past(self, record.parsed.thread, after, err);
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
        TC_TRY(drop_repeat(self, &restarts[i], err));
    for (size_t i = 0; i < log->threads.count; i++)
        if (self->is_parent[i])
            TC_TRY(cut_out_repeats(self, &log->threads.items[i], err));
    return TC_OK;
}

/* Leaves the next round's restarts in place of these. */
static enum tc_status run_round(struct tc_log *log, struct tc_restart *restarts, size_t *count,
                                struct tc_error *err) {
    struct repeats *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->log = log;
    /* Room for a new thread at each restart, which only a log that changes under us can bring. */
    self->is_parent = calloc(log->threads.count + *count, sizeof *self->is_parent);
    const enum tc_status status =
        self->is_parent == NULL ? TC_FAIL_NOMEM(err) : drop_repeats(self, restarts, *count, err);
    for (*count = 0; *count < self->further.count; ++*count)
        restarts[*count] = self->further.items[*count];
    tc_window_deinit(&self->window);
    tc_table_deinit(&self->first_copies);
    free(self->copies.items);
    free(self->dropped.items);
    free(self->further.items);
    free(self->is_parent);
    free(self);
    return status;
}

enum tc_status tc_basic_drop_forked_repeats(struct tc_log *log, struct tc_restart *restarts,
                                            size_t count, struct tc_error *err) {
    for (int round = 0; round < MAX_ROUNDS && count > 0; round++)
        TC_TRY(run_round(log, restarts, &count, err));
    return TC_OK;
}

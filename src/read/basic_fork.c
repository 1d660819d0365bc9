/* Rule 8 for basic mode. A forked child inherits its parent's unflushed records P, and writes them
 * before its own, C. The parent writes P too, earlier or later:
 *
 *     A P C P B      or      A P B P C       (A and B: the parent's other records)
 *
 * Where C starts, the seam, we look for another copy of the record before it, and grow the match
 * backwards. Equal records alone prove nothing, since clocks can be coarse; so the later copy must
 * also begin where a flush can: after another thread's record, or where time steps back. The
 * child's copy is then cut out of the parent's segments.
 */
#include "read/basic.h"

enum {
    RECORD = TC_BASIC_RECORD_BYTES,
    COMPARE_BYTES = 128 * RECORD,
    FILTER_BITS = 16,
    MAX_TRIES = 1024, /* copies tried for one seam */
    NO_COPY = 0,
};

struct range {
    uint64_t start, end;
};

/* A record that equals the one before some seam. */
struct copy {
    uint64_t end;
    size_t earlier; /* 1 + index of the previous copy of the same record, or NO_COPY */
};

struct repeats {
    struct tc_log *log;
    struct tc_window window;
    struct tc_table latest_copies; /* by a record's bytes, in the form of `earlier` */
    TC_VECTOR(struct copy) copies;
    TC_VECTOR(struct range) dropped; /* in file order */
    bool *is_parent;                 /* by thread number */
    bool filter[1 << FILTER_BITS];   /* spares most records a look in the table */
};

static struct tc_basic_record parse(const struct repeats *self, const uint8_t *bytes) {
    const struct tc_xray_header *header = &self->log->header;
    return tc_basic_parse(bytes, header->big_endian, tc_basic_key_mask(header));
}

static bool belongs_to(struct tc_basic_record record, uint64_t thread) {
    return record.type != TC_BASIC_DAMAGED && record.thread == thread;
}

static size_t filter_slot(const uint8_t *bytes) {
    return (size_t)(tc_load64(bytes + 8, false) * UINT64_C(0x9e3779b97f4a7c15) >>
                    (64 - FILTER_BITS));
}

static enum tc_status note_seam(struct repeats *self, uint64_t seam, struct tc_error *err) {
    uint8_t bytes[RECORD];
    struct tc_entry *entry;
    struct tc_log_thread *parent;
    TC_TRY(tc_input_read(&self->log->input, seam - RECORD, bytes, RECORD, err));
    TC_TRY(tc_table_intern(&self->latest_copies, bytes, RECORD, NO_COPY, &entry, err));
    self->filter[filter_slot(bytes)] = true;
    TC_TRY(tc_log_thread(self->log, tc_basic_thread_id(parse(self, bytes).thread), &parent, err));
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
        if (!self->filter[filter_slot(bytes)] || !belongs_to(parse(self, bytes), thread))
            continue;
        struct tc_entry *latest = tc_table_find(&self->latest_copies, bytes, RECORD);
        if (latest == NULL)
            continue;
        const struct copy copy = {tc_window_offset(window), latest->value};
        TC_TRY(TC_PUSH(&self->copies, copy, err));
        latest->value = self->copies.count;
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

static bool was_dropped(const struct repeats *self, uint64_t offset) {
    const size_t i = first_dropped_after(self, offset);
    return i < self->dropped.count && self->dropped.items[i].start <= offset;
}

/* How many bytes of `thread`'s records before `earlier` equal those before `later`. */
static enum tc_status match_backwards(const struct repeats *self, uint64_t thread, uint64_t earlier,
                                      uint64_t later, uint64_t *size, struct tc_error *err) {
    const uint64_t most = tc_min(later - earlier, earlier - TC_XRAY_HEADER_BYTES);
    uint8_t a[COMPARE_BYTES];
    uint8_t b[COMPARE_BYTES];
    for (*size = 0; *size < most;) {
        size_t left = tc_min(most - *size, COMPARE_BYTES);
        TC_TRY(tc_input_read(&self->log->input, earlier - *size - left, a, left, err));
        TC_TRY(tc_input_read(&self->log->input, later - *size - left, b, left, err));
        for (; left > 0; left -= RECORD, *size += RECORD)
            if (memcmp(a + left - RECORD, b + left - RECORD, RECORD) != 0 ||
                !belongs_to(parse(self, a + left - RECORD), thread))
                return TC_OK;
    }
    return TC_OK;
}

/* Whether a flush shows at `offset`, where a record of some thread starts. */
static enum tc_status shows_flush(const struct repeats *self, uint64_t offset, bool *shows,
                                  struct tc_error *err) {
    uint8_t bytes[3][RECORD]; /* an argument has no time, so the record before it is needed too */
    const size_t before = offset > TC_XRAY_HEADER_BYTES ? 2 : 1;
    TC_TRY(tc_input_read(&self->log->input, offset - before * RECORD, bytes[2 - before],
                         (before + 1) * RECORD, err));
    const struct tc_basic_record first = parse(self, bytes[2]);
    struct tc_basic_record last = parse(self, bytes[1]);
    if (before == 2 && last.type == TC_BASIC_ARGUMENT && last.thread == first.thread)
        last = parse(self, bytes[0]);
    *shows = !belongs_to(last, first.thread) || last.event.ticks > first.event.ticks;
    return TC_OK;
}

static enum tc_status drop_repeat(struct repeats *self, uint64_t seam, struct tc_error *err) {
    uint8_t bytes[RECORD];
    TC_TRY(tc_input_read(&self->log->input, seam - RECORD, bytes, RECORD, err));
    const uint64_t thread = parse(self, bytes).thread;
    const struct tc_entry *latest = tc_table_find(&self->latest_copies, bytes, RECORD);
    uint64_t longest = 0;
    bool whole = false;
    size_t next = latest != NULL ? latest->value : NO_COPY;
    for (int tries = 0; next != NO_COPY && !whole && tries < MAX_TRIES; tries++) {
        const uint64_t end = self->copies.items[next - 1].end;
        next = self->copies.items[next - 1].earlier;
        if (end == seam || was_dropped(self, end - RECORD))
            continue;
        uint64_t size;
        bool is_repeat = false;
        TC_TRY(match_backwards(self, thread, tc_min(end, seam), tc_max(end, seam), &size, err));
        if (size > longest)
            TC_TRY(shows_flush(self, tc_max(end, seam) - size, &is_repeat, err));
        if (is_repeat) {
            longest = size;
            TC_TRY(shows_flush(self, seam - size, &whole, err));
        }
    }
    if (longest == 0)
        return TC_OK;
    self->log->repairs.counts[TC_REPAIR_REPEAT]++;
    return TC_PUSH(&self->dropped, ((struct range){seam - longest, seam}), err);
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

static enum tc_status drop_repeats(struct repeats *self, const uint64_t *seams, size_t count,
                                   struct tc_error *err) {
    struct tc_log *log = self->log;
    for (size_t i = 0; i < count; i++)
        TC_TRY(note_seam(self, seams[i], err));
    for (size_t i = 0; i < log->threads.count; i++) {
        const struct tc_log_thread *thread = &log->threads.items[i];
        for (size_t j = 0; self->is_parent[i] && j < thread->segments.count; j++)
            TC_TRY(find_copies(self, tc_basic_thread_key(thread->id), &thread->segments.items[j],
                               err));
    }
    for (size_t i = 0; i < count; i++)
        TC_TRY(drop_repeat(self, seams[i], err));
    for (size_t i = 0; i < log->threads.count; i++)
        if (self->is_parent[i])
            TC_TRY(cut_out_repeats(self, &log->threads.items[i], err));
    return TC_OK;
}

enum tc_status tc_basic_drop_forked_repeats(struct tc_log *log, const uint64_t *seams, size_t count,
                                            struct tc_error *err) {
    if (count == 0)
        return TC_OK;
    struct repeats *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->log = log;
    /* Room for a new thread at each seam, which only a log that changes under us can bring. */
    self->is_parent = calloc(log->threads.count + count, sizeof *self->is_parent);
    const enum tc_status status =
        self->is_parent == NULL ? TC_FAIL_NOMEM(err) : drop_repeats(self, seams, count, err);
    tc_window_deinit(&self->window);
    tc_table_deinit(&self->latest_copies);
    free(self->copies.items);
    free(self->dropped.items);
    free(self->is_parent);
    free(self);
    return status;
}

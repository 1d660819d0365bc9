#include "formats/xray/basic_copies.h"

#include "formats/xray/basic_runs.h"

enum { RECORD = TC_BASIC_RECORD_BYTES };

enum tc_status tc_raw_record_read(const struct tc_log *log, uint64_t offset,
                                  struct tc_raw_record *record, struct tc_error *err) {
    TC_TRY(tc_input_read(&log->input, offset, record->bytes, RECORD, err));
    record->parsed = tc_basic_parse(&log->header, record->bytes);
    return TC_OK;
}

static size_t filter_slot(const uint8_t *bytes) {
    return (size_t)(tc_scatter(tc_load64(bytes + 8, false)) >> (64 - TC_COPY_FILTER_BITS));
}

static enum tc_status note_restart(struct tc_copies *self, uint64_t offset, struct tc_error *err) {
    struct tc_raw_record record;
    struct tc_entry *entry;
    struct tc_log_thread *parent;
    TC_TRY(tc_raw_record_read(self->log, offset, &record, err));
    TC_TRY(tc_table_intern(&self->firsts, record.bytes, RECORD, TC_NO_COPY, &entry, err));
    self->filter[filter_slot(record.bytes)] = true;
    TC_TRY(tc_log_thread(self->log, tc_basic_thread_id(record.parsed.thread), &parent, err));
    self->is_parent[parent - self->log->threads.items] = true;
    return TC_OK;
}

static enum tc_status scan_stretch(struct tc_copies *self, struct tc_stretch stretch,
                                   struct tc_error *err) {
    for (uint64_t offset = stretch.bytes.start; offset < stretch.bytes.end; offset += RECORD) {
        TC_TRY(tc_window_want(&self->window, RECORD, err));
        const uint8_t *bytes = self->window.next;
        self->window.next += RECORD;
        const struct tc_basic_record record = tc_basic_parse(&self->log->header, bytes);
        if (!tc_basic_belongs_to(record, stretch.thread))
            continue;
        if (record.type == TC_BASIC_FUNCTION)
            stretch.latest_ticks = tc_max(stretch.latest_ticks, record.event.ticks);
        struct tc_entry *first =
            self->filter[filter_slot(bytes)] ? tc_table_find(&self->firsts, bytes, RECORD) : NULL;
        if (first == NULL)
            continue;
        const struct tc_copy copy = {
            .offset = offset, .first = first, .stretch = self->stretches.count};
        TC_TRY(TC_PUSH(&self->list, copy, err));
    }
    return TC_PUSH(&self->stretches, stretch, err);
}

static enum tc_status scan_segment(struct tc_copies *self, uint64_t thread,
                                   const struct tc_segment *segment, struct tc_error *err) {
    const uint64_t end = segment->offset + segment->size;
    tc_window_seek(&self->window, &self->log->input, segment->offset, segment->size);
    for (uint64_t start = segment->offset; start < end; start += TC_FLUSH_BYTES) {
        const struct tc_byte_range bytes = {start, tc_min(start + TC_FLUSH_BYTES, end)};
        TC_TRY(scan_stretch(self, (struct tc_stretch){.bytes = bytes, .thread = thread}, err));
    }
    return TC_OK;
}

static void link_copies(struct tc_copies *self) {
    for (size_t i = self->list.count; i-- > 0;) {
        struct tc_copy *copy = &self->list.items[i];
        copy->later = copy->first->value;
        copy->first->value = i + 1;
    }
}

enum tc_status tc_copies_find(struct tc_log *log, const struct tc_restart *restarts, size_t count,
                              struct tc_copies **copies, struct tc_error *err) {
    struct tc_copies *self = *copies = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->log = log;
    /* Room for a new thread at each restart, which only a log that changes under us can bring. */
    self->is_parent = calloc(log->threads.count + count, sizeof *self->is_parent);
    if (self->is_parent == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < count; i++)
        TC_TRY(note_restart(self, restarts[i].offset, err));
    for (size_t i = 0; i < log->threads.count; i++) {
        const struct tc_log_thread *thread = &log->threads.items[i];
        for (size_t j = 0; self->is_parent[i] && j < thread->segments.count; j++)
            TC_TRY(scan_segment(self, tc_basic_thread_key(thread->id), &thread->segments.items[j],
                                err));
    }
    link_copies(self);
    return TC_OK;
}

void tc_copies_destroy(struct tc_copies *copies) {
    if (copies == NULL)
        return;
    tc_window_deinit(&copies->window);
    tc_table_deinit(&copies->firsts);
    free(copies->list.items);
    free(copies->stretches.items);
    free(copies->is_parent);
    free(copies);
}

struct tc_copy *tc_copies_first(const struct tc_copies *copies,
                                const struct tc_raw_record *record) {
    const struct tc_entry *first = tc_table_find(&copies->firsts, record->bytes, RECORD);
    return first != NULL && first->value != TC_NO_COPY ? &copies->list.items[first->value - 1]
                                                       : NULL;
}

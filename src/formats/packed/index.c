/* Lists a packed log's packets, from its index or else by walking the file, and takes in all but
 * the events, which stay where they are. */
#include "event/time_order.h"
#include "formats/packed/packed.h"

#include <inttypes.h>
#include <zstd.h>

struct reading {
    struct tc_log *log;
    struct tc_window window;
    ZSTD_DCtx *zstd;
    struct tc_section section;
    struct tc_packet_header facts; /* the latest packet of them, */
    bool has_facts;                /* and whether its body was sound */
};

/* Sets `sound` and the section if the packet's body is whole and right. */
static enum tc_status load_body(struct reading *self, uint64_t offset,
                                const struct tc_packet_header *header, bool *sound,
                                struct tc_error *err) {
    tc_window_seek(&self->window, &self->log->input, offset + TC_PACKET_HEADER_BYTES, header->size);
    TC_TRY(tc_window_want(&self->window, header->size, err));
    struct tc_span body = {self->window.next, self->window.end, header->size == 0};
    body.failed |= tc_packet_checksum(body.next, header->size) != header->body_checksum;
    if (!body.failed)
        TC_TRY(tc_section_load(&self->section, &body, self->zstd, err));
    *sound = !body.failed;
    return TC_OK;
}

/* The log keeps each text once, since a few bytes can decompress to millions of entries. */
static enum tc_status take_text(struct reading *self, struct tc_span *span, const char **text,
                                struct tc_error *err) {
    const struct tc_span bytes = tc_span_counted(span);
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&self->log->texts, bytes.next, tc_span_size(bytes), 0, &entry, err));
    *text = entry->key;
    return TC_OK;
}

static void take_clock(struct tc_log *log, struct tc_span *span) {
    log->timer.hz = tc_span_varint(span);
    log->timer.sync_ticks = tc_span_varint(span);
    log->timer.sync_unix_ns = tc_span_varint(span);
    log->granularity_ns = tc_span_varint(span);
    log->header.version = (uint16_t)tc_span_varint(span);
    log->header.mode = (uint16_t)tc_span_varint(span);
    const uint64_t flags = tc_span_varint(span);
    log->timer.is_constant = (flags & 1) != 0;
    log->timer.is_nonstop = (flags & 2) != 0;
    log->header.presence = TC_QUOTED_XRAY_HEADER;
    log->is_recording = log->has_all_exits = (flags & 4) != 0;
    log->has_jump_marks = (flags & 8) != 0;
}

static enum tc_status take_thread(struct reading *self, struct tc_span *span,
                                  struct tc_error *err) {
    struct tc_thread_id id;
    id.pid = (uint32_t)tc_span_varint(span);
    id.tid = (uint32_t)tc_span_varint(span);
    struct tc_log_thread *thread;
    TC_TRY(tc_log_thread(self->log, id, &thread, err));
    TC_TRY(take_text(self, span, &thread->name, err));
    return take_text(self, span, &thread->process_name, err);
}

static enum tc_status take_function(struct reading *self, struct tc_span *span,
                                    struct tc_error *err) {
    const uint32_t id = (uint32_t)tc_span_varint(span);
    const uint64_t flags = tc_span_varint(span);
    const char *name;
    const char *detail;
    const char *file;
    TC_TRY(take_text(self, span, &name, err));
    TC_TRY(take_text(self, span, &detail, err));
    TC_TRY(take_text(self, span, &file, err));
    struct tc_symbol symbol = {name,
                               detail[0] != '\0' ? detail : NULL,
                               (flags & 1) != 0,
                               {.file = file[0] != '\0' ? file : NULL}};
    symbol.location.line = (uint32_t)tc_span_varint(span);
    symbol.location.column = (uint32_t)tc_span_varint(span);
    return span->failed ? TC_OK : tc_log_name_function(self->log, id, &symbol, err);
}

static enum tc_status take_omission(struct reading *self, struct tc_span *span,
                                    struct tc_error *err) {
    struct tc_omission omission = {.count = tc_span_varint(span)};
    TC_TRY(take_text(self, span, &omission.text, err));
    span->failed |= omission.count == 0 || omission.count > UINT64_MAX / 2 / TC_MAX_OMISSIONS ||
                    self->log->omissions.count == TC_MAX_OMISSIONS;
    return span->failed ? TC_OK : TC_PUSH(&self->log->omissions, omission, err);
}

static enum tc_status take_address(struct reading *self, struct tc_span *span,
                                   struct tc_error *err) {
    struct tc_log *log = self->log;
    struct tc_function_address place = {.id = (uint32_t)tc_span_varint(span)};
    place.address = tc_span_varint(span);
    TC_TRY(take_text(self, span, &place.build_id, err));
    span->failed |=
        log->addresses.count > 0 && place.id <= log->addresses.items[log->addresses.count - 1].id;
    return span->failed ? TC_OK : TC_PUSH(&log->addresses, place, err);
}

static enum tc_status take_entry(struct reading *self, unsigned type, struct tc_span *span,
                                 struct tc_error *err) {
    switch (type) {
    case TC_PACKET_CLOCK:
        take_clock(self->log, span);
        return TC_OK;
    case TC_PACKET_THREADS:
        return take_thread(self, span, err);
    case TC_PACKET_OMISSIONS:
        return take_omission(self, span, err);
    case TC_PACKET_ADDRESSES:
        return take_address(self, span, err);
    default:
        return take_function(self, span, err);
    }
}

static enum tc_status take_facts(struct reading *self, uint64_t offset,
                                 const struct tc_packet_header *header, struct tc_error *err) {
    bool sound;
    TC_TRY(load_body(self, offset, header, &sound, err));
    self->facts = *header;
    self->has_facts = sound;
    self->log->repairs.lost_facts += !sound;
    struct tc_span span =
        sound ? tc_section_span(&self->section) : (struct tc_span){.failed = true};
    if (sound && header->type == TC_PACKET_OMISSIONS)
        self->log->omissions.count = 0;
    while (!span.failed && tc_span_size(span) > 0)
        TC_TRY(take_entry(self, header->type, &span, err));
    if (span.failed)
        tc_repairs_note(&self->log->repairs, TC_REPAIR_DAMAGE, offset);
    return TC_OK;
}

/* The body is checked now, and read when the thread is resolved. */
static enum tc_status take_exits(struct reading *self, uint64_t offset,
                                 const struct tc_packet_header *header, struct tc_error *err) {
    bool sound;
    TC_TRY(load_body(self, offset, header, &sound, err));
    if (!sound) {
        tc_repairs_note(&self->log->repairs, TC_REPAIR_DAMAGE, offset);
        return TC_OK;
    }
    struct tc_log_thread *thread;
    TC_TRY(tc_log_thread(self->log, header->thread, &thread, err));
    thread->exits.event_count = header->first_ticks;
    thread->exits.count = header->latest_ticks;
    return TC_PUSH(&thread->exits.packets,
                   ((struct tc_segment){offset + TC_PACKET_HEADER_BYTES, header->size, 0}), err);
}

static enum tc_status take_spare(struct reading *self, uint64_t offset,
                                 struct tc_packet_header header, struct tc_error *err) {
    const bool met_original =
        self->facts.type == header.number && self->facts.body_checksum == header.body_checksum;
    if (!tc_packet_holds_facts(header.number) || (met_original && self->has_facts))
        return TC_OK;
    self->log->repairs.lost_facts -= met_original && self->log->repairs.lost_facts > 0;
    header.type = (uint16_t)header.number;
    return take_facts(self, offset, &header, err);
}

static enum tc_status take_packet(struct reading *self, uint64_t offset,
                                  const struct tc_packet_header *header, struct tc_error *err) {
    if (header->type == TC_PACKET_EXITS)
        return take_exits(self, offset, header, err);
    if (header->type == TC_PACKET_SPARE)
        return take_spare(self, offset, *header, err);
    if (header->type != TC_PACKET_EVENTS)
        return tc_packet_holds_facts(header->type) ? take_facts(self, offset, header, err) : TC_OK;
    struct tc_log_thread *thread;
    TC_TRY(tc_log_thread(self->log, header->thread, &thread, err));
    const bool is_first = thread->segments.count == 0;
    const bool after_break = !is_first && (header->flags & TC_PACKET_AFTER_BREAK) != 0;
    const bool follows_on =
        header->number == thread->next_block || (after_break && header->number == 0);
    const bool after_loss =
        !is_first && (!follows_on || (header->flags & TC_PACKET_AFTER_GAP) != 0);
    self->log->repairs.counts[TC_REPAIR_GAP] += after_loss;
    thread->first_ticks = is_first ? header->first_ticks : thread->first_ticks;
    thread->may_be_set_back |= !self->log->is_recording &&
                               ((header->flags & TC_PACKET_STEPS_BACK) != 0 ||
                                tc_is_long_step_back(thread->latest_ticks, header->first_ticks));
    thread->latest_ticks = header->latest_ticks;
    thread->next_block = header->number + 1;
    thread->event_count += header->event_count;
    return TC_PUSH(&thread->segments,
                   ((struct tc_segment){offset, TC_PACKET_HEADER_BYTES + header->size,
                                        after_loss ? 1 : after_break * TC_RESTART}),
                   err);
}

static bool fits(const struct tc_log *log, uint64_t offset, const struct tc_packet_header *header) {
    return offset <= log->input.size &&
           log->input.size - offset >= TC_PACKET_HEADER_BYTES + (uint64_t)header->size;
}

static enum tc_status read_header(const struct tc_log *log, uint64_t offset,
                                  struct tc_packet_header *header, bool *sound,
                                  struct tc_error *err) {
    uint8_t bytes[TC_PACKET_HEADER_BYTES];
    *sound = fits(log, offset, &(struct tc_packet_header){0});
    if (*sound)
        TC_TRY(tc_input_read(&log->input, offset, bytes, sizeof bytes, err));
    *sound = *sound && tc_packet_header_load(bytes, header);
    return TC_OK;
}

/* Leaves `index` empty unless the file ends in a sound one. */
static enum tc_status load_index(struct reading *self, struct tc_section *index,
                                 struct tc_error *err) {
    const struct tc_log *log = self->log;
    const uint64_t end = log->input.size - TC_PACKET_HEADER_BYTES;
    struct tc_packet_header header;
    bool sound;
    TC_TRY(read_header(log, end, &header, &sound, err));
    if (!sound || header.type != TC_PACKET_END)
        return TC_OK;
    const uint64_t offset = header.first_ticks;
    TC_TRY(read_header(log, offset, &header, &sound, err));
    if (!sound || header.type != TC_PACKET_INDEX ||
        offset + TC_PACKET_HEADER_BYTES + header.size != end)
        return TC_OK;
    TC_TRY(load_body(self, offset, &header, &sound, err));
    if (sound) {
        *index = self->section;
        self->section = (struct tc_section){0};
    }
    return TC_OK;
}

/* Packets must not overlap, or a small file could have the same one read a million times. */
static enum tc_status follow_index(struct reading *self, const struct tc_section *index,
                                   struct tc_error *err) {
    uint64_t previous_end = TC_PACKED_HEADER_BYTES;
    for (size_t at = 0; at + TC_INDEX_ENTRY_BYTES <= index->bytes.count;
         at += TC_INDEX_ENTRY_BYTES) {
        const uint64_t offset = tc_load64(index->bytes.items + at, false);
        struct tc_packet_header header;
        if (!tc_packet_header_load(index->bytes.items + at + 8, &header) || offset < previous_end ||
            !fits(self->log, offset, &header))
            return TC_FAIL(err, TC_MALFORMED, "the index does not describe the file");
        previous_end = offset + TC_PACKET_HEADER_BYTES + header.size;
        TC_TRY(take_packet(self, offset, &header, err));
    }
    return TC_OK;
}

/* Moves `offset` to the next sound header after it, or to the end. */
static enum tc_status search(struct reading *self, uint64_t *offset, struct tc_error *err) {
    struct tc_window *window = &self->window;
    struct tc_packet_header header;
    tc_window_seek(window, &self->log->input, *offset + 1, self->log->input.size - *offset - 1);
    for (; tc_window_remaining(window) >= TC_PACKET_HEADER_BYTES; window->next++) {
        TC_TRY(tc_window_want(window, TC_PACKET_HEADER_BYTES, err));
        *offset = tc_window_offset(window);
        if (tc_packet_header_load(window->next, &header))
            return TC_OK;
    }
    *offset = self->log->input.size;
    return TC_OK;
}

static enum tc_status walk_packets(struct reading *self, struct tc_error *err) {
    struct tc_log *log = self->log;
    for (uint64_t offset = TC_PACKED_HEADER_BYTES;
         fits(log, offset, &(struct tc_packet_header){0});) {
        struct tc_packet_header header;
        bool sound;
        TC_TRY(read_header(log, offset, &header, &sound, err));
        if (!sound) {
            tc_repairs_note(&log->repairs, TC_REPAIR_DAMAGE, offset);
            TC_TRY(search(self, &offset, err));
            continue;
        }
        if (!fits(log, offset, &header))
            break;
        TC_TRY(take_packet(self, offset, &header, err));
        offset += TC_PACKET_HEADER_BYTES + header.size;
        if (header.type == TC_PACKET_END && offset < log->input.size)
            return TC_FAIL(
                err, TC_MALFORMED,
                "byte %" PRIu64
                ": more follows the packed log's end; pass several logs as separate files",
                offset);
        if (header.type == TC_PACKET_END)
            return TC_OK;
    }
    tc_repairs_note(&log->repairs, TC_REPAIR_CUT_SHORT, log->input.size);
    return TC_OK;
}

enum tc_status tc_packed_index(struct tc_log *log, const struct tc_work *work,
                               struct tc_error *err) {
    (void)work;
    uint8_t header[TC_PACKED_HEADER_BYTES];
    TC_TRY(tc_input_read_header(&log->input, header, sizeof header, err));
    const uint32_t version = tc_load32(header + 8, false);
    if (version == 0 || version > TC_PACKED_VERSION)
        return TC_FAIL(err, TC_MALFORMED,
                       "byte 8: a packed log of version %" PRIu32
                       ", and this trieconv reads only up to %d; get a newer one",
                       version, TC_PACKED_VERSION);
    struct reading reading = {.log = log, .zstd = ZSTD_createDCtx()};
    struct tc_section index = {0};
    enum tc_status status =
        reading.zstd == NULL ? TC_FAIL_NOMEM(err) : load_index(&reading, &index, err);
    if (status == TC_OK)
        status = index.bytes.count > 0 ? follow_index(&reading, &index, err)
                                       : walk_packets(&reading, err);
    for (size_t i = 0; i < log->omissions.count; i++)
        log->repairs.counts[TC_REPAIR_OMISSION] += log->omissions.items[i].count;
    log->index_entries = index.bytes.items;
    log->index_entry_count = index.bytes.count / TC_INDEX_ENTRY_BYTES;
    free(reading.section.bytes.items);
    tc_window_deinit(&reading.window);
    ZSTD_freeDCtx(reading.zstd);
    return status;
}

#include "write/packer.h"

#include "write/packed_block.h"

enum {
    BLOCK_EVENTS = 1 << 19,
    MOST_PENDING_BYTES = 16 << 20, /* of all threads */
    FACTS_BYTES = 1 << 20,
    MOST_INDEX_BYTES = TC_MAX_SECTION_BYTES, /* past this, readers walk the file */
};

/* Events that wait for their block. An instant's index is into `instants`. All zero is empty. */
struct pending_block {
    TC_VECTOR(struct tc_event) events;
    TC_VECTOR(struct tc_instant) instants;
    struct tc_arena payloads;
};

struct lane {
    struct tc_thread_id thread;
    uint32_t next_block;
    uint16_t next_flags;
    size_t pending_bytes;
    struct pending_block pending;
};

struct tc_packer {
    struct tc_output *out;
    uint64_t offset;
    struct tc_block_encoder *encoder;
    struct tc_table lane_numbers;
    TC_VECTOR(struct lane) lanes;
    size_t pending_bytes;
    struct tc_output *body, *index;
    struct tc_output *facts[TC_CHUNK_EVENTS]; /* by chunk type: entries not yet written */
};

enum tc_status tc_packer_create(struct tc_output *out, struct tc_packer **packer,
                                struct tc_error *err) {
    static const char header[TC_PACKED_HEADER_BYTES] = TC_PACKED_MAGIC "\1";
    _Static_assert(TC_PACKED_VERSION == 1, "the header spells the version");
    struct tc_packer *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->out = out;
    self->offset = sizeof header;
    enum tc_status status = tc_block_encoder_create(&self->encoder, err);
    struct tc_output **buffers[] = {&self->body, &self->index, &self->facts[TC_CHUNK_CLOCK],
                                    &self->facts[TC_CHUNK_THREADS],
                                    &self->facts[TC_CHUNK_FUNCTIONS]};
    for (size_t i = 0; i < TC_COUNT(buffers) && status == TC_OK; i++)
        status = tc_output_create_memory(buffers[i], err);
    if (status != TC_OK) {
        tc_packer_destroy(self);
        return status;
    }
    tc_output_bytes(out, header, sizeof header);
    *packer = self;
    return TC_OK;
}

static void release(struct pending_block *pending) {
    free(pending->events.items);
    free(pending->instants.items);
    tc_arena_deinit(&pending->payloads);
    *pending = (struct pending_block){0};
}

void tc_packer_destroy(struct tc_packer *packer) {
    if (packer == NULL)
        return;
    for (size_t i = 0; i < packer->lanes.count; i++)
        release(&packer->lanes.items[i].pending);
    for (size_t i = 0; i < TC_COUNT(packer->facts); i++)
        tc_output_destroy(packer->facts[i]);
    free(packer->lanes.items);
    tc_table_deinit(&packer->lane_numbers);
    tc_block_encoder_destroy(packer->encoder);
    tc_output_destroy(packer->body);
    tc_output_destroy(packer->index);
    free(packer);
}

/* Writes the body as a chunk, and empties it. */
static enum tc_status write_chunk(struct tc_packer *self, struct tc_chunk_header header,
                                  struct tc_error *err) {
    TC_TRY(tc_output_check(self->body, err));
    header.size = (uint32_t)tc_output_buffered(self->body);
    header.body_checksum = tc_chunk_checksum(self->body->begin, header.size);
    uint8_t entry[TC_INDEX_ENTRY_BYTES];
    const uint64_t offset = htole64(self->offset);
    tc_chunk_header_store(&header, mempcpy(entry, &offset, sizeof offset));
    if (tc_output_buffered(self->index) <= MOST_INDEX_BYTES)
        tc_output_bytes(self->index, entry, sizeof entry);
    tc_output_bytes(self->out, entry + sizeof offset, TC_CHUNK_HEADER_BYTES);
    tc_output_bytes(self->out, self->body->begin, header.size);
    tc_output_truncate(self->body, 0);
    self->offset += TC_CHUNK_HEADER_BYTES + header.size;
    return tc_output_check(self->out, err);
}

static enum tc_status write_section(struct tc_packer *self, enum tc_chunk_type type,
                                    struct tc_output *entries, struct tc_error *err) {
    TC_TRY(tc_output_check(entries, err));
    if (tc_output_buffered(entries) == 0)
        return TC_OK;
    TC_TRY(tc_encode_section(self->encoder, entries->begin, tc_output_buffered(entries), self->body,
                             err));
    tc_output_truncate(entries, 0);
    return write_chunk(self, (struct tc_chunk_header){.type = (uint16_t)type}, err);
}

/* They go before the events, so that a file cut short has the names that it needs. */
static enum tc_status write_facts(struct tc_packer *self, size_t least_bytes,
                                  struct tc_error *err) {
    for (enum tc_chunk_type type = TC_CHUNK_CLOCK; type < TC_CHUNK_EVENTS; type++)
        if (tc_output_buffered(self->facts[type]) >= least_bytes)
            TC_TRY(write_section(self, type, self->facts[type], err));
    return TC_OK;
}

static void add_text(struct tc_output *entries, const char *text) {
    const size_t size = text != NULL ? strnlen(text, TC_MAX_NAME_BYTES) : 0;
    tc_output_varint(entries, size);
    tc_output_bytes(entries, text, size);
}

enum tc_status tc_packer_clock(struct tc_packer *packer, const struct tc_packed_clock *clock,
                               const struct tc_xray_header *origin, struct tc_error *err) {
    const struct tc_xray_header own = {
        .version = 3, .constant_tsc = true, .nonstop_tsc = true, .has_all_exits = true};
    origin = origin != NULL ? origin : &own;
    const uint64_t fields[] = {clock->hz,
                               clock->sync_ticks,
                               clock->sync_unix_ns,
                               clock->granularity_ns,
                               origin->version,
                               origin->mode,
                               origin->constant_tsc + 2U * origin->nonstop_tsc +
                                   4U * origin->has_all_exits};
    for (size_t i = 0; i < TC_COUNT(fields); i++)
        tc_output_varint(packer->facts[TC_CHUNK_CLOCK], fields[i]);
    return write_facts(packer, FACTS_BYTES, err);
}

enum tc_status tc_packer_thread(struct tc_packer *packer, struct tc_thread_id thread,
                                const char *name, const char *process_name, struct tc_error *err) {
    struct tc_output *entries = packer->facts[TC_CHUNK_THREADS];
    tc_output_varint(entries, thread.pid);
    tc_output_varint(entries, thread.tid);
    add_text(entries, name);
    add_text(entries, process_name);
    return write_facts(packer, FACTS_BYTES, err);
}

enum tc_status tc_packer_function(struct tc_packer *packer, uint32_t id,
                                  const struct tc_symbol *symbol, struct tc_error *err) {
    struct tc_output *entries = packer->facts[TC_CHUNK_FUNCTIONS];
    tc_output_varint(entries, id);
    tc_output_varint(entries, symbol->in_map);
    add_text(entries, symbol->name);
    add_text(entries, symbol->detail);
    add_text(entries, symbol->location.file);
    tc_output_varint(entries, symbol->location.line);
    tc_output_varint(entries, symbol->location.column);
    return write_facts(packer, FACTS_BYTES, err);
}

static enum tc_status find_lane(struct tc_packer *self, struct tc_thread_id thread,
                                struct lane **lane, struct tc_error *err) {
    struct tc_entry *number;
    TC_TRY(tc_table_intern(&self->lane_numbers, &thread, sizeof thread, self->lanes.count, &number,
                           err));
    if (number->value >= self->lanes.count)
        TC_TRY(TC_PUSH(&self->lanes, ((struct lane){.thread = thread}), err));
    *lane = &self->lanes.items[number->value];
    return TC_OK;
}

static enum tc_status write_lane(struct tc_packer *self, struct lane *lane, struct tc_error *err) {
    struct pending_block *pending = &lane->pending;
    for (size_t done = 0; done < pending->events.count;) {
        struct tc_chunk_header header = {.type = TC_CHUNK_EVENTS,
                                         .flags = lane->next_flags,
                                         .thread = lane->thread,
                                         .number = lane->next_block++};
        lane->next_flags = 0;
        TC_TRY(write_facts(self, 0, err));
        TC_TRY(tc_encode_block(self->encoder, pending->events.items + done,
                               pending->events.count - done, pending->instants.items, &header,
                               self->body, err));
        TC_TRY(write_chunk(self, header, err));
        done += header.event_count;
    }
    self->pending_bytes -= lane->pending_bytes;
    lane->pending_bytes = pending->events.count = pending->instants.count = 0;
    tc_arena_deinit(&pending->payloads);
    return TC_OK;
}

static enum tc_status write_lanes(struct tc_packer *self, struct tc_error *err) {
    for (size_t i = 0; i < self->lanes.count; i++) {
        TC_TRY(write_lane(self, &self->lanes.items[i], err));
        release(&self->lanes.items[i].pending);
    }
    return TC_OK;
}

static enum tc_status keep_instant(struct lane *lane, struct tc_event *event,
                                   struct tc_instant instant, struct tc_error *err) {
    instant.data = tc_arena_copy(&lane->pending.payloads, instant.data, instant.size);
    if (instant.data == NULL)
        return TC_FAIL_NOMEM(err);
    event->instant = (uint32_t)lane->pending.instants.count;
    lane->pending_bytes += instant.size;
    return TC_PUSH(&lane->pending.instants, instant, err);
}

enum tc_status tc_packer_events(struct tc_packer *packer, struct tc_thread_id thread,
                                const struct tc_event *events, size_t count,
                                const struct tc_instant *instants, struct tc_error *err) {
    if (count == 0)
        return TC_OK;
    struct lane *lane;
    TC_TRY(find_lane(packer, thread, &lane, err));
    if (lane->pending.events.count + count > BLOCK_EVENTS)
        TC_TRY(write_lane(packer, lane, err));
    TC_TRY(TC_RESERVE(&lane->pending.events, count, err));
    struct tc_event *kept = memcpy(lane->pending.events.items + lane->pending.events.count, events,
                                   count * sizeof *events);
    packer->pending_bytes -= lane->pending_bytes;
    for (size_t i = 0; instants != NULL && i < count; i++)
        if (kept[i].kind == TC_EVENT_INSTANT)
            TC_TRY(keep_instant(lane, &kept[i], instants[kept[i].instant], err));
    lane->pending.events.count += count;
    lane->pending_bytes += count * sizeof *events;
    packer->pending_bytes += lane->pending_bytes;
    return packer->pending_bytes > MOST_PENDING_BYTES ? write_lanes(packer, err) : TC_OK;
}

static enum tc_status pause_lane(struct tc_packer *packer, struct tc_thread_id thread,
                                 uint16_t flags, struct tc_error *err) {
    struct lane *lane;
    TC_TRY(find_lane(packer, thread, &lane, err));
    TC_TRY(write_lane(packer, lane, err));
    release(&lane->pending);
    lane->next_flags |= flags;
    return TC_OK;
}

enum tc_status tc_packer_pause(struct tc_packer *packer, struct tc_thread_id thread, bool gap,
                               struct tc_error *err) {
    return pause_lane(packer, thread, gap ? TC_CHUNK_AFTER_BREAK : 0, err);
}

enum tc_status tc_packer_note_loss(struct tc_packer *packer, struct tc_thread_id thread,
                                   struct tc_error *err) {
    return pause_lane(packer, thread, TC_CHUNK_AFTER_GAP, err);
}

enum tc_status tc_packer_flush(struct tc_packer *packer, struct tc_error *err) {
    TC_TRY(write_facts(packer, 0, err));
    TC_TRY(write_lanes(packer, err));
    tc_output_flush(packer->out);
    return tc_output_check(packer->out, err);
}

enum tc_status tc_packer_finish(struct tc_packer *packer, struct tc_error *err) {
    TC_TRY(tc_packer_flush(packer, err));
    const uint64_t index_offset = packer->offset;
    if (tc_output_buffered(packer->index) <= MOST_INDEX_BYTES)
        TC_TRY(write_section(packer, TC_CHUNK_INDEX, packer->index, err));
    return write_chunk(
        packer, (struct tc_chunk_header){.type = TC_CHUNK_END, .first_ticks = index_offset}, err);
}

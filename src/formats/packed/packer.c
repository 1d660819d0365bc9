#include "formats/packed/packer.h"

#include <pthread.h>

enum {
    BLOCK_EVENTS = 1 << 19,
    BLOCK_TEXT_BYTES = 4 << 20,
    FACTS_BYTES = 1 << 20,
    MOST_INDEX_BYTES = 4 << 20, /* past this, readers walk the file, and our memory stays flat */
};

struct tc_packer {
    pthread_mutex_t mutex;
    struct tc_output *out;
    uint64_t offset;
    _Atomic uint64_t block_count;
    struct tc_block_encoder *encoder;
    /* By packet type, for those that are one section: entries not yet written. */
    struct tc_output *entries[TC_PACKET_TYPES];
};

enum tc_status tc_packer_create(struct tc_output *out, struct tc_packer **packer,
                                struct tc_error *err) {
    static const char header[TC_PACKED_HEADER_BYTES] = TC_PACKED_MAGIC "\2";
    _Static_assert(TC_PACKED_VERSION == 2, "the header spells the version");
    struct tc_packer *self = malloc(sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    *self = (struct tc_packer){PTHREAD_MUTEX_INITIALIZER, out, .offset = sizeof header};
    enum tc_status status = tc_block_encoder_create(false, &self->encoder, err);
    for (unsigned type = TC_PACKET_CLOCK; type < TC_PACKET_TYPES && status == TC_OK; type++)
        if (tc_packet_holds_facts(type) || type == TC_PACKET_INDEX)
            status = tc_output_create_memory(&self->entries[type], err);
    if (status != TC_OK) {
        tc_packer_destroy(self);
        return status;
    }
    tc_output_bytes(out, header, sizeof header);
    *packer = self;
    return TC_OK;
}

void tc_packer_destroy(struct tc_packer *packer) {
    if (packer == NULL)
        return;
    for (size_t i = 0; i < TC_COUNT(packer->entries); i++)
        tc_output_destroy(packer->entries[i]);
    tc_block_encoder_destroy(packer->encoder);
    free(packer);
}

static enum tc_status write_packet(struct tc_packer *self, const struct tc_packet_header *header,
                                   const char *body, struct tc_error *err) {
    uint8_t entry[TC_INDEX_ENTRY_BYTES];
    const uint64_t offset = htole64(self->offset);
    tc_packet_header_store(header, mempcpy(entry, &offset, sizeof offset));
    if (tc_output_buffered(self->entries[TC_PACKET_INDEX]) <= MOST_INDEX_BYTES)
        tc_output_bytes(self->entries[TC_PACKET_INDEX], entry, sizeof entry);
    tc_output_bytes(self->out, entry + sizeof offset, TC_PACKET_HEADER_BYTES);
    tc_output_bytes(self->out, body, header->size);
    self->offset += TC_PACKET_HEADER_BYTES + header->size;
    return tc_output_check(self->out, err);
}

static enum tc_status write_entries(struct tc_packer *self, struct tc_packet_header header,
                                    struct tc_output *entries, struct tc_error *err) {
    const char *body;
    TC_TRY(tc_output_check(entries, err));
    TC_TRY(tc_encode_section(self->encoder, entries->begin, tc_output_buffered(entries), &header,
                             &body, err));
    tc_output_truncate(entries, 0);
    TC_TRY(write_packet(self, &header, body, err));
    header.number = header.type;
    header.type = TC_PACKET_SPARE;
    return tc_packet_holds_facts(header.number) ? write_packet(self, &header, body, err) : TC_OK;
}

static enum tc_status write_section(struct tc_packer *self, unsigned type, struct tc_error *err) {
    struct tc_output *entries = self->entries[type];
    return tc_output_buffered(entries) > 0
               ? write_entries(self, (struct tc_packet_header){.type = (uint16_t)type}, entries,
                               err)
               : tc_output_check(entries, err);
}

/* They go before the events, so that a file cut short has the names that it needs. */
static enum tc_status write_facts(struct tc_packer *self, struct tc_error *err) {
    for (unsigned type = TC_PACKET_CLOCK; type < TC_PACKET_TYPES; type++)
        if (tc_packet_holds_facts(type))
            TC_TRY(write_section(self, type, err));
    return TC_OK;
}

static enum tc_status unlock(struct tc_packer *self, enum tc_status status) {
    pthread_mutex_unlock(&self->mutex);
    return status;
}

enum tc_status tc_packer_section(struct tc_packer *packer, struct tc_packet_header header,
                                 struct tc_output *entries, struct tc_error *err) {
    pthread_mutex_lock(&packer->mutex);
    return unlock(packer, write_entries(packer, header, entries, err));
}

/* Entries are added between these two. */
static struct tc_output *begin_entries(struct tc_packer *self, enum tc_packet_type type) {
    pthread_mutex_lock(&self->mutex);
    return self->entries[type];
}

static enum tc_status end_entries(struct tc_packer *self, const struct tc_output *entries,
                                  struct tc_error *err) {
    return unlock(self,
                  tc_output_buffered(entries) >= FACTS_BYTES ? write_facts(self, err) : TC_OK);
}

static void add_text(struct tc_output *entries, const char *text) {
    const size_t size = text != NULL ? strnlen(text, TC_MAX_NAME_BYTES) : 0;
    tc_output_varint(entries, size);
    tc_output_bytes(entries, text, size);
}

enum tc_status tc_packer_clock(struct tc_packer *packer, const struct tc_records_header *header,
                               struct tc_error *err) {
    const struct tc_timer *timer = &header->timer;
    const uint64_t fields[] = {timer->hz,
                               timer->sync_ticks,
                               timer->sync_unix_ns,
                               header->granularity_ns,
                               header->xray_version,
                               header->xray_mode,
                               timer->is_constant + 2U * timer->is_nonstop +
                                   4U * header->has_all_exits + 8U * header->has_jump_marks};
    struct tc_output *entries = begin_entries(packer, TC_PACKET_CLOCK);
    for (size_t i = 0; i < TC_COUNT(fields); i++)
        tc_output_varint(entries, fields[i]);
    return end_entries(packer, entries, err);
}

enum tc_status tc_packer_thread(struct tc_packer *packer, struct tc_thread_id thread,
                                const char *name, const char *process_name, struct tc_error *err) {
    struct tc_output *entries = begin_entries(packer, TC_PACKET_THREADS);
    tc_output_varint(entries, thread.pid);
    tc_output_varint(entries, thread.tid);
    add_text(entries, name);
    add_text(entries, process_name);
    return end_entries(packer, entries, err);
}

enum tc_status tc_packer_function(struct tc_packer *packer, uint32_t id,
                                  const struct tc_symbol *symbol, struct tc_error *err) {
    struct tc_output *entries = begin_entries(packer, TC_PACKET_FUNCTIONS);
    tc_output_varint(entries, id);
    tc_output_varint(entries, symbol->in_map);
    add_text(entries, symbol->name);
    add_text(entries, symbol->detail);
    add_text(entries, symbol->location.file);
    tc_output_varint(entries, symbol->location.line);
    tc_output_varint(entries, symbol->location.column);
    return end_entries(packer, entries, err);
}

enum tc_status tc_packer_address(struct tc_packer *packer,
                                 const struct tc_function_address *function, struct tc_error *err) {
    struct tc_output *entries = begin_entries(packer, TC_PACKET_ADDRESSES);
    tc_output_varint(entries, function->id);
    tc_output_varint(entries, function->address);
    add_text(entries, function->build_id);
    return end_entries(packer, entries, err);
}

enum tc_status tc_packer_omissions(struct tc_packer *packer, const struct tc_omission *omissions,
                                   size_t count, struct tc_error *err) {
    struct tc_output *entries = begin_entries(packer, TC_PACKET_OMISSIONS);
    tc_output_truncate(entries, 0);
    for (size_t i = 0; i < count; i++) {
        tc_output_varint(entries, omissions[i].count);
        add_text(entries, omissions[i].text);
    }
    return end_entries(packer, entries, err);
}

static void forget_events(struct tc_lane *lane) {
    lane->events.count = lane->texts.count = lane->text_size = 0;
    tc_arena_deinit(&lane->text_bytes);
}

void tc_lane_release(struct tc_lane *lane) {
    forget_events(lane);
    free(lane->events.items);
    free(lane->texts.items);
    *lane = (struct tc_lane){lane->thread, lane->flags, .blocks_written = lane->blocks_written};
}

enum tc_status tc_lane_add_text(struct tc_lane *lane, struct tc_event *event,
                                struct tc_instant text, struct tc_error *err) {
    text.data = tc_arena_copy(&lane->text_bytes, text.data, text.size);
    if (text.data == NULL)
        return TC_FAIL_NOMEM(err);
    tc_event_set_text(event, (uint32_t)lane->texts.count);
    lane->text_size += text.size;
    return TC_PUSH(&lane->texts, text, err);
}

bool tc_lane_is_full(const struct tc_lane *lane) {
    return lane->events.count + TC_BATCH_EVENTS > BLOCK_EVENTS ||
           lane->text_size > BLOCK_TEXT_BYTES;
}

enum tc_status tc_packer_write_lane(struct tc_packer *packer, struct tc_block_encoder *encoder,
                                    struct tc_lane *lane, struct tc_error *err) {
    for (size_t done = 0; done < lane->events.count;) {
        struct tc_packet_header header = {.type = TC_PACKET_EVENTS,
                                          .flags = lane->flags,
                                          .thread = lane->thread,
                                          .number = lane->blocks_written++};
        const struct tc_event_list rest = {lane->events.items + done, lane->events.count - done,
                                           lane->texts.items};
        const char *body;
        lane->flags = 0;
        TC_TRY(tc_encode_block(encoder, rest, &header, &body, err));
        pthread_mutex_lock(&packer->mutex);
        const enum tc_status status = write_facts(packer, err);
        TC_TRY(unlock(packer, status == TC_OK ? write_packet(packer, &header, body, err) : status));
        packer->block_count++;
        done += header.event_count;
    }
    forget_events(lane);
    return TC_OK;
}

uint64_t tc_packer_block_count(const struct tc_packer *packer) {
    return packer->block_count;
}

static enum tc_status flush(struct tc_packer *self, struct tc_error *err) {
    TC_TRY(write_facts(self, err));
    tc_output_flush(self->out);
    return tc_output_check(self->out, err);
}

enum tc_status tc_packer_flush(struct tc_packer *packer, struct tc_error *err) {
    pthread_mutex_lock(&packer->mutex);
    return unlock(packer, flush(packer, err));
}

enum tc_status tc_packer_finish(struct tc_packer *packer, struct tc_error *err) {
    TC_TRY(flush(packer, err));
    const struct tc_packet_header end = {.type = TC_PACKET_END, .first_ticks = packer->offset};
    if (tc_output_buffered(packer->entries[TC_PACKET_INDEX]) <= MOST_INDEX_BYTES)
        TC_TRY(write_section(packer, TC_PACKET_INDEX, err));
    return write_packet(packer, &end, "", err);
}

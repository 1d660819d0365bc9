/* Stores the exits that were inferred from a program's code, so that the packed log needs no
 * binary. */
#include "formats/packed/exits.h"

#include "unwind/exits.h"

enum { PACKET_EXITS = 1 << 12 };

static enum tc_status write_exits(struct tc_packer *packer, struct tc_packet_header header,
                                  const struct tc_spill *exits, struct tc_output *entries,
                                  struct tc_error *err) {
    struct tc_missing_exit some[PACKET_EXITS];
    uint64_t offset = 0;
    uint64_t event = 0;
    do {
        const size_t size = tc_min(sizeof some, exits->size - offset);
        if (size > 0)
            TC_TRY(tc_spill_read(exits, offset, some, size, err));
        for (size_t i = 0; i < size / sizeof *some; event = some[i++].event) {
            tc_output_varint(entries,
                             2 * (some[i].event - event) + (some[i].kind == TC_EVENT_UNWOUND_EXIT));
            tc_output_varint(entries, some[i].function);
        }
        TC_TRY(tc_packer_section(packer, header, entries, err));
        offset += size;
    } while (offset < exits->size);
    return TC_OK;
}

enum tc_status tc_pack_exits(struct tc_packer *packer, struct tc_thread_id thread,
                             uint64_t event_count, const struct tc_spill *exits,
                             struct tc_error *err) {
    const struct tc_packet_header header = {.type = TC_PACKET_EXITS,
                                            .thread = thread,
                                            .first_ticks = event_count,
                                            .latest_ticks =
                                                exits->size / sizeof(struct tc_missing_exit)};
    struct tc_output *entries;
    TC_TRY(tc_output_create_memory(&entries, err));
    const enum tc_status status = write_exits(packer, header, exits, entries, err);
    tc_output_destroy(entries);
    return status;
}

struct reading {
    const struct tc_log *log;
    const struct tc_stored_exits *stored;
    struct tc_window window;
    ZSTD_DCtx *zstd;
    struct tc_section section;
    TC_VECTOR(struct tc_missing_exit) some;
    uint64_t event;
};

/* Adds nothing from a damaged packet. */
static enum tc_status read_packet(struct reading *self, struct tc_segment packet,
                                  struct tc_spill *exits, struct tc_error *err) {
    tc_window_seek(&self->window, &self->log->input, packet.offset, packet.size);
    TC_TRY(tc_window_want(&self->window, packet.size, err));
    struct tc_span span = {self->window.next, self->window.end, false};
    TC_TRY(tc_section_load(&self->section, &span, self->zstd, err));
    if (span.failed)
        return TC_OK;
    span = tc_section_span(&self->section);
    for (self->some.count = 0; tc_span_size(span) > 0;) {
        const uint64_t step = tc_span_varint(&span);
        const struct tc_missing_exit exit = {
            self->event += step / 2, (uint32_t)tc_span_varint(&span),
            step % 2 != 0 ? TC_EVENT_UNWOUND_EXIT : TC_EVENT_SKIPPED_EXIT};
        if (span.failed || exit.function == 0 || exit.event < step / 2 ||
            exit.event >= self->stored->event_count || self->some.count == PACKET_EXITS)
            return TC_OK;
        TC_TRY(TC_PUSH(&self->some, exit, err));
    }
    return tc_spill_append(exits, self->some.items, self->some.count * sizeof *self->some.items,
                           err);
}

enum tc_status tc_unpack_exits(const struct tc_log *log, const struct tc_stored_exits *stored,
                               struct tc_spill *exits, struct tc_error *err) {
    struct reading self = {log, stored, .zstd = ZSTD_createDCtx()};
    enum tc_status status = self.zstd != NULL ? TC_OK : TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < stored->packets.count && status == TC_OK &&
                       exits->size / sizeof *self.some.items <= stored->count;
         i++)
        status = read_packet(&self, stored->packets.items[i], exits, err);
    free(self.some.items);
    free(self.section.bytes.items);
    tc_window_deinit(&self.window);
    ZSTD_freeDCtx(self.zstd);
    return status;
}

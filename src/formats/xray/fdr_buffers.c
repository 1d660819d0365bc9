#include "formats/xray/fdr_buffers.h"

#include <inttypes.h>

enum {
    RECORD = TC_FDR_METADATA_BYTES,
    PREAMBLE_BYTES = 5 * RECORD,
    LEAST_BUFFER_BYTES = 3 * RECORD + TC_FDR_FUNCTION_BYTES,
};

/* What stands at some offset. */
struct place {
    enum { DAMAGE, BUFFER, APPENDED_HEADER, END } kind;
    uint64_t offset, end; /* `end` is where it claims to stop, perhaps past the file's end */
    bool has_events;
    struct tc_fdr_buffer buffer;
};

/* Reads a preamble as far as `size` bytes of it go. False if a record is not the expected one. */
static bool parse_preamble(const struct tc_xray_header *header, const uint8_t *bytes, size_t size,
                           struct place *place) {
    static const enum tc_fdr_kind order[] = {TC_FDR_EXTENTS, TC_FDR_NEW_BUFFER, TC_FDR_WALL_TIME,
                                             TC_FDR_PID, TC_FDR_NEW_CPU};
    struct tc_fdr_buffer *buffer = &place->buffer;
    uint64_t claimed = header->version == 1 ? header->buffer_bytes : RECORD;
    for (size_t i = header->version == 1, at = 0; i < TC_COUNT(order); i++) {
        if (at >= tc_min(size, claimed))
            break;
        const bool expected = bytes[at] == tc_fdr_metadata_byte(order[i], header->big_endian);
        if (!expected && order[i] == TC_FDR_PID && header->version < 3)
            continue;
        if (!expected && header->version == 1 && order[i] == TC_FDR_NEW_CPU &&
            bytes[at] == tc_fdr_metadata_byte(TC_FDR_END_OF_BUFFER, header->big_endian))
            break;
        if (!expected)
            return false;
        const struct tc_fdr_record record =
            tc_fdr_parse(header, bytes + at, tc_min(size, claimed) - at);
        if (record.kind == TC_FDR_EXTENTS)
            claimed += tc_min(record.value, TC_MAX_SPOOL_BYTES);
        else if (record.kind == TC_FDR_NEW_BUFFER)
            buffer->thread.tid = (uint32_t)record.value;
        else if (record.kind == TC_FDR_WALL_TIME)
            buffer->wall_us = record.value * 1000000 + record.microseconds;
        else if (record.kind == TC_FDR_PID)
            buffer->thread.pid = (uint32_t)record.value;
        place->has_events = record.kind == TC_FDR_NEW_CPU;
        buffer->first_ticks = record.ticks;
        buffer->offset = place->offset + at;
        at += RECORD;
    }
    place->end = place->offset + tc_min(claimed, TC_MAX_SPOOL_BYTES);
    return true;
}

static enum tc_status look_at(const struct tc_log *log, uint64_t offset, struct place *place,
                              struct tc_error *err) {
    *place = (struct place){.kind = END, .offset = offset, .end = offset};
    if (offset >= log->input.size)
        return TC_OK;
    uint8_t bytes[PREAMBLE_BYTES];
    const size_t size = tc_min(sizeof bytes, log->input.size - offset);
    TC_TRY(tc_input_read(&log->input, offset, bytes, size, err));
    if (parse_preamble(&log->header, bytes, size, place)) {
        place->kind = BUFFER;
        return TC_OK;
    }
    bool is_header = false;
    if (size >= TC_XRAY_HEADER_BYTES)
        TC_TRY(tc_xray_header_check_appended(log, bytes, offset, &is_header, err));
    *place = (struct place){.kind = is_header ? APPENDED_HEADER : DAMAGE,
                            .offset = offset,
                            .end = offset + (is_header ? TC_XRAY_HEADER_BYTES : 0)};
    return TC_OK;
}

/* Finds the first buffer with events from `offset` on, or the end. */
static enum tc_status search(const struct tc_log *log, struct tc_window *window, uint64_t offset,
                             struct place *place, struct tc_error *err) {
    tc_window_seek(window, &log->input, offset, log->input.size - offset);
    for (; tc_window_remaining(window) > 0; window->next++) {
        TC_TRY(tc_window_want(window, PREAMBLE_BYTES, err));
        *place = (struct place){.kind = BUFFER, .offset = tc_window_offset(window)};
        if (parse_preamble(&log->header, window->next, tc_window_available(window), place) &&
            place->has_events)
            return TC_OK;
    }
    return look_at(log, log->input.size, place, err);
}

static enum tc_status add_buffer(struct tc_fdr_buffers *buffers, const struct place *place,
                                 uint64_t end, struct tc_error *err) {
    struct tc_fdr_buffer buffer = place->buffer;
    if (buffers->lists_ranges && place->kind == BUFFER)
        TC_TRY(TC_PUSH(&buffers->ranges, ((struct tc_fdr_range){place->offset, end}), err));
    if (!place->has_events || end <= buffer.offset)
        return TC_OK;
    if (end - buffer.offset > UINT32_MAX)
        return TC_FAIL(err, TC_LIMIT, "byte %" PRIu64 ": a buffer of more than 4 GiB",
                       place->offset);
    buffer.size = (uint32_t)(end - buffer.offset);
    buffer.cut = end < place->end;
    buffer.lost_before = buffers->lost_count;
    return TC_PUSH(&buffers->list, buffer, err);
}

/* Takes what stands at `place` and moves it on. A size is believed only if something follows it. */
static enum tc_status take(const struct tc_log *log, struct tc_window *window,
                           struct tc_fdr_buffers *buffers, struct place *place,
                           struct tc_error *err) {
    const struct place here = *place;
    TC_TRY(look_at(log, here.end, place, err));
    const bool passes_end = here.end > log->input.size;
    if (place->kind != DAMAGE && !passes_end)
        return add_buffer(buffers, &here, here.end, err);

    TC_TRY(search(log, window, here.offset + 1, place, err));
    const uint64_t end = tc_min(here.end, place->offset);
    const bool is_cut = passes_end && place->kind == END;
    tc_repairs_note(&buffers->repairs, is_cut ? TC_REPAIR_CUT_SHORT : TC_REPAIR_DAMAGE, end);
    TC_TRY(add_buffer(buffers, &here, end, err));
    buffers->lost_count += is_cut || place->offset - end >= LEAST_BUFFER_BYTES;
    return TC_OK;
}

enum tc_status tc_fdr_find_buffers(const struct tc_log *log, const struct tc_work *work,
                                   struct tc_fdr_buffers *buffers, struct tc_error *err) {
    if (log->header.version == 1 && log->header.buffer_bytes < RECORD &&
        log->input.size > TC_XRAY_HEADER_BYTES)
        return TC_FAIL(err, TC_MALFORMED,
                       "byte 16: a version 1 FDR log needs its buffer size here");
    struct tc_progress progress = {.work = work, .stage = "indexing", .total = log->input.size};
    struct tc_window window = {.read_ahead = 4096};
    struct place place;
    enum tc_status status = look_at(log, TC_XRAY_HEADER_BYTES, &place, err);
    while (status == TC_OK && place.kind != END) {
        status = take(log, &window, buffers, &place, err);
        tc_progress_advance(&progress, place.offset - progress.done);
    }
    tc_progress_end(&progress);
    tc_window_deinit(&window);
    return status;
}

void tc_fdr_buffers_deinit(struct tc_fdr_buffers *buffers) {
    free(buffers->ranges.items);
    free(buffers->list.items);
}

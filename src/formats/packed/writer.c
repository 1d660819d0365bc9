/* A trace as a packed log, from which every output is the same as from the trace. */
#include "backend/writing.h"
#include "formats/packed/exits.h"
#include "trace/records.h"

static enum tc_status add_functions(struct tc_packer *packer, const struct tc_profile *profile,
                                    struct tc_error *err) {
    for (size_t i = 0; i < tc_profile_id_count(profile); i++) {
        const struct tc_logged_id *logged = tc_profile_id(profile, i);
        const struct tc_function *function = tc_profile_function(profile, logged->function);
        const struct tc_symbol symbol = {logged->symbol != NULL ? logged->symbol : "",
                                         logged->detail, function->in_map, function->location};
        if (logged->symbol != NULL || function->in_map)
            TC_TRY(tc_packer_function(packer, logged->id, &symbol, err));
    }
    return TC_OK;
}

/* What a recording says of itself. A trace whose records are written has at most one. */
static enum tc_status add_recorders_facts(struct tc_packer *packer, const struct tc_log *log,
                                          struct tc_error *err) {
    for (size_t i = 0; i < log->addresses.count; i++)
        if (log->addresses.items[i].build_id != NULL)
            TC_TRY(tc_packer_address(packer, &log->addresses.items[i], err));
    return tc_packer_omissions(packer, log->omissions.items, log->omissions.count, err);
}

struct packing {
    const struct tc_trace *trace;
    bool marks_jumps;
    struct tc_packer *packer;
    struct tc_block_encoder *encoder;
    struct tc_cursor cursor;
    struct tc_batch batch;
    struct tc_lane lane;
    struct tc_progress progress;
};

static enum tc_status add_batch(struct tc_lane *lane, const struct tc_batch *batch,
                                struct tc_error *err) {
    TC_TRY(TC_RESERVE(&lane->events, batch->count, err));
    struct tc_event *kept =
        memcpy(lane->events.items + lane->events.count, batch->events, batch->count * sizeof *kept);
    lane->events.count += batch->count;
    for (size_t i = 0; batch->instants.count > 0 && i < batch->count; i++)
        if (tc_event_has_text(&kept[i]))
            TC_TRY(tc_lane_add_text(lane, &kept[i], batch->instants.items[tc_event_text(&kept[i])],
                                    err));
    return TC_OK;
}

static enum tc_status add_events(struct packing *self, const struct tc_track *thread,
                                 struct tc_error *err) {
    struct tc_batch *batch = &self->batch;
    struct tc_jump_marker *marker =
        self->marks_jumps ? tc_trace_marker(self->trace, thread->log) : NULL;
    self->lane.thread = tc_record_thread_id(&thread->about);
    self->lane.blocks_written = self->lane.flags = 0;
    tc_cursor_start(&self->cursor, thread->log, thread->events, 0, thread->events->segments.count);
    do {
        if (tc_cursor_next(&self->cursor, batch, TC_BATCH_EVENTS, err) != TC_OK)
            return tc_error_prefix(err, "%s", thread->log->name);
        if (marker != NULL)
            TC_TRY(tc_mark_jumps(marker, batch->events, batch->count,
                                 batch->has_sequel ? &batch->sequel : NULL, err));
        tc_progress_advance(&self->progress, batch->bytes);
        TC_TRY(add_batch(&self->lane, batch, err));
        if (batch->gap || batch->last || tc_lane_is_full(&self->lane))
            TC_TRY(tc_packer_write_lane(self->packer, self->encoder, &self->lane, err));
        if (batch->gap)
            self->lane.flags =
                thread->events->segments.items[self->cursor.next_segment - 1].gap == TC_RESTART
                    ? TC_PACKET_AFTER_BREAK
                    : TC_PACKET_AFTER_GAP;
    } while (!batch->last);
    return TC_OK;
}

static enum tc_status add_exits(struct tc_packer *packer, const struct tc_track *thread,
                                struct tc_error *err) {
    const struct tc_resolved_track *resolved = thread->resolved;
    while (resolved != NULL && resolved->inference.events_judged_by_code == 0)
        resolved = resolved->next;
    return resolved != NULL ? tc_pack_exits(packer, tc_record_thread_id(&thread->about),
                                            resolved->inference.events_judged_by_code,
                                            &resolved->missing_exits, err)
                            : TC_OK;
}

static enum tc_status pack(struct packing *self, const struct tc_profile *profile,
                           struct tc_output *out, struct tc_error *err) {
    const struct tc_trace *trace = tc_profile_trace(profile);
    TC_TRY(tc_packer_create(out, &self->packer, err));
    TC_TRY(tc_block_encoder_create(false, &self->encoder, err));
    struct tc_records_header header;
    TC_TRY(tc_trace_records_header(trace, &header, err));
    header.has_jump_marks &= tc_profile_options(profile)->tail_calls == TC_TAIL_CALLS_NESTED;
    self->marks_jumps = header.has_jump_marks;
    TC_TRY(tc_packer_clock(self->packer, &header, err));
    TC_TRY(add_functions(self->packer, profile, err));
    TC_TRY(add_recorders_facts(self->packer, &trace->logs.items[0], err));
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const struct tc_thread *thread = tc_trace_thread(trace, i);
        TC_TRY(tc_packer_thread(self->packer, tc_record_thread_id(thread), thread->name,
                                thread->process_name, err));
    }
    for (size_t i = 0; i < trace->tracks.count; i++)
        TC_TRY(add_events(self, &trace->tracks.items[i], err));
    for (size_t i = 0; i < trace->tracks.count && !tc_profile_options(profile)->no_inference; i++)
        TC_TRY(add_exits(self->packer, &trace->tracks.items[i], err));
    return tc_packer_finish(self->packer, err);
}

static enum tc_status write_packed(const struct tc_profile *profile, struct tc_output *out,
                                   struct tc_error *err) {
    const struct tc_trace *trace = tc_profile_trace(profile);
    struct packing packing = {
        trace, .progress = {.work = &trace->work, .stage = "packing", .total = trace->bytes}};
    const enum tc_status status = pack(&packing, profile, out, err);
    tc_progress_end(&packing.progress);
    tc_lane_release(&packing.lane);
    tc_batch_deinit(&packing.batch);
    tc_cursor_deinit(&packing.cursor);
    tc_block_encoder_destroy(packing.encoder);
    tc_packer_destroy(packing.packer);
    return status;
}

const struct tc_backend tc_packed_backend = {
    .name = "packed",
    .summary = "trieconv's own log: small, and needs no binary",
    .traits = TC_WRITES_RECORDS | TC_WRITES_BINARY | TC_KEEPS_IDS | TC_WANTS_LOCATIONS,
    .write = write_packed,
};

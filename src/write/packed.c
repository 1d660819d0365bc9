/* A trace as a packed log, from which every output is the same as from the trace. */
#include "read/records.h"
#include "write/backends.h"
#include "write/packer.h"

static enum tc_status add_clock(struct tc_packer *packer, const struct tc_trace *trace,
                                struct tc_error *err) {
    struct tc_xray_header header;
    TC_TRY(tc_trace_common_header(trace, &header, err));
    struct tc_packed_clock clock = {.hz = header.hz, .granularity_ns = trace->granularity_ns};
    if (trace->origin_unix_ns != 0) {
        clock.sync_ticks = trace->threads.items[0].log->clock.origin_ticks;
        clock.sync_unix_ns = trace->threads.items[0].log->clock.origin_unix_ns;
    }
    return tc_packer_clock(packer, &clock, &header, err);
}

static enum tc_status add_functions(struct tc_packer *packer, const struct tc_profile *profile,
                                    struct tc_error *err) {
    const struct tc_functions *functions = &profile->functions;
    for (size_t i = 0; i < functions->ids.count; i++) {
        const struct tc_known_id *known = &functions->ids.items[i];
        const struct tc_function *function = &functions->list.items[known->function->value];
        const char *name = tc_id_symbol(profile->trace, known->id);
        const struct tc_symbol symbol = {name != NULL ? name : "", known->detail, function->in_map,
                                         function->location};
        if (name != NULL || function->in_map)
            TC_TRY(tc_packer_function(packer, known->id.id, &symbol, err));
    }
    return TC_OK;
}

static enum tc_status add_events(struct tc_packer *packer, const struct tc_trace_thread *thread,
                                 struct tc_cursor *cursor, struct tc_batch *batch,
                                 struct tc_progress *progress, struct tc_error *err) {
    const struct tc_thread_id id = tc_record_thread_id(&thread->about);
    tc_cursor_start(cursor, thread->log, thread->events, 0, thread->events->segments.count);
    do {
        if (tc_cursor_next(cursor, batch, TC_BATCH_EVENTS, err) != TC_OK)
            return tc_error_prefix(err, "%s", thread->log->name);
        tc_progress_advance(progress, batch->bytes);
        TC_TRY(batch->gap ? tc_packer_note_loss(packer, id, err)
                          : tc_packer_events(packer, id, batch->events, batch->count,
                                             batch->instants.items, err));
    } while (!batch->last);
    return tc_packer_pause(packer, id, false, err);
}

enum tc_status tc_packer_add_profile(struct tc_packer *packer, const struct tc_profile *profile,
                                     struct tc_error *err) {
    const struct tc_trace *trace = profile->trace;
    TC_TRY(add_clock(packer, trace, err));
    TC_TRY(add_functions(packer, profile, err));
    for (size_t i = 0; i < trace->threads.count; i++) {
        const struct tc_thread *thread = tc_trace_thread(trace, i);
        TC_TRY(tc_packer_thread(packer, tc_record_thread_id(thread), thread->name,
                                thread->process_name, err));
    }
    struct tc_progress progress = {.work = &trace->work, .stage = "packing", .total = trace->bytes};
    struct tc_cursor cursor = {0};
    struct tc_batch batch = {0};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < trace->threads.count && status == TC_OK; i++)
        status = add_events(packer, &trace->threads.items[i], &cursor, &batch, &progress, err);
    tc_progress_end(&progress);
    tc_cursor_deinit(&cursor);
    tc_batch_deinit(&batch);
    return status;
}

static enum tc_status write_packed(const struct tc_profile *profile, struct tc_output *out,
                                   struct tc_error *err) {
    struct tc_packer *packer;
    TC_TRY(tc_packer_create(out, &packer, err));
    enum tc_status status = tc_packer_add_profile(packer, profile, err);
    if (status == TC_OK)
        status = tc_packer_finish(packer, err);
    tc_packer_destroy(packer);
    return status;
}

const struct tc_backend tc_packed_backend = {
    .name = "packed",
    .summary = "trieconv's own log: small, and needs no binary",
    .traits = TC_WRITES_RECORDS | TC_WRITES_BINARY | TC_KEEPS_IDS | TC_WANTS_LOCATIONS,
    .write = write_packed,
};

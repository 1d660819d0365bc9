/* Filters are about calls, and some formats carry records; nor can those mix two logs' ids. So the
 * calls that are left become the balanced records of a new trace, at one tick a nanosecond, and the
 * backend writes that. */
#include "event/stored_events.h"
#include "profile/profile.h"
#include "trace/records.h"

#include <inttypes.h>

struct deriving {
    const struct tc_profile *profile;
    struct tc_event_writer writer;
    /* A function with a detail gets an id of its own, above those of the functions. */
    uint32_t last_id;
    struct tc_table detailed_ids;
    struct tc_output *key; /* scratch */
    TC_VECTOR(uint32_t) open_ids;
};

static enum tc_status name_id(struct tc_log *log, uint32_t id, const struct tc_function *function,
                              const char *detail, struct tc_error *err) {
    const struct tc_symbol symbol = {function->name, detail, function->in_map, function->location};
    return function->named ? tc_log_name_function(log, id, &symbol, err) : TC_OK;
}

static enum tc_status begin_call(struct deriving *self, const struct tc_chunk *chunk,
                                 const struct tc_step *step, uint32_t *id, struct tc_error *err) {
    const struct tc_function *function = tc_profile_function(self->profile, step->node->function);
    *id = function->id;
    if (step->has_detail && !self->profile->options.detail) {
        const char *detail = chunk->details[step->extra];
        tc_output_truncate(self->key, 0);
        tc_output_format(self->key, "%" PRIu32 " %s", function->id, detail);
        TC_TRY(tc_output_check(self->key, err));
        struct tc_entry *entry;
        TC_TRY(tc_table_intern(&self->detailed_ids, self->key->begin, tc_output_buffered(self->key),
                               0, &entry, err));
        if (entry->value == 0) {
            entry->value = ++self->last_id;
            TC_TRY(name_id(self->writer.log, self->last_id, function, detail, err));
        }
        *id = (uint32_t)entry->value;
    }
    return TC_PUSH(&self->open_ids, *id, err);
}

static enum tc_status add_step(struct deriving *self, const struct tc_chunk *chunk,
                               const struct tc_step *step, struct tc_error *err) {
    struct tc_event events[1 + TC_MAX_ARGUMENTS];
    const bool is_instant = step->kind == TC_STEP_INSTANT;
    uint32_t id = 0;
    if (step->kind == TC_STEP_BEGIN)
        TC_TRY(begin_call(self, chunk, step, &id, err));
    else if (!is_instant && self->open_ids.count > 0)
        id = self->open_ids.items[--self->open_ids.count];
    uint8_t kind = step->argument_count > 0 ? TC_EVENT_ENTER_WITH_ARGUMENTS : TC_EVENT_ENTER;
    if (step->kind != TC_STEP_BEGIN)
        kind = is_instant ? TC_EVENT_INSTANT : TC_EVENT_EXIT;
    if (kind == TC_EVENT_EXIT && step->partial)
        kind = TC_EVENT_INFERRED_EXIT;
    tc_event_store(events, self->profile->trace->origin_unix_ns + tc_step_time_ns(step), id, 0,
                   kind);
    for (uint8_t i = 1; i <= step->argument_count; i++)
        events[i] = (struct tc_event){.position = i,
                                      .kind = TC_EVENT_ARGUMENT,
                                      .function = id,
                                      .value = chunk->arguments[step->extra + i - 1]};

    return tc_event_writer_add(&self->writer, tc_record_thread_id(chunk->thread), events,
                               1U + step->argument_count,
                               is_instant ? &chunk->instants[step->extra] : NULL, err);
}

static enum tc_status visit(void *context, const struct tc_chunk *chunk, struct tc_error *err) {
    struct deriving *self = context;
    struct tc_log_thread *thread;
    TC_TRY(tc_log_thread(self->writer.log, tc_record_thread_id(chunk->thread), &thread, err));
    thread->name = chunk->thread->name;
    thread->process_name = chunk->thread->process_name;
    for (size_t i = 0; i < chunk->step_count; i++)
        TC_TRY(add_step(context, chunk, &chunk->steps[i], err));
    return TC_OK;
}

static enum tc_status keep_omissions(struct tc_log *log, const struct tc_trace *trace,
                                     struct tc_error *err) {
    for (const struct tc_log *from = trace->logs.items;
         from < trace->logs.items + trace->logs.count; from++)
        for (size_t i = 0; i < from->omissions.count && log->omissions.count < TC_MAX_OMISSIONS;
             i++)
            TC_TRY(TC_PUSH(&log->omissions, from->omissions.items[i], err));
    return TC_OK;
}

static enum tc_status fill_log(struct tc_log *log, const void *context, struct tc_error *err) {
    const struct tc_profile *profile = context;
    log->header = (struct tc_xray_header){.version = 3,
                                          .constant_tsc = true,
                                          .nonstop_tsc = true,
                                          .has_all_exits = true,
                                          .hz = profile->trace->in_ticks ? 0 : TC_NS_PER_SECOND};
    log->granularity_ns = profile->trace->granularity_ns;
    struct deriving deriving = {profile, .writer.log = log};
    for (size_t i = 0; i < tc_profile_function_count(profile); i++) {
        const struct tc_function *function = tc_profile_function(profile, i);
        deriving.last_id = (uint32_t)tc_max(deriving.last_id, function->id);
        TC_TRY(name_id(log, function->id, function, NULL, err));
    }
    TC_TRY(keep_omissions(log, profile->trace, err));
    TC_TRY(tc_output_create_memory(&deriving.key, err));
    enum tc_status status = tc_timeline_visit(profile, visit, &deriving, err);
    if (status == TC_OK)
        status = tc_event_writer_flush(&deriving.writer, err);
    tc_event_writer_deinit(&deriving.writer);
    tc_table_deinit(&deriving.detailed_ids);
    tc_output_destroy(deriving.key);
    free(deriving.open_ids.items);
    return status;
}

enum tc_status tc_profile_write_filtered_records(const struct tc_profile *profile,
                                                 struct tc_output *out, struct tc_error *err) {
    struct tc_options options = profile->options;
    options.filter = (struct tc_filter){0};
    options.strict = false; /* the logs have passed; a call that the window clips is no repair */
    struct tc_trace *trace = NULL;
    struct tc_profile *derived = NULL;
    enum tc_status status = tc_trace_derive(profile->trace, fill_log, profile, &trace, err);
    if (status == TC_OK)
        status = tc_profile_create(trace, profile->backend, &options, &derived, err);
    if (status == TC_OK)
        status = profile->backend->write(derived, out, err);
    tc_output_flush(out);
    tc_profile_destroy(derived);
    tc_trace_close(trace);
    return status;
}

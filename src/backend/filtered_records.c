/* Filters are about calls, and some formats carry records; nor can those mix two logs' ids. So the
 * calls that are left become the balanced records of a new trace, at one tick a nanosecond, and the
 * backend writes that. */
#include "backend/steps.h"
#include "event/feed.h"
#include "trace/records.h"

#include <inttypes.h>

struct deriving {
    const struct tc_profile *profile;
    struct tc_feed *feed;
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
            TC_TRY(name_id(self->feed->writer.log, self->last_id, function, detail, err));
        }
        *id = (uint32_t)entry->value;
    }
    return TC_PUSH(&self->open_ids, *id, err);
}

static enum tc_status add_step(struct deriving *self, const struct tc_chunk *chunk,
                               const struct tc_step *step, struct tc_error *err) {
    struct tc_feed *feed = self->feed;
    const uint64_t ns = self->profile->query.trace->origin_unix_ns + tc_step_time_ns(step);
    if (step->kind == TC_STEP_INSTANT)
        return tc_event_writer_add(&feed->writer, feed->thread,
                                   &(struct tc_event){.kind = TC_EVENT_INSTANT, .ticks = ns}, 1,
                                   &chunk->instants[step->extra], err);
    if (step->kind == TC_STEP_END)
        return tc_feed_event(feed, step->partial ? TC_EVENT_INFERRED_EXIT : TC_EVENT_EXIT, ns,
                             self->open_ids.items[--self->open_ids.count], NULL, 0, err);
    uint32_t id;
    TC_TRY(begin_call(self, chunk, step, &id, err));
    return tc_feed_enter(feed, ns, id,
                         step->argument_count > 0 ? &chunk->arguments[step->extra] : NULL,
                         step->argument_count, err);
}

static enum tc_status visit(void *context, const struct tc_chunk *chunk, struct tc_error *err) {
    struct deriving *self = context;
    struct tc_log_thread *thread;
    self->feed->thread = tc_record_thread_id(chunk->thread);
    TC_TRY(tc_log_thread(self->feed->writer.log, self->feed->thread, &thread, err));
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

static enum tc_status feed_calls(void *context, struct tc_feed *feed, struct tc_error *err) {
    const struct tc_profile *profile = context;
    struct tc_log *log = feed->writer.log;
    log->naming = TC_NAMED_BY_MAPS; /* so that the functions keep their ids */
    log->timer = (struct tc_timer){.hz = profile->query.trace->in_ticks ? 0 : TC_NS_PER_SECOND,
                                   .is_constant = true,
                                   .is_nonstop = true};
    log->granularity_ns = profile->query.trace->granularity_ns;
    struct deriving deriving = {profile, .feed = feed};
    for (size_t i = 0; i < tc_profile_function_count(profile); i++) {
        const struct tc_function *function = tc_profile_function(profile, i);
        deriving.last_id = (uint32_t)tc_max(deriving.last_id, function->id);
        TC_TRY(name_id(log, function->id, function, NULL, err));
    }
    TC_TRY(keep_omissions(log, profile->query.trace, err));
    TC_TRY(tc_output_create_memory(&deriving.key, err));
    const enum tc_status status = tc_timeline_visit(profile, visit, &deriving, err);
    tc_table_deinit(&deriving.detailed_ids);
    tc_output_destroy(deriving.key);
    free(deriving.open_ids.items);
    return status;
}

enum tc_status tc_profile_derive_trace(const struct tc_profile *profile, struct tc_trace **trace,
                                       struct tc_error *err) {
    const struct tc_work *work = &profile->query.trace->work;
    const struct tc_source calls = {"the filtered calls", feed_calls, .context = (void *)profile};
    const struct tc_trace_options sources = {.sources = &calls,
                                             .source_count = 1,
                                             .jobs = work->jobs,
                                             .progress = work->progress,
                                             .progress_context = work->progress_context};
    return tc_trace_create(&sources, NULL, NULL, trace, err);
}

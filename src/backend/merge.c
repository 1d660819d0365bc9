/* Profiles merge as logs do: each part becomes an input of sums, whose functions are its names. */
#include "backend/create.h"
#include "event/feed.h"
#include "profile/profile.h"
#include "trie/trie.h"

static enum tc_status place_by_number(void *numbers, struct tc_trie *into, struct tc_node *parent,
                                      const struct tc_node *from, struct tc_node **place,
                                      struct tc_error *err) {
    return tc_trie_child(into, parent, ((const uint32_t *)numbers)[from->function], place, err);
}

/* `numbers` gets each function's number in the store. */
static enum tc_status copy_part(const struct tc_profile *part, struct tc_log *log,
                                uint32_t *numbers, struct tc_error *err) {
    for (size_t i = 0; i < tc_profile_function_count(part); i++) {
        const struct tc_function *function = tc_profile_function(part, i);
        const struct tc_symbol symbol = {function->name, NULL, function->in_map,
                                         function->location};
        TC_TRY(tc_store_symbol(log->store, &symbol, &numbers[i], err));
    }
    for (size_t i = 0; i < tc_profile_stacks_count(part) && tc_profile_thread_count(part) > 0;
         i++) {
        const struct tc_stacks *stacks = tc_profile_stacks(part, i);
        const struct tc_thread about =
            stacks->thread != NULL ? *stacks->thread : (struct tc_thread){0};
        struct tc_log_thread *thread;
        TC_TRY(tc_log_thread(log, (struct tc_thread_id){about.pid, about.tid}, &thread, err));
        thread->bytes = tc_trie_node_count(stacks->trie) * sizeof(struct tc_node);
        TC_TRY(tc_trie_create(stacks->trie->payload, &thread->sums, err));
        TC_TRY(tc_trie_merge_placed(thread->sums, thread->sums->root, stacks->trie, place_by_number,
                                    numbers, err));
    }
    return TC_OK;
}

static enum tc_status read_part(void *context, struct tc_feed *feed, struct tc_error *err) {
    static const struct tc_reader readers[] = {{.name = "a profile", .lacks_counts = true},
                                               {.name = "a profile"}};
    const struct tc_profile *part = context;
    struct tc_log *log = feed->writer.log;
    log->reader = &readers[tc_profile_has_counts(part)];
    if (part->query.trace->in_ticks || part->query.in_ticks)
        log->timer.hz = 0;
    for (size_t i = 0; i < part->query.trace->logs.count; i++)
        tc_repairs_add(&log->repairs, &part->repairs[i]);
    uint32_t *numbers = calloc(tc_profile_function_count(part) + 1, sizeof *numbers);
    const enum tc_status status =
        numbers == NULL ? TC_FAIL_NOMEM(err) : copy_part(part, log, numbers, err);
    free(numbers);
    return status;
}

static enum tc_status check_part(const struct tc_profile *part, const struct tc_profile *merged,
                                 struct tc_error *err) {
    if (tc_profile_pools_payloads(part) && !tc_profile_pools_payloads(merged) &&
        part->backend->payload == merged->backend->payload)
        return TC_FAIL(
            err, TC_INVALID,
            "a profile for %s has its payloads by function, and this merge needs them by stack",
            part->backend->name);
    if (!tc_profile_has_counts(part) && merged->options.weight == TC_WEIGHT_COUNT)
        return TC_FAIL(err, TC_INVALID,
                       "a profile of folded stacks has counts only if made by count");
    return TC_OK;
}

enum tc_status tc_profile_merge(const struct tc_profile *const *parts, size_t count,
                                const struct tc_backend *backend, const struct tc_options *options,
                                struct tc_profile **profile, struct tc_error *err) {
    struct tc_source *sources = calloc(count + 1, sizeof *sources);
    if (sources == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < count; i++) {
        const struct tc_trace *trace = parts[i]->query.trace;
        sources[i] =
            (struct tc_source){trace->logs.count > 0 ? trace->logs.items[0].name : "nothing",
                               read_part, .context = (void *)parts[i]};
    }
    const struct tc_trace_options all = {.sources = sources,
                                         .source_count = count,
                                         .jobs = count > 0 ? parts[0]->query.trace->work.jobs : 1};
    struct tc_profile *merged = NULL;
    enum tc_status status = tc_profile_open_with(&all, NULL, backend, options, &merged, err);
    free(sources);
    for (size_t i = 0; i < count && status == TC_OK; i++)
        status = check_part(parts[i], merged, err);
    if (status == TC_OK)
        *profile = merged;
    else
        tc_profile_destroy(merged);
    return status;
}

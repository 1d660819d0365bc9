/* Profiles merge as logs do: each part becomes an input of sums, whose functions are its names. */
#include "backend/create.h"
#include "backend/steps.h"
#include "event/feed.h"
#include "profile/profile.h"
#include "trie/trie.h"

struct reading {
    const struct tc_profile *part;
    const struct tc_profile *wanted; /* only the backend and the options of the merge */
};

static enum tc_status place_by_number(void *numbers, struct tc_trie *into, struct tc_node *parent,
                                      const struct tc_node *from, struct tc_node **place,
                                      struct tc_error *err) {
    return tc_trie_child(into, parent, ((const uint32_t *)numbers)[from->function], place, err);
}

/* `numbers` gets each function's number in the store. */
static enum tc_status copy_part(const struct tc_profile *part, struct tc_feed *feed,
                                uint32_t *numbers, struct tc_error *err) {
    struct tc_log *log = feed->writer.log;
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
        TC_TRY(tc_feed_thread(feed, about.pid, about.tid, about.name, err));
        TC_TRY(tc_log_thread(log, (struct tc_thread_id){about.pid, about.tid}, &thread, err));
        thread->bytes = tc_trie_node_count(stacks->trie) * sizeof(struct tc_node);
        TC_TRY(tc_trie_create(stacks->trie->payload, &thread->sums, err));
        TC_TRY(tc_trie_merge_placed(thread->sums, thread->sums->root, stacks->trie, place_by_number,
                                    numbers, err));
    }
    return TC_OK;
}

/* Of the clocks of the part's threads; 0 if they differ. */
static uint64_t common_hz(const struct tc_profile *part) {
    uint64_t hz = TC_NS_PER_SECOND;
    for (size_t i = 0; i < part->query.tracks.count; i++) {
        const uint64_t own = part->query.tracks.items[i]->track->log->clock.hz;
        if (i > 0 && own != hz)
            return 0;
        hz = own;
    }
    return hz;
}

/* An option that the part has settled otherwise than the merge wants it, or NULL. */
static const char *differing_option(const struct tc_profile *part,
                                    const struct tc_options *wanted) {
    if (part->options.names != wanted->names)
        return "names";
    if (part->options.detail != wanted->detail)
        return "detail";
    if (wanted->no_inference && !part->options.no_inference)
        return "no_inference";
    /* The one number of a folded stack was read as a time or as a count. */
    return part->query.trace->lacks_counts && part->options.weight != wanted->weight ? "weight"
                                                                                     : NULL;
}

/* Refuses a merge that needs what the part no longer has. */
static enum tc_status check_part(const struct tc_profile *part, const struct tc_profile *wanted,
                                 struct tc_error *err) {
    const char *name = part->backend->name;
    const char *option = differing_option(part, &wanted->options);
    if (option != NULL)
        return TC_FAIL(err, TC_INVALID, "give this part and the merge the same `%s`", option);
    if (!tc_profile_keeps_threads(part) &&
        (tc_profile_keeps_threads(wanted) || wanted->options.filter.threads.count > 0))
        return TC_FAIL(err, TC_INVALID,
                       "this profile for %s has its threads added up; make it with them apart, or "
                       "merge with `merge_threads` and no filter of threads",
                       name);
    const bool carries_payloads =
        part->backend->payload != NULL && part->backend->payload == wanted->backend->payload;
    if (carries_payloads && tc_profile_pools_payloads(part) && !tc_profile_pools_payloads(wanted))
        return TC_FAIL(err, TC_INVALID,
                       "this profile for %s has its payloads by function, not by stack; make it "
                       "for %s, with the merge's `focus` and `max_depth`",
                       name, wanted->backend->name);
    if (part->query.in_ticks && common_hz(part) == 0)
        return TC_FAIL(
            err, TC_INVALID,
            "this profile for %s adds up ticks of different clocks; make one for each log", name);
    /* The one conversion is that of tallies, from ticks. */
    const bool wants_ticks = tc_profile_has_trait(wanted, TC_WANTS_TICKS);
    if (part->query.in_ticks != wants_ticks && (wants_ticks || carries_payloads) &&
        common_hz(part) != TC_NS_PER_SECOND)
        return TC_FAIL(err, TC_INVALID, "this profile for %s is not in %s; make it for %s", name,
                       wants_ticks ? "ticks" : "nanoseconds", wanted->backend->name);
    return TC_OK;
}

static enum tc_status read_part(void *context, struct tc_feed *feed, struct tc_error *err) {
    static const struct tc_reader readers[] = {{.name = "a profile"},
                                               {.name = "a profile", .lacks_counts = true}};
    const struct reading *reading = context;
    const struct tc_profile *part = reading->part;
    TC_TRY(check_part(part, reading->wanted, err));
    struct tc_log *log = feed->writer.log;
    log->reader = &readers[part->query.trace->lacks_counts];
    if (part->query.trace->in_ticks)
        log->timer.hz = 0;
    else if (part->query.in_ticks)
        log->timer.hz = common_hz(part);
    for (size_t i = 0; i < part->query.trace->logs.count; i++)
        tc_repairs_add(&log->repairs, &part->repairs[i]);
    uint32_t *numbers = calloc(tc_profile_function_count(part) + 1, sizeof *numbers);
    const enum tc_status status =
        numbers == NULL ? TC_FAIL_NOMEM(err) : copy_part(part, feed, numbers, err);
    free(numbers);
    return status;
}

enum tc_status tc_profile_merge(const struct tc_profile *const *parts, size_t count,
                                const struct tc_backend *backend, const struct tc_options *options,
                                struct tc_profile **profile, struct tc_error *err) {
    struct tc_profile wanted = {.backend = backend};
    if (options != NULL)
        wanted.options = *options;
    struct tc_source *sources = calloc(count + 1, sizeof *sources);
    struct reading *readings = calloc(count + 1, sizeof *readings);
    enum tc_status status = sources == NULL || readings == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        const struct tc_trace *trace = parts[i]->query.trace;
        readings[i] = (struct reading){parts[i], &wanted};
        sources[i] =
            (struct tc_source){trace->logs.count > 0 ? trace->logs.items[0].name : "nothing",
                               read_part, .context = &readings[i]};
    }
    struct tc_profile *merged = NULL;
    const struct tc_trace_options all = {.sources = sources,
                                         .source_count = count,
                                         .jobs = count > 0 ? parts[0]->query.trace->work.jobs : 1};
    if (status == TC_OK)
        status = tc_profile_open_with(&all, NULL, backend, options, &merged, err);
    free(readings);
    free(sources);
    if (status == TC_OK)
        status = tc_profile_advise_on_unnamed(merged, parts, count, err);
    if (status == TC_OK)
        *profile = merged;
    else
        tc_profile_destroy(merged);
    return status;
}

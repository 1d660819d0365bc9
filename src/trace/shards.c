#include "trace/shards.h"

#include "event/reader.h"

/* Each part builds a trie anew, so a thread gets no more of them than its shares of the work. */
static uint64_t count_parts(const struct tc_log *log, const struct tc_log_thread *thread,
                            uint64_t share_bytes) {
    if (tc_log_holds_sums(log))
        return 1;
    for (size_t i = 0; i < thread->segments.count; i++)
        if (thread->segments.items[i].gap != 0)
            return 1;
    return tc_max((tc_thread_work(thread) + share_bytes * 3 / 4) / share_bytes, 1);
}

enum tc_status tc_parts_divide(const struct tc_track *const *threads, size_t count, size_t workers,
                               struct tc_parts *parts, struct tc_error *err) {
    uint64_t work = 0;
    for (size_t i = 0; i < count; i++) {
        parts->bytes += threads[i]->events->bytes;
        work += tc_thread_work(threads[i]->events);
    }
    const uint64_t share_bytes = work / workers + 1;
    for (size_t i = 0; i < count; i++) {
        const struct tc_log_thread *events = threads[i]->events;
        const uint64_t part_bytes =
            events->bytes / count_parts(threads[i]->log, events, share_bytes) + 1;
        struct tc_part part = {.thread = threads[i]};
        while (!tc_part_is_last(&part)) {
            part.first_segment = part.end_segment;
            for (part.bytes = 0; part.bytes < part_bytes && !tc_part_is_last(&part);)
                part.bytes += events->segments.items[part.end_segment++].size;
            TC_TRY(TC_PUSH(&parts->list, part, err));
        }
    }
    return TC_OK;
}

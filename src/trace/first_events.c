#include "trace/first_events.h"

/* Nothing ties a log to a binary, but a rebuilt one soon lacks a sled that the log has used. */
static uint64_t count_impossible(const struct tc_symbols *symbols, const struct tc_batch *batch) {
    uint64_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct tc_event *event = &batch->events[i];
        const struct tc_map_function *function =
            tc_event_is_exit(event) ? tc_symbols_find(symbols, event->function) : NULL;
        if (function == NULL || (function->sled_kinds & 1U << TC_SLED_TAIL_EXIT) != 0)
            continue; /* some machines log a tail exit as a plain one */
        count += event->kind == TC_EVENT_TAIL_EXIT || !(function->sled_kinds & 1U << TC_SLED_EXIT);
    }
    return count;
}

struct tc_first_events tc_study_first_events(const struct tc_batch *batch,
                                             const struct tc_clock *clock,
                                             const struct tc_symbols *symbols) {
    /* XRay's threshold is in microseconds, and misses the short calls at a buffer's end. */
    enum { US_PER_SECOND = 1000000, LEAVES_PER_MISS = 16 };
    struct tc_first_events found = {.impossible = count_impossible(symbols, batch)};
    size_t short_leaves = 0;
    for (size_t i = 1; i < batch->count; i++) {
        const struct tc_event *exit = &batch->events[i];
        if (!tc_event_is_exit(exit) || exit[-1].kind != TC_EVENT_ENTER ||
            exit[-1].function != exit->function)
            continue;
        found.leaves++;
        short_leaves += clock->hz == 0 || exit->ticks - exit[-1].ticks < clock->hz / US_PER_SECOND;
    }
    found.lacks_short_calls = short_leaves <= found.leaves / LEAVES_PER_MISS;
    return found;
}

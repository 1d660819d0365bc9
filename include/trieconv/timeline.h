/* Every call in order, for backends that write timelines.
 *
 * The profile's window of the trace is replayed once more, thread by thread, in chunks of some
 * thousand steps. Chunks are formatted on all cores at once and reach the output in order. A
 * thread's steps are balanced, and their times never step back.
 */
#ifndef TRIECONV_TIMELINE_H
#define TRIECONV_TIMELINE_H

#include <trieconv/profile.h>

/* A custom or typed event. */
struct tc_instant {
    const char *data; /* untrusted bytes */
    size_t size;
    bool typed;
    uint16_t type;
};

/* Lent until the formatter returns. Steps name nodes of the thread's trie in the profile. */
struct tc_chunk {
    const struct tc_thread *thread;
    size_t stacks;         /* index for tc_profile_stacks */
    bool first, last;      /* of the thread; such a chunk may hold no steps */
    size_t threads_before; /* in this timeline */
    uint64_t steps_before; /* of the thread */
    uint64_t previous_ns;  /* when the last of those happened, or 0 */
    const struct tc_step *steps;
    size_t step_count;
    const uint64_t *arguments;
    const struct tc_instant *instants;
    const char *const *details;    /* of scopes: untrusted text */
    const uint32_t *new_functions; /* those that the thread first shows here, in that order */
    size_t new_function_count;
};

/* Runs on several threads at once, each with an `out` of its own. */
typedef void tc_format_chunk_fn(const void *context, const struct tc_chunk *chunk,
                                struct tc_output *out);

/* This and the next fail for inputs of sums, and for a merged profile. */
TC_API enum tc_status tc_timeline_write(const struct tc_profile *profile,
                                        tc_format_chunk_fn *format, const void *context,
                                        struct tc_output *out, struct tc_error *err);

/* The chunks in order and in nanoseconds, on the caller's thread, for work that carries state from
 * one to the next. */
typedef enum tc_status tc_visit_chunk_fn(void *context, const struct tc_chunk *chunk,
                                         struct tc_error *err);

TC_API enum tc_status tc_timeline_visit(const struct tc_profile *profile, tc_visit_chunk_fn *visit,
                                        void *context, struct tc_error *err);

static inline bool tc_step_has_detail(const struct tc_step *step) {
    return step->kind == TC_STEP_BEGIN && step->has_detail;
}

/* When the step happens. */
static inline uint64_t tc_step_time_ns(const struct tc_step *step) {
    return step->start_ns + (step->kind == TC_STEP_END ? step->duration_ns : 0);
}

#endif

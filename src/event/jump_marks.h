/* Tells which exits are tail calls of the function entered next. That follows from those two events
 * alone, so it is the same wherever reading starts, and a packed log can keep it as a *mark* on the
 * exit. Any thread may use a marker. */
#ifndef TC_EVENT_JUMP_MARKS_H
#define TC_EVENT_JUMP_MARKS_H

#include "event/event.h"

#include <stdatomic.h>

typedef enum tc_status tc_judge_jump_fn(void *context, const struct tc_event *exit, uint32_t callee,
                                        enum tc_jump *jump, struct tc_error *err);

enum { TC_VERDICT_BUCKET_BITS = 13, TC_BUCKET_VERDICTS = 4 };

struct tc_jump_marker {
    tc_judge_jump_fn *judge;
    void *context;
    bool takes_plain_exits; /* as well as tail exits */
    /* A cache of the judge's answers. Each is a key, plus an enum tc_jump; or 0. */
    _Atomic uint64_t verdicts[1 << TC_VERDICT_BUCKET_BITS][TC_BUCKET_VERDICTS];
};

/* End it with free. */
enum tc_status tc_jump_marker_create(tc_judge_jump_fn *judge, void *context, bool takes_plain_exits,
                                     struct tc_jump_marker **marker, struct tc_error *err);

/* Whether the event's mark depends on the next. */
TC_INLINE bool tc_may_jump(const struct tc_jump_marker *marker, const struct tc_event *event) {
    return (uint8_t)(TC_EVENT_TAIL_EXIT - event->kind) <= marker->takes_plain_exits;
}

/* No two pairs have one hash, so its top bits choose the bucket and the rest are an exact key. */
TC_INLINE _Atomic uint64_t *tc_verdict_bucket(struct tc_jump_marker *marker,
                                              const struct tc_event *exit, uint32_t callee,
                                              uint64_t *key) {
    const uint64_t hash = tc_scatter((uint64_t)exit->function << 32 | callee);
    *key = hash << TC_VERDICT_BUCKET_BITS | (uint64_t)exit->kind * TC_JUMP_KINDS;
    return marker->verdicts[hash >> (64 - TC_VERDICT_BUCKET_BITS)];
}

/* For an exit that may jump, before an entry of `callee`. TC_JUMP_KINDS if it takes the judge. */
TC_INLINE enum tc_jump tc_known_jump(struct tc_jump_marker *marker, const struct tc_event *exit,
                                     uint32_t callee) {
    uint64_t key;
    _Atomic uint64_t *bucket = tc_verdict_bucket(marker, exit, callee, &key);
    for (size_t i = 0; i < TC_BUCKET_VERDICTS; i++) {
        const uint64_t jump = atomic_load_explicit(&bucket[i], memory_order_relaxed) - key;
        if (TC_LIKELY(jump < TC_JUMP_KINDS))
            return (enum tc_jump)jump;
    }
    return TC_JUMP_KINDS;
}

/* `sequel` is the event after the last, or NULL. */
enum tc_status tc_mark_jumps(struct tc_jump_marker *marker, struct tc_event *events, size_t count,
                             const struct tc_event *sequel, struct tc_error *err);

#endif

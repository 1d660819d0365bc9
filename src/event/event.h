/* Events as they were logged: in ticks, unbalanced, a batch of one thread at a time. */
#ifndef TC_EVENT_EVENT_H
#define TC_EVENT_EVENT_H

#include "base/vector.h"
#include "program/jump_kind.h"

#include <endian.h>
#include <string.h>
#include <trieconv/timeline.h>

/* The first four are numbered as in XRay's logs. */
enum tc_event_kind {
    TC_EVENT_ENTER,
    TC_EVENT_EXIT,
    TC_EVENT_TAIL_EXIT,
    TC_EVENT_ENTER_WITH_ARGUMENTS,
    TC_EVENT_ARGUMENT, /* follows its entry, in the same batch */
    TC_EVENT_INSTANT,
    TC_EVENT_SKIPPED_EXIT,      /* in no log: a caller's exit shows that the frame was skipped */
    TC_EVENT_INFERRED_EXIT,     /* the log says that its time is a guess */
    TC_EVENT_ENTER_WITH_DETAIL, /* see tc_event_text */
    TC_EVENT_LAST_SEEN,         /* only a time: the thread's open calls last at least until then */
    TC_EVENT_UNWOUND_EXIT,      /* in no log: the frame was left before its caller's exit */
};

/* Laid out as the first half of a little-endian basic-mode record, which thus decodes by copying.
 */
struct tc_event {
    union {
        uint8_t position; /* of an argument, from 1 */
        uint8_t jump;     /* of a plain or a tail exit: an enum tc_jump; see jump_marks.h */
    };
    uint8_t cpu_high, cpu_low;
    uint8_t kind;
    union {
        uint32_t function;
        uint32_t instant; /* index into the batch's instants */
    };
    union {
        uint64_t ticks;
        uint64_t value; /* of an argument */
    };
};

/* Stores two words, where an assignment would store five fields. */
TC_INLINE void tc_event_store(struct tc_event *event, uint64_t ticks, uint32_t function,
                              uint16_t cpu, uint8_t kind) {
    const uint32_t bytes = htobe32((uint32_t)cpu << 8) | htole32((uint32_t)kind << 24);
    const uint64_t word = BYTE_ORDER == LITTLE_ENDIAN ? (uint64_t)function << 32 | bytes
                                                      : (uint64_t)bytes << 32 | function;
    memcpy(event, &word, sizeof word);
    event->ticks = ticks;
}

static inline uint16_t tc_event_cpu(const struct tc_event *event) {
    const bool has_cpu = event->kind != TC_EVENT_ENTER_WITH_DETAIL;
    return (uint16_t)(has_cpu ? event->cpu_high << 8 | event->cpu_low : 0);
}

static inline bool tc_event_is_exit(const struct tc_event *event) {
    return event->kind == TC_EVENT_EXIT || event->kind == TC_EVENT_TAIL_EXIT;
}

static inline enum tc_jump tc_event_jump(const struct tc_event *event) {
    return tc_event_is_exit(event) ? (enum tc_jump)event->jump : TC_JUMP_NONE;
}

/* Such an exit has the time of the event after it, sound or not. */
static inline bool tc_event_is_supplied(const struct tc_event *event) {
    return event->kind == TC_EVENT_SKIPPED_EXIT || event->kind == TC_EVENT_UNWOUND_EXIT;
}

static inline bool tc_kind_has_function(uint64_t kind) {
    return kind != TC_EVENT_ARGUMENT && kind != TC_EVENT_INSTANT && kind != TC_EVENT_LAST_SEEN;
}

/* The kind that stands for the event in XRay's formats, which know of no guess and no detail. */
static inline uint8_t tc_event_xray_kind(const struct tc_event *event) {
    if (event->kind <= TC_EVENT_INSTANT)
        return event->kind;
    return event->kind == TC_EVENT_ENTER_WITH_DETAIL ? TC_EVENT_ENTER : TC_EVENT_EXIT;
}

static inline bool tc_event_has_text(const struct tc_event *event) {
    return event->kind == TC_EVENT_INSTANT || event->kind == TC_EVENT_ENTER_WITH_DETAIL;
}

/* The index of an instant's data, or of an entry's detail, among the instants that go with the
 * events. An entry has it in place of its cpu, so it is below 2^24. */
static inline uint32_t tc_event_text(const struct tc_event *event) {
    return event->kind == TC_EVENT_INSTANT
               ? event->instant
               : (uint32_t)event->position << 16 | (uint32_t)event->cpu_high << 8 | event->cpu_low;
}

static inline void tc_event_set_text(struct tc_event *event, uint32_t index) {
    if (event->kind == TC_EVENT_INSTANT) {
        event->instant = index;
    } else {
        event->position = (uint8_t)(index >> 16);
        event->cpu_high = (uint8_t)(index >> 8);
        event->cpu_low = (uint8_t)index;
    }
}

enum { TC_BATCH_EVENTS = 4096 };

/* All zero is empty. */
struct tc_batch {
    size_t count;
    size_t supplied;      /* how many of them are exits that the log lacks */
    size_t limit;         /* a reader adds events until `count` reaches it */
    size_t segment_start; /* `count` when the latest segment began: no argument reaches back */
    bool gap;             /* there are no events, and the next do not follow on from those before */
    bool last;            /* of the cursor's range */
    size_t end_segment;   /* of that range */
    uint64_t bytes;       /* of the input that it took */
    /* The thread's next event, which alone can show that a leap in time at the end is damage. */
    bool has_sequel;
    struct tc_event sequel;
    bool has_instants;
    TC_VECTOR(struct tc_instant) instants; /* details too */
    TC_VECTOR(char) payloads;              /* their data, each followed by a NUL */
    struct tc_event *events;
    size_t capacity;
};

void tc_batch_deinit(struct tc_batch *batch);
enum tc_status tc_batch_clear(struct tc_batch *batch, size_t limit, struct tc_error *err);

/* The last event that has a time. The batch must not be empty. */
const struct tc_event *tc_batch_last_timed(const struct tc_batch *batch);
/* The last event, if an argument may follow it; otherwise NULL. */
const struct tc_event *tc_batch_argument_owner(const struct tc_batch *batch);
/* Drops an argument that has no entry: XRay writes those for the calls that it filters out. */
enum tc_status tc_batch_add_argument(struct tc_batch *batch, uint64_t value, struct tc_error *err);
/* Copies the instant's data. May lower the limit, to bound the batch's size. */
enum tc_status tc_batch_add_instant(struct tc_batch *batch, uint64_t ticks, uint16_t cpu,
                                    struct tc_instant instant, struct tc_error *err);
/* Likewise, for an event that has text. */
enum tc_status tc_batch_add_text(struct tc_batch *batch, struct tc_event event,
                                 struct tc_instant text, struct tc_error *err);
/* Points the instants at their data, once nothing more is added. */
void tc_batch_seal(struct tc_batch *batch);

#endif

/* Turns one thread's events into balanced calls, each at its node of a trie keyed by logged ids.
 * This is the only place that pairs entries with exits; the rules are in docs/repairs.md.
 *
 * A thread is replayed in stretches, which gaps in the log divide. Each starts with an empty stack
 * and a new trie.
 */
#ifndef TC_REPLAY_REPLAY_H
#define TC_REPLAY_REPLAY_H

#include "read/cursor.h"
#include "replay/lookahead.h"
#include "replay/stack.h"

/* What one batch of events comes to. All zero is empty. Large: keep it off the stack. */
struct tc_steps {
    TC_VECTOR(struct tc_step) list;
    TC_VECTOR(uint64_t) arguments;
    bool ends_stretch; /* the trie is whole, and is replaced by the next call */
    struct tc_batch batch;
};

enum tc_pass {
    TC_PASS_SURVEY,   /* yields only the ends of calls; writes the lookahead, if there is one */
    TC_PASS_TIMELINE, /* yields begins and instants too; reads the lookahead */
};

/* All zero but the first two fields is ready to start. One replay serves many threads in turn. */
struct tc_replay {
    enum tc_pass pass;
    const struct tc_payload_ops *payload;

    struct tc_trie *trie;
    struct tc_repairs repairs; /* of this thread, the cursor's aside */
    uint64_t event_count;
    uint64_t now_ticks; /* the thread's latest time */
    struct tc_cursor cursor;

    struct tc_clock clock;
    struct tc_stack stack;
    size_t carried;    /* frames below this one were open before the batch */
    bool just_entered; /* the last function event was an entry */
    uint32_t stretch;  /* how many have ended */
    bool in_stretch;
    uint64_t stretch_start_ns;
    struct tc_lookahead *lookahead;
    size_t endings_read, older_calls_read;
};

/* NULL when memory runs out. */
struct tc_steps *tc_steps_create(void);
void tc_steps_destroy(struct tc_steps *steps);
void tc_replay_deinit(struct tc_replay *replay);

void tc_replay_start(struct tc_replay *replay, const struct tc_log *log,
                     const struct tc_log_thread *thread, struct tc_lookahead *lookahead);
/* Replays the next batch, or ends the stretch. Messages name the log. */
enum tc_status tc_replay_next(struct tc_replay *replay, struct tc_steps *steps,
                              struct tc_error *err);

static inline bool tc_replay_ended(const struct tc_replay *replay) {
    return !replay->in_stretch && tc_cursor_ended(&replay->cursor);
}

#endif

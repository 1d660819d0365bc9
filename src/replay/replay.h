/* Turns one thread's events into balanced calls, each at its node of a trie keyed by logged ids.
 * Only it and its fast path, usual.h, pair entries with exits; the rules are in docs/repairs.md.
 *
 * A thread is replayed in stretches, which gaps in the log divide. Each starts with an empty stack
 * and a new trie.
 */
#ifndef TC_REPLAY_REPLAY_H
#define TC_REPLAY_REPLAY_H

#include "event/clock.h"
#include "event/event.h"
#include "event/repairs.h"
#include "replay/details.h"
#include "replay/lookahead.h"
#include "replay/stack.h"
#include "unwind/unwind.h"

/* What a replay yields, by appending. All zero is empty. */
struct tc_steps {
    TC_VECTOR(struct tc_step) list;
    TC_VECTOR(uint64_t) arguments;
    TC_VECTOR(const char *) details;
};

static inline void tc_steps_deinit(struct tc_steps *steps) {
    free(steps->list.items);
    free(steps->arguments.items);
    free(steps->details.items);
}

static inline void tc_steps_clear(struct tc_steps *steps) {
    steps->list.count = steps->arguments.count = steps->details.count = 0;
}

struct tc_replay_plan {
    struct tc_clock clock;
    uint64_t first_ticks; /* the thread's */
    const struct tc_payload_ops *payload;
    /* NULL for a survey, which yields only the ends of calls. With a survey's notes, the replay
     * yields begins and instants too. */
    const struct tc_lookahead *lookahead;
    struct tc_details *details; /* NULL unless calls with different details get different nodes */
    const struct tc_spill *missing_exits; /* rule 7's */
    uint64_t first_event;                 /* its number in the thread */
    bool takes_notes;
    bool tallies;       /* a survey may add a call to its node at once, and yield no step */
    bool is_later_part; /* starts in mid-thread, to be joined to what came before */
};

struct tc_replay {
    struct tc_trie *trie;
    struct tc_repairs repairs;
    struct tc_lookahead notes;
    uint64_t event_count;
    uint64_t now_ticks; /* the thread's latest time */
    bool needs_context; /* a later part met an event that only the earlier ones can explain */
    bool has_doubt;     /* rule 3 has ended frames that rule 7 might end sooner */

    struct tc_replay_plan plan;
    const struct tc_instant *texts; /* of the batch being taken */
    struct tc_stack stack;
    size_t carried;    /* frames below this one were open before the batch */
    bool just_entered; /* the last function event was an entry */
    bool in_stretch;
    uint32_t stretch; /* how many have ended */
    uint64_t stretch_start_ticks;
    uint64_t next_event; /* its number in the thread; arguments count too */
    struct tc_exit_reader missing_exits;
    size_t endings_read, older_calls_read;
};

enum tc_status tc_replay_create(const struct tc_replay_plan *plan, struct tc_replay **replay,
                                struct tc_error *err);
void tc_replay_destroy(struct tc_replay *replay);

/* Takes the thread's batches in order. */
enum tc_status tc_replay_batch(struct tc_replay *self, const struct tc_batch *batch,
                               struct tc_steps *steps, struct tc_error *err);
/* At a gap or the thread's end. The trie is then whole, and stays until the next batch. */
enum tc_status tc_replay_end_stretch(struct tc_replay *self, struct tc_steps *steps,
                                     struct tc_error *err);

/* A later part comes down to a trie, the exits that it could not match, and the calls that it left
 * open. If those exits end the innermost calls of `replay` one by one, joining has the same result
 * as taking the part's batches. Its steps must have been tallied. */
bool tc_replay_can_join(const struct tc_replay *replay, const struct tc_replay *later);
enum tc_status tc_replay_join(struct tc_replay *replay, const struct tc_replay *later,
                              struct tc_steps *steps, struct tc_error *err);

/* For tc_replay_join: makes room for `events` more; takes one that came some other way. */
enum tc_status tc_replay_make_room(struct tc_replay *self, struct tc_steps *steps, size_t events,
                                   struct tc_error *err);
enum tc_status tc_replay_event(struct tc_replay *self, struct tc_steps *steps,
                               const struct tc_event *event, const struct tc_event *next,
                               struct tc_error *err);

#endif

/* Pairs entries with exits, one event at a time, by the rules of docs/repairs.md. */
#ifndef TC_REPLAY_RULES_H
#define TC_REPLAY_RULES_H

#include "replay/state.h"

/* In a later shard's trie, the function of each node that stands for an older call. */
enum { TC_OLDER_CALL = 0 };

/* Must come before so many more events are taken. */
enum tc_status tc_replay_make_room(struct tc_replay *self, struct tc_steps *steps, size_t events,
                                   struct tc_error *err);

/* `next` is as for tc_judge_time. */
enum tc_status tc_replay_event(struct tc_replay *self, struct tc_steps *steps,
                               const struct tc_event *event, const struct tc_event *next,
                               struct tc_error *err);

/* `detail` may be NULL. It is lent for as long as the steps are. */
enum tc_status tc_replay_begin_call(struct tc_replay *self, struct tc_steps *steps,
                                    uint32_t function, const char *detail, uint64_t ns,
                                    struct tc_error *err);
/* Of the call just begun. */
enum tc_status tc_replay_add_argument(struct tc_replay *self, struct tc_steps *steps,
                                      uint64_t value, struct tc_error *err);

/* Ends the innermost calls for as long as they wait. A later shard's root waits if calls below it
 * may, and their end is left to the join. */
enum tc_status tc_replay_end_waiting(struct tc_replay *self, struct tc_steps *steps, bool partial,
                                     struct tc_error *err);

/* Starts a new trie and stack at the thread's time. With a history, the older calls begin. */
enum tc_status tc_replay_begin_stretch(struct tc_replay *self, struct tc_steps *steps,
                                       struct tc_error *err);
/* At a gap or the thread's end: open calls end, partial. The trie is then whole, and stays until
 * the next batch. */
enum tc_status tc_replay_end_stretch(struct tc_replay *self, struct tc_steps *steps,
                                     struct tc_error *err);

#endif

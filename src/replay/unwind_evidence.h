/* What one thread's events say about its skipped frames. */
#ifndef TC_REPLAY_UNWIND_EVIDENCE_H
#define TC_REPLAY_UNWIND_EVIDENCE_H

#include "replay/unwind.h"

enum tc_item_kind {
    TC_ITEM_WHOLE,   /* a call that ended */
    TC_ITEM_SKIPPED, /* one that got no exit */
    TC_ITEM_STRAY,   /* an exit that matched no open frame */
};

/* A call whose caller is in doubt. */
struct tc_item {
    uint64_t event : 46;
    uint64_t kind : 2;
    uint64_t pause_ns : 16; /* since the event before, at most UINT16_MAX */
    uint32_t function;
};

/* The time from a call that got no exit until its nearest caller that did, the anchor, ended. Its
 * items are that call and all calls made directly by the anchor or by frames with no exit. */
struct tc_episode {
    size_t first_item, end_item;
    uint32_t anchor;        /* 0 for the thread itself, whose episode lasts to its end */
    uint32_t last_pause_ns; /* before the anchor's exit */
};

enum { TC_HABIT_BITS = 22 };

/* All zero is empty. */
struct tc_evidence {
    TC_VECTOR(struct tc_item) items;
    TC_VECTOR(struct tc_episode) episodes;
    uint64_t event_count;
    bool starts_mid_stack;
    bool gave_up;
    /* What calls with a certain caller have shown, as a set of hashes. A rare collision only makes
     * one choice look a little likelier. */
    uint64_t *habits;
};

enum tc_status tc_evidence_gather(struct tc_evidence *evidence, const struct tc_log *log,
                                  const struct tc_log_thread *thread, struct tc_error *err);
void tc_evidence_deinit(struct tc_evidence *evidence);

/* A habit is that `caller` calls `callee` after `previous`. 0 stands for the start of the call. */
#define TC_AFTER_ANY UINT32_MAX
#define TC_RETURNS UINT32_MAX /* as the callee */

TC_INLINE size_t tc_habit(uint32_t caller, uint32_t previous, uint32_t callee) {
    const uint64_t key =
        ((uint64_t)caller << 32 | callee) * UINT64_C(0xd6e8feb86659fd93) + previous;
    return (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TC_HABIT_BITS));
}

TC_INLINE void tc_learn_habit(const struct tc_evidence *evidence, size_t habit) {
    evidence->habits[habit / 64] |= UINT64_C(1) << habit % 64;
}

TC_INLINE void tc_learn_call(const struct tc_evidence *evidence, uint32_t caller, uint32_t previous,
                             uint32_t callee) {
    tc_learn_habit(evidence, tc_habit(caller, previous, callee));
    tc_learn_habit(evidence, tc_habit(caller, TC_AFTER_ANY, callee));
}

TC_INLINE bool tc_has_habit(const struct tc_evidence *evidence, size_t habit) {
    return (evidence->habits[habit / 64] >> habit % 64 & 1) != 0;
}

#endif

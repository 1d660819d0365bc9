/* What calls with a certain caller have shown of each function: whom it calls, and after whom. It
 * is a set of hashes, since a rare collision only makes one choice look a little likelier. */
#ifndef TC_UNWIND_CALL_MODEL_H
#define TC_UNWIND_CALL_MODEL_H

#include "base/common.h"

struct tc_habits {
    uint64_t *words;
    unsigned bits;          /* of a hash */
    uint32_t *last_callees; /* of some call of each function, by tc_last_callee */
};

/* In place of the previous callee, 0 is the start of the call. */
#define TC_AFTER_ANY UINT32_MAX
#define TC_RETURNS UINT32_MAX /* in place of the callee */

enum { TC_LAST_CALLEES = 1 << 13 };

static inline size_t tc_habit_bytes(struct tc_habits habits) {
    return (size_t)1 << habits.bits >> 3;
}

TC_INLINE uint32_t *tc_last_callee(struct tc_habits habits, uint32_t function) {
    return &habits.last_callees[function % TC_LAST_CALLEES];
}

TC_INLINE uint64_t tc_hash_call(uint32_t caller, uint32_t previous, uint32_t callee) {
    const uint64_t key =
        ((uint64_t)caller << 32 | callee) * UINT64_C(0xd6e8feb86659fd93) + previous;
    return tc_scatter(key ^ key >> 32);
}

TC_INLINE bool tc_has_habit(struct tc_habits habits, uint32_t caller, uint32_t previous,
                            uint32_t callee) {
    const uint64_t bit = tc_hash_call(caller, previous, callee) >> (64 - habits.bits);
    return (habits.words[bit / 64] >> bit % 64 & 1) != 0;
}

TC_INLINE bool tc_ever_calls(struct tc_habits habits, uint32_t caller, uint32_t callee) {
    return tc_has_habit(habits, caller, TC_AFTER_ANY, callee);
}

TC_INLINE void tc_learn_habit(struct tc_habits habits, uint32_t caller, uint32_t previous,
                              uint32_t callee) {
    if (TC_LIKELY(tc_has_habit(habits, caller, previous, callee)))
        return;
    const uint64_t in_order = tc_hash_call(caller, previous, callee) >> (64 - habits.bits);
    const uint64_t at_all = tc_hash_call(caller, TC_AFTER_ANY, callee) >> (64 - habits.bits);
    habits.words[in_order / 64] |= UINT64_C(1) << in_order % 64;
    habits.words[at_all / 64] |= UINT64_C(1) << at_all % 64;
}

/* Skips are counted as habits too, each under its number. */
#define TC_IS_SKIPPED (UINT32_MAX - 1)
enum { TC_OFTEN = 8 };

static inline bool tc_is_often_skipped(struct tc_habits habits, uint32_t function) {
    return tc_has_habit(habits, function, TC_OFTEN, TC_IS_SKIPPED);
}

static inline void tc_count_skip(struct tc_habits habits, uint32_t function) {
    uint32_t count = TC_OFTEN;
    while (count > 1 && !tc_has_habit(habits, function, count - 1, TC_IS_SKIPPED))
        count--;
    tc_learn_habit(habits, function, count, TC_IS_SKIPPED);
}

#endif

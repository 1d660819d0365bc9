/* The call model: whom each function calls, and after whom, learned from calls whose caller is
 * certain. It is a bit set of hashed triples; a collision only makes one choice look likelier. */
#ifndef TC_UNWIND_CALL_MODEL_H
#define TC_UNWIND_CALL_MODEL_H

#include "base/common.h"

struct tc_call_model {
    uint64_t *words;
    unsigned bits;          /* log2 of the number of bits in `words` */
    uint32_t *last_callees; /* each function's last callee in some call: see tc_last_callee */
};

/* A triple is (caller, previous callee, callee). `previous` is 0 for a call's first callee. */
#define TC_AFTER_ANY UINT32_MAX
#define TC_RETURNS UINT32_MAX /* in place of the callee */

enum { TC_LAST_CALLEES = 1 << 13 };

static inline size_t tc_model_bytes(struct tc_call_model model) {
    return (size_t)1 << model.bits >> 3;
}

TC_INLINE uint32_t *tc_last_callee(struct tc_call_model model, uint32_t function) {
    return &model.last_callees[function % TC_LAST_CALLEES];
}

TC_INLINE uint64_t tc_hash_call(uint32_t caller, uint32_t previous, uint32_t callee) {
    const uint64_t key =
        ((uint64_t)caller << 32 | callee) * UINT64_C(0xd6e8feb86659fd93) + previous;
    return tc_scatter(key ^ key >> 32);
}

TC_INLINE bool tc_model_has(struct tc_call_model model, uint32_t caller, uint32_t previous,
                            uint32_t callee) {
    const uint64_t bit = tc_hash_call(caller, previous, callee) >> (64 - model.bits);
    return (model.words[bit / 64] >> bit % 64 & 1) != 0;
}

TC_INLINE bool tc_ever_calls(struct tc_call_model model, uint32_t caller, uint32_t callee) {
    return tc_model_has(model, caller, TC_AFTER_ANY, callee);
}

TC_INLINE void tc_model_learn(struct tc_call_model model, uint32_t caller, uint32_t previous,
                              uint32_t callee) {
    if (TC_LIKELY(tc_model_has(model, caller, previous, callee)))
        return;
    const uint64_t in_order = tc_hash_call(caller, previous, callee) >> (64 - model.bits);
    const uint64_t at_all = tc_hash_call(caller, TC_AFTER_ANY, callee) >> (64 - model.bits);
    model.words[in_order / 64] |= UINT64_C(1) << in_order % 64;
    model.words[at_all / 64] |= UINT64_C(1) << at_all % 64;
}

/* A function's Nth skipped frame is stored as (function, N, TC_IS_SKIPPED), up to TC_OFTEN. */
#define TC_IS_SKIPPED (UINT32_MAX - 1)
enum { TC_OFTEN = 8 };

static inline bool tc_is_often_skipped(struct tc_call_model model, uint32_t function) {
    return tc_model_has(model, function, TC_OFTEN, TC_IS_SKIPPED);
}

static inline void tc_count_skip(struct tc_call_model model, uint32_t function) {
    uint32_t count = TC_OFTEN;
    while (count > 1 && !tc_model_has(model, function, count - 1, TC_IS_SKIPPED))
        count--;
    tc_model_learn(model, function, count, TC_IS_SKIPPED);
}

#endif

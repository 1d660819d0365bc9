/* The call model: whom each function calls, and after whom, learned from calls whose caller is
 * certain. It is a bit set of hashed triples; a collision only makes one choice look likelier. */
#ifndef TC_UNWIND_CALL_MODEL_H
#define TC_UNWIND_CALL_MODEL_H

#include "base/common.h"

enum { TC_MODEL_BITS = 22 }; /* log2 of its size */

struct tc_call_model {
    uint64_t words[(1 << TC_MODEL_BITS) / 64];
};

/* A triple is (caller, previous callee, callee). `previous` is 0 for a call's first callee. */
#define TC_AFTER_ANY UINT32_MAX
#define TC_RETURNS UINT32_MAX /* in place of the callee */

TC_INLINE uint64_t tc_hash_call(uint32_t caller, uint32_t previous, uint32_t callee) {
    const uint64_t key =
        ((uint64_t)caller << 32 | callee) * UINT64_C(0xd6e8feb86659fd93) + previous;
    return tc_scatter(key ^ key >> 32);
}

TC_INLINE bool tc_model_has(const struct tc_call_model *model, uint32_t caller, uint32_t previous,
                            uint32_t callee) {
    const uint64_t bit = tc_hash_call(caller, previous, callee) >> (64 - TC_MODEL_BITS);
    return (model->words[bit / 64] >> bit % 64 & 1) != 0;
}

TC_INLINE bool tc_ever_calls(const struct tc_call_model *model, uint32_t caller, uint32_t callee) {
    return tc_model_has(model, caller, TC_AFTER_ANY, callee);
}

TC_INLINE void tc_model_learn(struct tc_call_model *model, uint32_t caller, uint32_t previous,
                              uint32_t callee) {
    if (TC_LIKELY(tc_model_has(model, caller, previous, callee)))
        return;
    const uint64_t in_order = tc_hash_call(caller, previous, callee) >> (64 - TC_MODEL_BITS);
    const uint64_t at_all = tc_hash_call(caller, TC_AFTER_ANY, callee) >> (64 - TC_MODEL_BITS);
    model->words[in_order / 64] |= UINT64_C(1) << in_order % 64;
    model->words[at_all / 64] |= UINT64_C(1) << at_all % 64;
}

#endif

/* The call model: whom each function calls, learned from calls whose caller is certain. It is a bit
 * set of hashed pairs; a collision only makes one choice look likelier. */
#ifndef TC_UNWIND_CALL_MODEL_H
#define TC_UNWIND_CALL_MODEL_H

#include "base/common.h"

enum { TC_MODEL_BITS = 21 }; /* log2 of its size */

struct tc_call_model {
    uint64_t words[(1 << TC_MODEL_BITS) / 64];
};

/* In place of a callee, these tell how the function's calls have ended. */
#define TC_RETURNS UINT32_MAX
#define TC_SKIPPED (UINT32_MAX - 1)
#define TC_SKIPPED_AGAIN (UINT32_MAX - 2)

TC_INLINE uint32_t tc_hash_pair(uint32_t first, uint32_t second) {
    const uint64_t key = tc_scatter((uint64_t)first << 32 | second);
    return (uint32_t)(tc_scatter(key ^ key >> 32) >> 32);
}

TC_INLINE bool tc_ever_calls(const struct tc_call_model *model, uint32_t caller, uint32_t callee) {
    const uint32_t bit = tc_hash_pair(caller, callee) >> (32 - TC_MODEL_BITS);
    return (model->words[bit / 64] >> bit % 64 & 1) != 0;
}

TC_INLINE void tc_model_learn(struct tc_call_model *model, uint32_t caller, uint32_t callee) {
    const uint32_t bit = tc_hash_pair(caller, callee) >> (32 - TC_MODEL_BITS);
    model->words[bit / 64] |= UINT64_C(1) << bit % 64;
}

#endif

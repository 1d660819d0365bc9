/* What a sled is for: the place in a function that XRay leaves for a call. */
#ifndef TC_PROGRAM_SLED_KIND_H
#define TC_PROGRAM_SLED_KIND_H

#include <stdbool.h>

/* Numbered as in the binary. */
enum tc_sled_kind {
    TC_SLED_ENTER,
    TC_SLED_EXIT,
    TC_SLED_TAIL_EXIT,
    TC_SLED_ENTER_WITH_ARGUMENTS,
    TC_SLED_CUSTOM_EVENT,
    TC_SLED_TYPED_EVENT,
    TC_SLED_KINDS
};

static inline bool tc_sled_is_exit(unsigned kind) {
    return kind == TC_SLED_EXIT || kind == TC_SLED_TAIL_EXIT;
}

#endif

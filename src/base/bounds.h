/* The limits that docs/limits.md states. Input past one is refused with TC_LIMIT. */
#ifndef TC_BASE_BOUNDS_H
#define TC_BASE_BOUNDS_H

#include <stdint.h>

enum {
    TC_MAX_DEPTH = 1 << 22,         /* open calls of one thread */
    TC_MAX_NODES = 1 << 26,         /* distinct stacks in one trie */
    TC_MAX_PAYLOAD_BYTES = 1 << 24, /* of one custom or typed event */
    TC_MAX_ARGUMENTS = 64,          /* of one call */
    TC_MAX_OMISSIONS = 1 << 16,     /* entries of one log */
    TC_MAX_NAME_BYTES = 1 << 20,
    TC_MAX_VALUE_BYTES = 1 << 27, /* of one JSON or YAML value: room for a payload, escaped */
    TC_DEEP_STACK = 1000,         /* see TC_MAX_DEEP_STACKS_BYTES */
    /* A compressed input may grow to the first size, and past it to so many times its own. */
    TC_FREE_EXPANSION_BYTES = 1 << 28,
    TC_MAX_EXPANSION = 10000,
};

#define TC_MAX_SPOOL_BYTES ((uint64_t)1 << 40) /* of a pipe or a compressed log */
/* Of the deeper stacks together, in an output that spells out each. */
#define TC_MAX_DEEP_STACKS_BYTES ((uint64_t)4 << 30)
#define TC_MAX_TIME_NS ((uint64_t)INT64_MAX)

#endif

/* A thread's open calls, and which of them a longjmp or an exception has left, as stack addresses
 * show. Stacks grow down. Each question is answered with the number of calls that stay open. */
#ifndef TC_RECORD_OPEN_CALLS_H
#define TC_RECORD_OPEN_CALLS_H

#include "base/vector.h"
#include "record/shared.h"

struct tc_open_call {
    struct tc_place place; /* a scope has that of the call around it */
    uint64_t address;      /* 0 for a scope */
    uint32_t id;
};

typedef TC_VECTOR(struct tc_open_call) tc_open_calls;

/* When code runs with this stack pointer. */
TC_INLINE size_t tc_calls_open_at(const tc_open_calls *calls, uint64_t stack) {
    size_t depth = calls->count;
    while (depth > 0 && calls->items[depth - 1].place.stack < stack)
        depth--;
    return depth;
}

/* When a function is entered. Its frame replaces those that it overlaps, unless it is inlined into
 * theirs: then it has their return address, and no hook of theirs runs a second time. */
TC_INLINE size_t tc_calls_open_at_entry(const tc_open_calls *calls, struct tc_place entry) {
    size_t depth = tc_calls_open_at(calls, entry.stack);
    for (size_t i = depth; i-- > 0 && calls->items[i].place.stack <= entry.stack + entry.reach;)
        if (calls->items[i].place.caller != entry.caller ||
            calls->items[i].place.site == entry.site)
            depth = i;
    return depth;
}

/* When a function is about to return. Calls inlined into it may have been left without an exit. */
TC_INLINE size_t tc_calls_open_after_exit(const tc_open_calls *calls, uint64_t address,
                                          uint64_t stack) {
    const size_t depth = tc_calls_open_at(calls, stack);
    for (size_t i = depth; i-- > 0;)
        if (calls->items[i].address == address)
            return i;
    return depth;
}

#endif

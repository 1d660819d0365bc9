/* One worker's cache of what the catalog has said about the places where functions are entered. */
#ifndef TC_RECORD_SITES_H
#define TC_RECORD_SITES_H

#include "record/layout.h"

struct tc_site {
    uint64_t key; /* 0 in an empty slot */
    uint32_t id;
    struct tc_frame_rule rule; /* for a hook */
    uint32_t host; /* low bits of the site of the call that this one was last found inlined into */
};

/* All zero is empty. */
struct tc_sites {
    struct tc_site *slots;
    size_t count, mask;
};

/* `function` is 0 for a sled. Merged code can call a hook from one site for several functions. */
TC_INLINE uint64_t tc_site_key(uint64_t layout_hash, uint64_t site, uint64_t function) {
    return tc_scatter((layout_hash ^ site) + (function << 24));
}

/* The slot that has the key, or else an empty one. The cache must not be empty. */
TC_INLINE struct tc_site *tc_site_slot(struct tc_site *slots, size_t mask, uint64_t key) {
    size_t index = (key >> 40) & mask;
    while (TC_UNLIKELY(slots[index].key != key) && slots[index].key != 0)
        index = (index + 1) & mask;
    return &slots[index];
}

/* The site is lent until the next call. */
enum tc_status tc_sites_find(struct tc_sites *sites, struct tc_catalog *catalog,
                             const struct tc_layout *layout, uint64_t site, uint64_t function,
                             struct tc_site **found, struct tc_error *err);

#endif

/* One worker's cache of what the catalog has said about the places where functions are entered. */
#ifndef TC_RECORD_FOLLOW_SITES_H
#define TC_RECORD_FOLLOW_SITES_H

#include "record/follow/layout.h"

struct tc_site {
    uint64_t key;
    uint32_t id;
    struct tc_frame_rule rule; /* for a hook */
    uint32_t host; /* low bits of the site of the call that this one was last found inlined into */
};

/* A sparse hash table of small slots leads to the sites, which lie close together in the order that
 * they were met. All zero is empty. */
struct tc_sites {
    TC_VECTOR(struct tc_site) list; /* the first is none, with key 0 */
    uint32_t *slots;                /* offsets into the list, in bytes */
    size_t mask;
};

void tc_sites_deinit(struct tc_sites *sites);

/* `function` is 0 for a sled. Merged code can call a hook from one site for several functions. */
TC_INLINE uint64_t tc_site_key(uint64_t layout_hash, uint64_t site, uint64_t function) {
    return tc_scatter((layout_hash ^ site) + (function << 24));
}

/* NULL if the cache, which must not be empty, lacks it. */
TC_INLINE struct tc_site *tc_sites_cached(const struct tc_sites *sites, uint64_t key) {
    for (size_t slot = key >> 40;; slot++) {
        struct tc_site *site =
            (void *)((char *)sites->list.items + sites->slots[slot & sites->mask]);
        if (TC_LIKELY(site->key == key))
            return site;
        if (site->key == 0)
            return NULL;
    }
}

/* The site is lent until the next call. */
enum tc_status tc_sites_find(struct tc_sites *sites, struct tc_catalog *catalog,
                             const struct tc_layout *layout, uint64_t site, uint64_t function,
                             struct tc_site **found, struct tc_error *err);

#endif

#include "record/sites.h"

enum { FEWEST_SLOTS = 1 << 12, MOST_SLOTS = 1 << 19, SLOTS_PER_SITE = 4 };

/* A full cache starts over, so the sites of processes that have ended do not pile up. */
static enum tc_status make_room(struct tc_sites *self, struct tc_error *err) {
    if (self->count < self->mask / SLOTS_PER_SITE)
        return TC_OK;
    const size_t size = tc_min(tc_max(4 * (self->mask + 1), FEWEST_SLOTS), MOST_SLOTS);
    struct tc_site *slots = calloc(size, sizeof *slots);
    if (slots == NULL)
        return TC_FAIL_NOMEM(err);
    const bool grows = self->slots != NULL && size > self->mask + 1;
    for (size_t i = 0; grows && i <= self->mask; i++)
        if (self->slots[i].key != 0)
            *tc_site_slot(slots, size - 1, self->slots[i].key) = self->slots[i];
    free(self->slots);
    *self = (struct tc_sites){slots, grows ? self->count : 0, size - 1};
    return TC_OK;
}

enum tc_status tc_sites_find(struct tc_sites *sites, struct tc_catalog *catalog,
                             const struct tc_layout *layout, uint64_t site, uint64_t function,
                             struct tc_site **found, struct tc_error *err) {
    TC_TRY(make_room(sites, err));
    struct tc_site added = {tc_site_key(layout->hash, site, function), .host = UINT32_MAX};
    *found = tc_site_slot(sites->slots, sites->mask, added.key);
    if ((*found)->key != 0)
        return TC_OK;
    const struct tc_code_address place = tc_layout_find(layout, site);
    TC_TRY(function == 0 ? tc_catalog_sled(catalog, place, &added.id, err)
                         : tc_catalog_hook(catalog, tc_layout_find(layout, function), place,
                                           &added.id, &added.rule, err));
    **found = added;
    sites->count++;
    return TC_OK;
}

#include "record/follow/sites.h"

enum { FEWEST_SLOTS = 1 << 12, MOST_SLOTS = 1 << 21, SLOTS_PER_SITE = 16 };

void tc_sites_deinit(struct tc_sites *sites) {
    free(sites->list.items);
    free(sites->slots);
}

static void fill_slot(struct tc_sites *self, size_t index) {
    size_t slot = self->list.items[index].key >> 40;
    while (self->slots[slot & self->mask] != 0)
        slot++;
    self->slots[slot & self->mask] = (uint32_t)(index * sizeof *self->list.items);
}

/* A full cache starts over, so the sites of processes that have ended do not pile up. */
static enum tc_status make_room(struct tc_sites *self, struct tc_error *err) {
    TC_TRY(TC_RESERVE(&self->list, 2, err));
    if (self->list.count < self->mask / SLOTS_PER_SITE)
        return TC_OK;
    const size_t size = tc_min(tc_max(2 * (self->mask + 1), FEWEST_SLOTS), MOST_SLOTS);
    uint32_t *slots = calloc(size, sizeof *slots);
    if (slots == NULL)
        return TC_FAIL_NOMEM(err);
    if (self->slots == NULL || size == self->mask + 1) {
        self->list.items[0] = (struct tc_site){0};
        self->list.count = 1;
    }
    free(self->slots);
    self->slots = slots;
    self->mask = size - 1;
    for (size_t i = 1; i < self->list.count; i++)
        fill_slot(self, i);
    return TC_OK;
}

enum tc_status tc_sites_find(struct tc_sites *sites, struct tc_catalog *catalog,
                             const struct tc_layout *layout, uint64_t site, uint64_t function,
                             struct tc_site **found, struct tc_error *err) {
    TC_TRY(make_room(sites, err));
    struct tc_site added = {tc_site_key(layout->hash, site, function), .host = UINT32_MAX};
    *found = tc_sites_cached(sites, added.key);
    if (*found != NULL)
        return TC_OK;
    const struct tc_code_address place = tc_layout_find(layout, site);
    TC_TRY(function == 0 ? tc_catalog_sled(catalog, place, &added.id, err)
                         : tc_catalog_hook(catalog, tc_layout_find(layout, function), place,
                                           &added.id, &added.rule, err));
    *found = &sites->list.items[sites->list.count];
    **found = added;
    fill_slot(sites, sites->list.count++);
    return TC_OK;
}

#include "trie/histogram.h"

#include <stdlib.h>

enum { FIRST_BIN_COUNT = 2 };

void tc_histogram_deinit(struct tc_histogram *histogram) {
    free(histogram->bins);
    *histogram = (struct tc_histogram){0};
}

/* The bin of `ns`, or the empty slot where it belongs. */
TC_INLINE struct tc_bin *find_bin(const struct tc_histogram *self, uint64_t ns) {
    for (size_t i = (size_t)(ns * UINT64_C(0x9e3779b97f4a7c15) >> 32);; i++) {
        struct tc_bin *bin = &self->bins[i & self->mask];
        if (TC_LIKELY(bin->ns == ns) || bin->count == 0)
            return bin;
    }
}

static size_t bin_count(const struct tc_histogram *self) {
    return self->bins != NULL ? (size_t)self->mask + 1 : 0;
}

/* Keeps the table at most three quarters full. */
static enum tc_status make_room(struct tc_histogram *self, size_t used, struct tc_error *err) {
    const struct tc_histogram old = *self;
    size_t count = tc_max(bin_count(&old), FIRST_BIN_COUNT);
    while (4 * used > 3 * count)
        count *= 2;
    if (count == bin_count(&old))
        return TC_OK;
    struct tc_bin *bins = count <= UINT32_MAX ? calloc(count, sizeof *bins) : NULL;
    if (bins == NULL)
        return TC_FAIL_NOMEM(err);
    *self = (struct tc_histogram){bins, (uint32_t)(count - 1), old.used};
    for (size_t i = 0; i < bin_count(&old); i++)
        if (old.bins[i].count != 0)
            *find_bin(self, old.bins[i].ns) = old.bins[i];
    free(old.bins);
    return TC_OK;
}

static enum tc_status add_bin(struct tc_histogram *self, uint64_t ns, uint64_t count,
                              struct tc_error *err) {
    TC_TRY(make_room(self, (size_t)self->used + 1, err));
    *find_bin(self, ns) = (struct tc_bin){ns, count};
    self->used++;
    return TC_OK;
}

TC_INLINE enum tc_status add(struct tc_histogram *self, uint64_t ns, uint64_t count,
                             struct tc_error *err) {
    struct tc_bin *bin = TC_LIKELY(self->bins != NULL) ? find_bin(self, ns) : NULL;
    if (TC_UNLIKELY(bin == NULL || bin->count == 0))
        return add_bin(self, ns, count, err);
    bin->count += count;
    return TC_OK;
}

enum tc_status tc_histogram_add(struct tc_histogram *histogram, uint64_t ns, uint64_t count,
                                struct tc_error *err) {
    return add(histogram, ns, count, err);
}

enum tc_status tc_histogram_merge(struct tc_histogram *into, const struct tc_histogram *from,
                                  struct tc_error *err) {
    if (from->used >
        into->used) /* at once, or the bins would come in an order that piles them up */
        TC_TRY(make_room(into, from->used, err));
    for (size_t i = 0; i < bin_count(from); i++)
        if (from->bins[i].count != 0)
            TC_TRY(add(into, from->bins[i].ns, from->bins[i].count, err));
    return TC_OK;
}

static int compare_bins(const void *a, const void *b) {
    return tc_compare(((const struct tc_bin *)a)->ns, ((const struct tc_bin *)b)->ns);
}

static uint64_t duration_at(const struct tc_bin *sorted, uint64_t calls, uint64_t percent) {
    for (uint64_t index = (uint64_t)((tc_uint128)calls * percent / 100); index >= sorted->count;
         sorted++)
        index -= sorted->count;
    return sorted->ns;
}

size_t tc_histogram_sort(struct tc_histogram *histogram) {
    size_t used = 0;
    for (size_t i = 0; i < bin_count(histogram); i++)
        if (histogram->bins[i].count != 0)
            histogram->bins[used++] = histogram->bins[i];
    if (used > 1)
        qsort(histogram->bins, used, sizeof *histogram->bins, compare_bins);
    return used;
}

struct tc_percentiles tc_histogram_take_percentiles(struct tc_histogram *histogram) {
    const struct tc_bin *bins = histogram->bins;
    const size_t used = tc_histogram_sort(histogram);
    uint64_t calls = 0;
    for (size_t i = 0; i < used; i++)
        calls += bins[i].count;
    struct tc_percentiles result = {0};
    if (used > 0) {

        result = (struct tc_percentiles){true,
                                         bins[0].ns,
                                         duration_at(bins, calls, 50),
                                         duration_at(bins, calls, 90),
                                         duration_at(bins, calls, 99),
                                         bins[used - 1].ns};
    }
    tc_histogram_deinit(histogram);
    return result;
}

static enum tc_status add_calls(const struct tc_step *ends, size_t count, struct tc_error *err) {
    for (size_t i = 0; i < count; i++)
        if (TC_LIKELY(!ends[i].partial))
            TC_TRY(add(tc_node_payload(ends[i].node), ends[i].duration_ns, 1, err));
    return TC_OK;
}

static enum tc_status merge_payloads(void *into, const void *from, struct tc_error *err) {
    return tc_histogram_merge(into, from, err);
}

static void deinit_payload(void *payload) {
    tc_histogram_deinit(payload);
}

const struct tc_payload_ops tc_histogram_payload = {sizeof(struct tc_histogram), add_calls,
                                                    merge_payloads, deinit_payload};

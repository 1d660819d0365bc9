#include "trie/histogram.h"

#include <string.h>

enum { FIRST_BIN_COUNT = 4, BUCKET_BITS = 6 };

void tc_histogram_deinit(struct tc_histogram *histogram) {
    free(histogram->bins);
    *histogram = (struct tc_histogram){0};
}

/* The bin of `ns`, or the empty slot where it belongs. */
TC_INLINE struct tc_bin *find_bin(const struct tc_histogram *self, uint64_t ns) {
    for (size_t i = (size_t)(tc_scatter(ns) >> 32);; i++) {
        struct tc_bin *bin = &self->bins[i & self->mask];
        if (TC_LIKELY(bin->ns == ns) || bin->count == 0)
            return bin;
    }
}

static size_t bin_count(const struct tc_histogram *self) {
    return self->bins != NULL ? (size_t)self->mask + 1 : 0;
}

/* Keeps the table at most half full. */
static enum tc_status make_room(struct tc_histogram *self, size_t used, struct tc_error *err) {
    const struct tc_histogram old = *self;
    size_t count = tc_max(bin_count(&old), FIRST_BIN_COUNT);
    while (2 * used > count)
        count *= 2;
    if (count == bin_count(&old))
        return TC_OK;
    struct tc_bin *bins = count <= UINT32_MAX ? tc_allocate_table(count, sizeof *bins) : NULL;
    if (bins == NULL)
        return TC_FAIL_NOMEM(err);
    self->bins = bins;
    self->mask = (uint32_t)(count - 1);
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

/* Copies the used bins. An empty one is copied too and then overwritten, which avoids a branch that
 * would often be mispredicted. */
static size_t copy_used(const struct tc_histogram *histogram, struct tc_bin *to) {
    size_t used = 0;
    for (const struct tc_bin *bin = histogram->bins; used < histogram->used; bin++) {
        to[used] = *bin;
        used += bin->count != 0;
    }
    return used;
}

enum tc_status tc_bins_append(struct tc_bins *bins, const struct tc_histogram *histogram,
                              struct tc_error *err) {
    TC_TRY(TC_RESERVE(&bins->list, histogram->used, err));
    bins->lacks_calls |= histogram->lacks_calls;
    bins->list.count += copy_used(histogram, bins->list.items + bins->list.count);
    return TC_OK;
}

static int compare_bins(const void *a, const void *b) {
    return tc_compare(((const struct tc_bin *)a)->ns, ((const struct tc_bin *)b)->ns);
}

size_t tc_histogram_sort(struct tc_histogram *histogram) {
    const size_t used = copy_used(histogram, histogram->bins);
    if (used > 1)
        qsort(histogram->bins, used, sizeof *histogram->bins, compare_bins);
    return used;
}

/* Finds a percentile without sorting: counts the calls in each 64th of the range of durations, then
 * repeats within the 64th that holds the wanted rank. */
static uint64_t duration_at(const struct tc_bins *bins, const struct tc_percentiles *range,
                            uint64_t calls, uint64_t percent) {
    uint64_t index = (uint64_t)((tc_uint128)calls * percent / 100);
    uint64_t low = range->min_ns;
    for (uint64_t width = range->max_ns - low; width > 0;) {
        const int shift = width >> BUCKET_BITS == 0 ? 0 : 64 - BUCKET_BITS - __builtin_clzll(width);
        uint64_t counts[1 << BUCKET_BITS] = {0};
        for (const struct tc_bin *bin = bins->list.items; bin < bins->list.items + bins->list.count;
             bin++)
            counts[((bin->ns - low) >> shift) % TC_COUNT(counts)] +=
                bin->count & -(uint64_t)(bin->ns - low <= width);
        uint64_t bucket = 0;
        while (index >= counts[bucket])
            index -= counts[bucket++];
        low += bucket << shift;
        width = (UINT64_C(1) << shift) - 1;
    }
    return low;
}

struct tc_percentiles tc_bins_percentiles(const struct tc_bins *bins) {
    if (bins->list.count == 0 || bins->lacks_calls)
        return (struct tc_percentiles){0};
    struct tc_percentiles result = {.known = true, .min_ns = UINT64_MAX};
    uint64_t calls = 0;
    for (const struct tc_bin *bin = bins->list.items; bin < bins->list.items + bins->list.count;
         bin++) {
        calls += bin->count;
        result.min_ns = tc_min(result.min_ns, bin->ns);
        result.max_ns = tc_max(result.max_ns, bin->ns);
    }
    result.median_ns = duration_at(bins, &result, calls, 50);
    result.p90_ns = duration_at(bins, &result, calls, 90);
    result.p99_ns = duration_at(bins, &result, calls, 99);
    return result;
}

static enum tc_status add_calls(const struct tc_step *ends, size_t count, struct tc_error *err) {
    for (size_t i = 0; i < count; i++)
        if (TC_LIKELY(!ends[i].partial))
            TC_TRY(add(tc_node_payload(ends[i].node), ends[i].duration_ns, 1, err));
    return TC_OK;
}

/* A node without calls is of an input that does not count them. */
static enum tc_status add_sums(void *context, struct tc_node *node, struct tc_error *err) {
    (void)context, (void)err;
    struct tc_histogram *self = tc_node_payload(node);
    self->lacks_calls = node->calls == 0 || node->calls > node->partial_calls;
    return TC_OK;
}

static enum tc_status merge_payloads(void *into, const void *from, struct tc_error *err) {
    struct tc_histogram *self = into;
    const struct tc_histogram *other = from;
    self->lacks_calls |= other->lacks_calls;
    if (other->used == 0)
        return TC_OK;
    if (self->bins == NULL) {
        struct tc_bin *bins = reallocarray(NULL, bin_count(other), sizeof *bins);
        if (bins == NULL)
            return TC_FAIL_NOMEM(err);
        *self = (struct tc_histogram){memcpy(bins, other->bins, bin_count(other) * sizeof *bins),
                                      other->mask, other->used, self->lacks_calls};
        return TC_OK;
    }
    /* Grow first: bins arrive in hash order, and would cluster in a table that is too small. */
    TC_TRY(make_room(self, other->used, err));
    for (size_t i = 0; i < bin_count(other); i++)
        if (other->bins[i].count != 0)
            TC_TRY(add(self, other->bins[i].ns, other->bins[i].count, err));
    return TC_OK;
}

static void deinit_payload(void *payload) {
    tc_histogram_deinit(payload);
}

const struct tc_payload_ops tc_histogram_payload = {.size = sizeof(struct tc_histogram),
                                                    .add = add_calls,
                                                    .merge = merge_payloads,
                                                    .deinit = deinit_payload,
                                                    .add_sums = add_sums};

/* Exact percentiles in little memory: a count for each distinct duration. Durations repeat, since n
 * different ones take at least n * n / 2 nanoseconds. All zero is empty. */
#ifndef TC_TRIE_HISTOGRAM_H
#define TC_TRIE_HISTOGRAM_H

#include "base/vector.h"

#include <trieconv/trie.h>

struct tc_bin {
    uint64_t ns, count; /* a count of 0 is an empty slot */
};

struct tc_histogram {
    struct tc_bin *bins; /* open-addressed */
    uint32_t mask;
    unsigned used : 31;
    unsigned lacks_calls : 1; /* some came as sums, without their durations */
};

/* As a payload it holds the calls that are not partial. */
extern const struct tc_payload_ops tc_histogram_payload;

void tc_histogram_deinit(struct tc_histogram *histogram);

enum tc_status tc_histogram_add(struct tc_histogram *histogram, uint64_t ns, uint64_t count,
                                struct tc_error *err);

/* Bins in no order, in which a duration may be more than once. All zero is empty. */
struct tc_bins {
    TC_VECTOR(struct tc_bin) list;
    bool lacks_calls;
};

enum tc_status tc_bins_append(struct tc_bins *bins, const struct tc_histogram *histogram,
                              struct tc_error *err);

/* Puts the used bins first, shortest first, and returns their number. Only deinit may follow. */
size_t tc_histogram_sort(struct tc_histogram *histogram);

/* Of n sorted durations, percentile p is the one at index floor(n * p / 100). */
struct tc_percentiles {
    bool known; /* there was a duration, and none is lacking */
    uint64_t min_ns, median_ns, p90_ns, p99_ns, max_ns;
};

struct tc_percentiles tc_bins_percentiles(const struct tc_bins *bins);

#endif

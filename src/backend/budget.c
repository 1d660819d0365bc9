/* Finds the finest granularity at which a timeline fits a size. No backend has to predict its size:
 * the timeline is written for trial into a counter. Size grows nearly in step with the calls kept,
 * so a few trials, each aimed by the last, close in on the answer. */
#include "profile/profile.h"
#include "trie/histogram.h"

#include <inttypes.h>

enum { TRIALS_FOR_THE_FINEST = 8, LEAST_BYTES_PER_CALL = 16, BUFFER_BYTES = 64 << 10 };

/* Keeps the calls of the `durations` longest distinct durations. */
struct trial {
    size_t durations;
    uint64_t bytes; /* UINT64_MAX if it was given up, or not made */
};

struct search {
    struct tc_profile *profile;
    uint64_t finest_ns;  /* the options' own granularity */
    struct tc_bin *bins; /* longest first; each count is of that duration and all longer ones */
    size_t bin_count;
    uint64_t counted_bytes;
};

static enum tc_status note_durations(void *histogram, const struct tc_chunk *chunk,
                                     struct tc_error *err) {
    for (size_t i = 0; i < chunk->step_count; i++)
        if (chunk->steps[i].kind == TC_STEP_BEGIN)
            TC_TRY(tc_histogram_add(histogram, chunk->steps[i].duration_ns, 1, err));
    return TC_OK;
}

static uint64_t calls_kept(const struct search *self, size_t durations) {
    return durations == 0 ? 0 : self->bins[durations - 1].count;
}

static uint64_t granularity_of(const struct search *self, size_t durations) {
    return durations == self->bin_count ? self->finest_ns : self->bins[durations].ns + 1;
}

static enum tc_status count_bytes(void *sink, struct iovec *pieces, size_t count,
                                  struct tc_error *err) {
    struct search *self = sink;
    for (size_t i = 0; i < count; i++)
        self->counted_bytes += pieces[i].iov_len;
    return self->counted_bytes / 4 > self->profile->options.max_bytes
               ? TC_FAIL(err, TC_CLOSED, "far too large")
               : TC_OK;
}

static enum tc_status run_trial(struct search *self, struct trial *trial, struct tc_error *err) {
    static const struct tc_sink_ops counter = {.write = count_bytes};
    struct tc_output *out;
    TC_TRY(tc_output_create(&counter, self, BUFFER_BYTES, &out, err));
    self->counted_bytes = 0;
    self->profile->options.granularity_ns = granularity_of(self, trial->durations);
    const enum tc_status status = tc_profile_write(self->profile, out, err);
    tc_output_destroy(out);
    trial->bytes = status == TC_OK ? self->counted_bytes : UINT64_MAX;
    return status == TC_CLOSED ? TC_OK : status;
}

/* The next trial, strictly between one that fits and one that does not. */
static size_t aim(const struct search *self, struct trial empty, struct trial fits,
                  struct trial over, bool halve) {
    const double kept = (double)calls_kept(self, fits.durations);
    const double too_many = (double)calls_kept(self, tc_min(over.durations, self->bin_count));
    double bytes_per_call = LEAST_BYTES_PER_CALL;
    if (over.bytes != UINT64_MAX)
        bytes_per_call = (double)(over.bytes - fits.bytes) / (too_many - kept);
    else if (fits.bytes > empty.bytes)
        bytes_per_call = (double)(fits.bytes - empty.bytes) / kept;
    double target = kept + (double)(self->profile->options.max_bytes - fits.bytes) / bytes_per_call;
    if (over.bytes == UINT64_MAX && over.durations <= self->bin_count && target >= too_many / 8)
        target = kept + (too_many - kept) / 8;
    size_t durations = fits.durations + 1;
    while (durations + 1 < over.durations && (double)calls_kept(self, durations + 1) <= target)
        durations++;
    return halve ? fits.durations + (over.durations - fits.durations) / 2 : durations;
}

static enum tc_status search_granularity(struct search *self, struct tc_error *err) {
    const uint64_t budget = self->profile->options.max_bytes;
    struct trial empty = {0};
    TC_TRY(run_trial(self, &empty, err));
    if (empty.bytes > budget)
        return TC_FAIL(err, TC_LIMIT,
                       "with no calls at all the timeline is over %" PRIu64
                       " bytes; raise --max-size, or leave out threads, instants (--from, --to) or "
                       "totals (--top)",
                       budget);
    struct trial fits = empty;
    struct trial over = {self->bin_count + 1, UINT64_MAX};
    for (int trials = 0; over.durations - fits.durations > 1; trials++) {
        const bool is_late = trials >= TRIALS_FOR_THE_FINEST;
        if (is_late && fits.bytes >= budget - budget / 20 && over.durations <= self->bin_count)
            break;
        struct trial trial = {.durations = aim(self, empty, fits, over, is_late)};
        TC_TRY(run_trial(self, &trial, err));
        *(trial.bytes <= budget ? &fits : &over) = trial;
    }
    self->profile->options.granularity_ns = granularity_of(self, fits.durations);
    self->profile->calls_kept = calls_kept(self, fits.durations);
    self->profile->calls_left_out = calls_kept(self, self->bin_count) - self->profile->calls_kept;
    return TC_OK;
}

enum tc_status tc_profile_fit_budget(struct tc_profile *profile, struct tc_error *err) {
    if ((profile->backend->traits & TC_WRITES_TIMELINE) == 0)
        return TC_FAIL(err, TC_INVALID, "--max-size is for timelines, and %s is none",
                       profile->backend->name);
    struct tc_histogram durations = {0};
    enum tc_status status = tc_timeline_visit(profile, note_durations, &durations, err);
    struct search search = {profile, profile->options.granularity_ns, durations.bins,
                            tc_histogram_sort(&durations), 0};
    for (size_t i = 0; i < search.bin_count / 2; i++) {
        const struct tc_bin shorter = search.bins[i];
        search.bins[i] = search.bins[search.bin_count - 1 - i];
        search.bins[search.bin_count - 1 - i] = shorter;
    }
    for (size_t i = 1; i < search.bin_count; i++)
        search.bins[i].count += search.bins[i - 1].count;
    if (status == TC_OK)
        status = search_granularity(&search, err);
    tc_histogram_deinit(&durations);
    return status;
}

/* Finds the finest granularity at which a timeline fits a size. No backend has to predict its size:
 * the timeline is written for trial into a counter. Size grows nearly in step with the calls kept,
 * so a few trials, each aimed by the last, close in on the answer.
 *
 * The logs are read only once for all this. That pass counts the calls of each duration, and stores
 * the longest, as many as could possibly fit. The trials and the output read the stored calls.
 */
#include "backend/steps.h"
#include "timeline/stored.h"
#include "trie/histogram.h"

#include <inttypes.h>

enum { TRIALS_FOR_THE_FINEST = 8, LEAST_BYTES_PER_CALL = 16, BUFFER_BYTES = 64 << 10 };

/* Durations in classes, eight to each power of two, which is enough to tell what is worth storing.
 */
enum { CLASS_COUNT = 8 * 64 };

struct storing {
    struct tc_stored_timeline *stored;
    struct tc_histogram durations;
    uint64_t most_calls; /* that could fit */
    uint64_t class_counts[CLASS_COUNT];
    size_t least_class; /* that is still stored */
    uint64_t calls;     /* from that class up */
};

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
    uint64_t stored_calls; /* at most */
};

static size_t class_of(uint64_t ns) {
    const int shift = 60 - __builtin_clzll(ns + 8);
    return 8 * (size_t)shift + ((ns + 8) >> shift) % 8;
}

static uint64_t least_in_class(size_t class) {
    return ((8 + (uint64_t) class % 8) << class / 8) - 8;
}

static enum tc_status count_and_store(void *context, const struct tc_chunk *chunk,
                                      struct tc_error *err) {
    struct storing *self = context;
    for (const struct tc_step *step = chunk->steps; step < chunk->steps + chunk->step_count;
         step++) {
        if (step->kind != TC_STEP_BEGIN)
            continue;
        TC_TRY(tc_histogram_add(&self->durations, step->duration_ns, 1, err));
        self->class_counts[class_of(step->duration_ns)]++;
        self->calls += class_of(step->duration_ns) >= self->least_class;
    }
    while (self->calls - self->class_counts[self->least_class] > self->most_calls)
        self->calls -= self->class_counts[self->least_class++];
    return tc_stored_timeline_add(self->stored, chunk, least_in_class(self->least_class), err);
}

static uint64_t calls_kept(const struct search *self, size_t durations) {
    return durations == 0 ? 0 : self->bins[durations - 1].count;
}

static uint64_t granularity_of(const struct search *self, size_t durations) {
    return durations == self->bin_count ? self->finest_ns : self->bins[durations].ns + 1;
}

static enum tc_status store_all(void *stored, const struct tc_chunk *chunk, struct tc_error *err) {
    return tc_stored_timeline_add(stored, chunk, 0, err);
}

/* Makes later trials quicker, if they need far fewer calls than are stored. */
static enum tc_status store_only(struct search *self, size_t durations, struct tc_error *err) {
    if (calls_kept(self, durations) >= self->stored_calls / 2)
        return TC_OK;
    struct tc_stored_timeline *fewer;
    enum tc_status status = tc_stored_timeline_create(&fewer, err);
    if (status == TC_OK)
        status = tc_timeline_visit_at(self->profile, granularity_of(self, durations), store_all,
                                      fewer, err);
    tc_stored_timeline_destroy(self->profile->stored);
    self->profile->stored = fewer;
    self->stored_calls = calls_kept(self, durations);
    return status;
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
    trial->bytes = UINT64_MAX;
    if (calls_kept(self, trial->durations) >
        self->profile->options.max_bytes / LEAST_BYTES_PER_CALL)
        return TC_OK;
    struct tc_output *out;
    TC_TRY(tc_output_create(&counter, self, BUFFER_BYTES, &out, err));
    self->counted_bytes = 0;
    self->profile->options.granularity_ns = granularity_of(self, trial->durations);
    enum tc_status status = self->profile->backend->write(self->profile, out, err);
    tc_output_flush(out);
    if (status == TC_OK)
        status = tc_output_check(out, err);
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
        TC_TRY(store_only(self, over.durations - 1, err));
    }
    self->profile->options.granularity_ns = granularity_of(self, fits.durations);
    self->profile->calls_kept = calls_kept(self, fits.durations);
    self->profile->calls_left_out = calls_kept(self, self->bin_count) - self->profile->calls_kept;
    return TC_OK;
}

enum tc_status tc_profile_fit_budget(struct tc_profile *profile, struct tc_error *err) {
    struct storing storing = {.most_calls = profile->options.max_bytes / LEAST_BYTES_PER_CALL};
    enum tc_status status = tc_stored_timeline_create(&storing.stored, err);
    if (status == TC_OK)
        status = tc_timeline_visit(profile, count_and_store, &storing, err);
    profile->stored = storing.stored;
    struct search search = {profile, profile->options.granularity_ns, storing.durations.bins,
                            .bin_count = tc_histogram_sort(&storing.durations)};
    for (size_t i = 0; i < search.bin_count / 2; i++) {
        const struct tc_bin shorter = search.bins[i];
        search.bins[i] = search.bins[search.bin_count - 1 - i];
        search.bins[search.bin_count - 1 - i] = shorter;
    }
    for (size_t i = 1; i < search.bin_count; i++)
        search.bins[i].count += search.bins[i - 1].count;
    search.stored_calls = calls_kept(&search, search.bin_count);
    if (status == TC_OK)
        status = search_granularity(&search, err);
    tc_histogram_deinit(&storing.durations);
    return status;
}

#include "record/collector.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>

enum {
    CHECK_INTERVAL_NS = 5000000,
    CHECK_NS_PER_THREAD = 100000,
    NAP_NS = 1000000,
    SWEEP_INTERVAL_NS = 250000000,
    NEW_THREADS_PER_SWEEP = 1024
};

enum tc_status tc_collector_create(struct tc_output *out, const char *recorder,
                                   uint64_t granularity_ns, struct tc_collector **collector,
                                   struct tc_error *err) {
    struct tc_collector *self = *collector = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->calibration = tc_calibration_start();
    self->granularity_ns = granularity_ns;
    self->next_sweep_ns = self->calibration.steady.ns + 10 * NAP_NS;
    self->was_busy = true; /* as a program often is when it starts */
    TC_TRY(tc_packer_create(out, &self->crew.packer, err));
    TC_TRY(tc_catalog_create(self->crew.packer, &self->crew.catalog, err));
    return tc_segments_init(&self->segments, recorder, err);
}

void tc_collector_destroy(struct tc_collector *collector) {
    if (collector == NULL)
        return;
    tc_segments_deinit(&collector->segments);
    tc_roster_deinit(&collector->roster);
    tc_crew_deinit(&collector->crew);
    tc_catalog_destroy(collector->crew.catalog);
    tc_packer_destroy(collector->crew.packer);
    free(collector);
}

/* Opens the path. Returns -1 unless it is still the file that `key` identifies. */
static int open_checked(const char *path, uint64_t key) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return -1;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || (fstat(descriptor, &file) == 0 && tc_file_key(&file) == key))
        return descriptor;
    close(descriptor);
    return -1;
}

/* Reads a file that a recorded process asks about. Its descriptor reaches a file that has no path
 * here; the path is for a process whose descriptors we may not open. */
static enum tc_status answer(struct tc_collector *self, const struct tc_question *question,
                             struct tc_error *err) {
    const uint64_t key = question->key;
    struct tc_file_facts *facts = tc_file_slot(self->segments.shared, key);
    if (facts->key != 0 || self->file_count == TC_MAX_FILES)
        return TC_OK;
    char link[64];
    char path[TC_PATH_BYTES];
    snprintf(link, sizeof link, "/proc/%" PRIu32 "/fd/%" PRIu32, question->pid,
             question->descriptor);
    tc_copy_string(path, sizeof path, question->path);
    int descriptor = open_checked(link, key);
    descriptor = descriptor >= 0 ? descriptor : open_checked(path, key);
    if (descriptor < 0)
        return TC_OK;
    TC_TRY(tc_catalog_add_file(self->crew.catalog, descriptor, path, facts, err));
    facts->key = key;
    self->file_count++;
    return TC_OK;
}

static enum tc_status answer_questions(struct tc_collector *self, struct tc_error *err) {
    struct tc_shared *shared = self->segments.shared;
    if (shared->doorbell == self->doorbell)
        return TC_OK;
    self->doorbell = shared->doorbell;
    for (size_t i = 0; i < TC_QUESTIONS; i++) {
        struct tc_question *question = &shared->questions[i];
        if (question->state != TC_QUESTION_ASKED)
            continue;
        TC_TRY(answer(self, question, err));
        question->state = TC_QUESTION_FREE;
        TC_SYSCALL(SYS_futex, &question->state, FUTEX_WAKE, 1);
    }
    return TC_OK;
}

static enum tc_status pack_facts(struct tc_collector *self, struct tc_error *err) {
    const struct tc_shared *shared = self->segments.shared;
    const struct tc_records_header header = {.timer = tc_calibration_read(&self->calibration),
                                             .xray_version = TC_NEUTRAL_XRAY_VERSION,
                                             .has_all_exits = true,
                                             .has_jump_marks = true,
                                             .granularity_ns = self->granularity_ns != 0
                                                                   ? self->granularity_ns
                                                                   : shared->granularity_ns};
    self->hz = header.timer.hz;
    TC_TRY(tc_packer_clock(self->crew.packer, &header, err));
    if (!tc_omissions_update(&self->omissions, shared))
        return TC_OK;
    return tc_packer_omissions(self->crew.packer, self->omissions.items, self->omissions.count,
                               err);
}

static enum tc_status take_all(struct tc_collector *self, enum tc_round_extent extent,
                               struct tc_error *err) {
    tc_roster_check_lives(&self->roster);
    for (bool is_complete = false; !is_complete;)
        TC_TRY(tc_run_round(&self->crew, &self->roster, extent, &is_complete, err));
    return TC_OK;
}

/* Leaves the log readable, should the recording end here, and frees what ended threads held. */
static enum tc_status sweep(struct tc_collector *self, struct tc_error *err) {
    struct tc_shared *shared = self->segments.shared;
    const uint64_t blocks = tc_packer_block_count(self->crew.packer);
    tc_check_tickets(shared, false);
    if (self->hz == 0)
        TC_TRY(pack_facts(self, err));
    TC_TRY(take_all(self, TC_ROUND_ALL, err));
    shared->sweeps++;
    if (!self->was_busy)
        TC_TRY(tc_catalog_locate(self->crew.catalog, err));
    if (self->was_busy || tc_packer_block_count(self->crew.packer) > blocks)
        TC_TRY(pack_facts(self, err));
    self->was_busy = false;
    self->threads_after_sweep = self->roster.threads.count;
    self->next_sweep_ns = tc_now_ns(CLOCK_MONOTONIC) + SWEEP_INTERVAL_NS;
    return tc_packer_flush(self->crew.packer, err);
}

static bool is_sweep_due(const struct tc_collector *self) {
    const struct tc_shared *shared = self->segments.shared;
    const size_t before = self->threads_after_sweep;
    return tc_now_ns(CLOCK_MONOTONIC) >= self->next_sweep_ns ||
           self->roster.threads.count >= before + tc_max(before, NEW_THREADS_PER_SWEEP) ||
           (shared->threads == TC_MAX_THREADS && shared->omissions[TC_OMITTED_THREAD].count == 0);
}

/* Runs often, since a call that never returns ends when its thread was last seen alive. */
static void check_lives(struct tc_collector *self) {
    const uint64_t now = tc_now_ns(CLOCK_MONOTONIC);
    if (now < self->next_check_ns)
        return;
    tc_roster_check_lives(&self->roster);
    self->next_check_ns =
        now + CHECK_INTERVAL_NS + self->roster.threads.count * CHECK_NS_PER_THREAD;
}

enum tc_status tc_collector_step(struct tc_collector *collector, struct tc_error *err) {
    struct tc_shared *shared = collector->segments.shared;
    TC_TRY(answer_questions(collector, err));
    TC_TRY(
        tc_roster_add_new(&collector->roster, &collector->segments, collector->crew.packer, err));
    check_lives(collector);
    const uint32_t backlog = shared->backlog;
    bool has_worked = false;
    if (is_sweep_due(collector)) {
        TC_TRY(sweep(collector, err));
    } else if (backlog >= TC_BLOCK_PAGES) {
        const uint64_t blocks = tc_packer_block_count(collector->crew.packer);
        TC_TRY(tc_run_round(&collector->crew, &collector->roster,
                            backlog >= TC_MAX_BACKLOG / 2 ? TC_ROUND_PAGES : TC_ROUND_BLOCKS,
                            &(bool){0}, err));
        has_worked = tc_packer_block_count(collector->crew.packer) > blocks;
        collector->was_busy |= has_worked;
    }
    const struct timespec nap = {.tv_nsec = NAP_NS};
    if (!has_worked)
        TC_SYSCALL(SYS_futex, &shared->doorbell, FUTEX_WAIT, collector->doorbell, &nap);
    return TC_OK;
}

enum tc_status tc_collector_finish(struct tc_collector *collector, struct tc_error *err) {
    struct tc_shared *shared = collector->segments.shared;
    const uint64_t recorded = tc_segments_recorded_processes(&collector->segments);
    const uint64_t all =
        tc_check_tickets(shared, false) + tc_segments_processes(&collector->segments);
    tc_omit(shared, TC_OMITTED_SURVIVOR, recorded, "");
    tc_omit(shared, TC_OMITTED_FUTURE, all - tc_min(recorded, all), "");
    shared->stopped = true;
    TC_TRY(
        tc_roster_add_new(&collector->roster, &collector->segments, collector->crew.packer, err));
    TC_TRY(take_all(collector, TC_ROUND_LAST, err));
    tc_segments_check_set_aside(&collector->segments);
    TC_TRY(tc_catalog_locate(collector->crew.catalog, err));
    TC_TRY(pack_facts(collector, err));
    return tc_packer_finish(collector->crew.packer, err);
}

uint64_t tc_collector_waits(const struct tc_collector *collector, uint64_t *ns) {
    uint64_t count = 0;
    uint64_t ticks = 0;
    for (size_t i = 0; i < TC_COUNT(collector->crew.workers); i++) {
        count += collector->crew.workers[i].bench.waits;
        ticks += collector->crew.workers[i].bench.waited_ticks;
    }
    *ns = (uint64_t)((tc_uint128)ticks * 1000000000 / tc_max(collector->hz, 1));
    return count;
}

#include "record/collector.h"

#include <sys/shm.h>

enum { SAVE_INTERVAL_NS = 250000000 };

static enum tc_status create_segment(struct tc_collector *self, struct tc_error *err) {
    self->segment = shmget(IPC_PRIVATE, sizeof *self->shared, IPC_CREAT | SHM_NORESERVE | 0600);
    if (self->segment < 0)
        return TC_FAIL_ERRNO(err, "cannot create the recorder's shared memory");
    struct tc_shared *shared = shmat(self->segment, NULL, 0);
    const enum tc_status status =
        (intptr_t)shared != -1 ? TC_OK : TC_FAIL_ERRNO(err, "cannot map the recorder's memory");
    /* It can still be attached, and goes with its last user. */
    shmctl(self->segment, IPC_RMID, NULL);
    TC_TRY(status);
    shared->magic = TC_SHARED_MAGIC;
    tc_life_begin(&shared->life);
    self->shared = shared;
    return TC_OK;
}

enum tc_status tc_collector_init(struct tc_collector *collector, struct tc_output *out,
                                 uint64_t granularity_ns, struct tc_error *err) {
    *collector = (struct tc_collector){
        .calibration = tc_calibration_start(), .granularity_ns = granularity_ns, .unsaved = true};
    TC_TRY(tc_packer_create(out, &collector->catalog.packer, err));
    return create_segment(collector, err);
}

void tc_collector_deinit(struct tc_collector *collector) {
    if (collector->shared != NULL) {
        collector->shared->stopped = true;
        pthread_mutex_unlock(&collector->shared->life);
        shmdt(collector->shared);
    }
    for (size_t i = 0; i < collector->threads.count; i++)
        tc_follower_destroy(collector->threads.items[i].follower);
    free(collector->threads.items);
    tc_catalog_deinit(&collector->catalog);
    tc_packer_destroy(collector->catalog.packer);
}

static enum tc_status name_thread(struct tc_collector *self, const struct tc_ring *ring,
                                  bool running, struct tc_error *err) {
    char name[TC_TASK_NAME_BYTES] = "";
    char process_name[TC_TASK_NAME_BYTES] = "";
    memcpy(name, ring->name, sizeof name - 1);
    memcpy(process_name, ring->process_name, sizeof process_name - 1);
    if (running)
        tc_read_task_name(ring->pid, ring->tid, name);
    return tc_packer_thread(self->catalog.packer, (struct tc_thread_id){ring->pid, ring->tid}, name,
                            process_name, err);
}

static int compare_serials(const void *a, const void *b) {
    return tc_compare(((const struct tc_followed *)a)->ring->serial,
                      ((const struct tc_followed *)b)->ring->serial);
}

/* In order of serial, so that after an exec, or when a tid is used again, the old ring is emptied
 * before the new one is read. */
static enum tc_status adopt_threads(struct tc_collector *self, struct tc_error *err) {
    struct tc_shared *shared = self->shared;
    const uint64_t serials = shared->serials;
    if (serials == self->adopted)
        return TC_OK;
    for (size_t i = 0; i < TC_RINGS; i++) {
        struct tc_ring *ring = &shared->rings[i];
        if (ring->state != TC_RING_READY || ring->serial >= serials)
            continue;
        TC_TRY(TC_RESERVE(&self->threads, 1, err));
        struct tc_follower *follower = tc_follower_create(ring, shared->notes[i], &self->catalog);
        if (follower == NULL)
            return TC_FAIL_NOMEM(err);
        self->threads.items[self->threads.count++] = (struct tc_followed){ring, follower};
        ring->state = TC_RING_ADOPTED;
        self->adopted++;
    }
    TC_SORT(&self->threads, compare_serials);
    return TC_OK;
}

static enum tc_status visit(struct tc_collector *self, struct tc_followed *thread, bool last,
                            uint64_t *taken, struct tc_error *err) {
    struct tc_ring *ring = thread->ring;
    const bool ended = tc_life_has_ended(&ring->life);
    TC_TRY(tc_follower_drain(thread->follower, last || ended, taken, err));
    if (last || ended)
        TC_TRY(name_thread(self, ring, !ended, err));
    if (!ended)
        return TC_OK;
    const struct tc_thread_id id = {ring->pid, ring->tid};
    tc_follower_destroy(thread->follower);
    thread->follower = NULL;
    ring->tail = ring->head;
    ring->state = TC_RING_FREE;
    return tc_packer_pause(self->catalog.packer, id, true, err);
}

static enum tc_status visit_all(struct tc_collector *self, bool last, uint64_t *taken,
                                struct tc_error *err) {
    TC_TRY(adopt_threads(self, err));
    for (size_t i = 0; i < self->threads.count; i++)
        TC_TRY(visit(self, &self->threads.items[i], last, taken, err));
    size_t kept = 0;
    for (size_t i = 0; i < self->threads.count; i++)
        if (self->threads.items[i].follower != NULL)
            self->threads.items[kept++] = self->threads.items[i];
    self->threads.count = kept;
    return TC_OK;
}

static enum tc_status pack_clock(struct tc_collector *self, struct tc_error *err) {
    struct tc_packed_clock clock = tc_calibration_read(&self->calibration);
    clock.granularity_ns =
        self->granularity_ns != 0 ? self->granularity_ns : self->shared->granularity_ns;
    return tc_packer_clock(self->catalog.packer, &clock, NULL, err);
}

/* Makes the file good as it is, should it end here. */
static enum tc_status save(struct tc_collector *self, struct tc_error *err) {
    self->unsaved = false;
    self->next_save_ns = tc_now_ns(CLOCK_MONOTONIC) + SAVE_INTERVAL_NS;
    TC_TRY(pack_clock(self, err));
    for (size_t i = 0; i < self->threads.count; i++) {
        struct tc_ring *ring = self->threads.items[i].ring;
        tc_read_task_name(ring->pid, ring->tid, ring->name); /* a crash would not tell */
        TC_TRY(name_thread(self, ring, false, err));
    }
    return tc_packer_flush(self->catalog.packer, err);
}

enum tc_status tc_collector_step(struct tc_collector *collector, uint64_t *taken,
                                 struct tc_error *err) {
    if (collector->unsaved && tc_now_ns(CLOCK_MONOTONIC) >= collector->next_save_ns)
        TC_TRY(save(collector, err));
    *taken = 0;
    TC_TRY(visit_all(collector, false, taken, err));
    collector->unsaved |= *taken > 0;
    return TC_OK;
}

enum tc_status tc_collector_finish(struct tc_collector *collector, struct tc_error *err) {
    uint64_t taken = 0;
    TC_TRY(visit_all(collector, true, &taken, err));
    TC_TRY(pack_clock(collector, err));
    return tc_packer_finish(collector->catalog.packer, err);
}

#include "record/follow/segments.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>

/* The segment stays attachable until its last user detaches. Our forks do not inherit it. */
static enum tc_status create(size_t size, int *id, void **address, struct tc_error *err) {
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id < 0)
        return TC_FAIL_ERRNO(err, "cannot create the recorder's shared memory");
    *address = shmat(*id, NULL, 0);
    const enum tc_status status =
        (intptr_t)*address != -1 ? TC_OK : TC_FAIL_ERRNO(err, "cannot map the recorder's memory");
    shmctl(*id, IPC_RMID, NULL);
    TC_TRY(status);
    madvise(*address, size, MADV_DONTFORK);
    madvise(*address, size, MADV_DONTDUMP);
    return TC_OK;
}

static void hold_life(pthread_mutex_t *life) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(life, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(life);
}

enum tc_status tc_segments_init(struct tc_segments *segments, const char *recorder,
                                struct tc_error *err) {
    void *address;
    TC_TRY(create(sizeof *segments->shared, &segments->id, &address, err));
    struct tc_shared *shared = segments->shared = address;
    shared->magic = TC_SHARED_MAGIC;
    shared->pid_namespace = tc_pid_namespace();
    tc_copy_string(shared->recorder, sizeof shared->recorder, recorder);
    hold_life(&shared->life.mutex);
    TC_TRY(create(TC_PAGES * sizeof *segments->pages, &shared->page_segment, &address, err));
    segments->pages = address;
    return TC_OK;
}

void tc_segments_deinit(struct tc_segments *segments) {
    if (segments->pages != NULL)
        shmdt(segments->pages);
    if (segments->shared == NULL)
        return;
    segments->shared->stopped = true;
    pthread_mutex_unlock(&segments->shared->life.mutex);
    shmdt(segments->shared);
}

static uint64_t count_others(int segment) {
    struct shmid_ds about;
    return shmctl(segment, IPC_STAT, &about) == 0 ? about.shm_nattch - 1 : 0;
}

uint64_t tc_segments_processes(const struct tc_segments *segments) {
    return count_others(segments->id);
}

uint64_t tc_segments_recorded_processes(const struct tc_segments *segments) {
    return count_others(segments->shared->page_segment);
}

bool tc_is_running(uint32_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/exe", pid);
    return readlink(path, &(char){0}, 1) >= 0 || errno != ENOENT;
}

/* The page freed last is taken first, while it is still in a cache. */
void tc_segments_free_page(struct tc_segments *segments, struct tc_page *page) {
    const uint64_t number = (uint64_t)(page - segments->pages);
    uint64_t head = segments->shared->free_pages;
    page->next = 0;
    do
        page->link = (uint32_t)head;
    while (!atomic_compare_exchange_weak(&segments->shared->free_pages, &head,
                                         ((head >> 32) + 1) << 32 | number));
}

static void clear_late_notes(struct tc_segments *self, struct tc_page *page) {
    for (size_t i = 0; i < TC_COUNT(page->notes); i++) {
        const uint64_t word = atomic_exchange(&page->notes[i].word, 0);
        if (word != 0 && tc_word_kind(word) != TC_NOTE_MORE)
            tc_omit(self->shared, TC_OMITTED_EVENT, 1, "");
    }
}

void tc_segments_set_aside(struct tc_segments *segments, struct tc_page *page) {
    _Atomic uint32_t *place =
        &segments->set_aside[segments->set_aside_count++ % TC_SET_ASIDE_PAGES];
    struct tc_page *oldest =
        tc_segments_page(segments, atomic_exchange(place, (uint32_t)(page - segments->pages)));
    if (oldest == NULL)
        return;
    clear_late_notes(segments, oldest);
    tc_segments_free_page(segments, oldest);
}

void tc_segments_check_set_aside(struct tc_segments *segments) {
    for (size_t i = 0; i < TC_SET_ASIDE_PAGES; i++)
        if (segments->set_aside[i] != 0)
            clear_late_notes(segments, &segments->pages[segments->set_aside[i]]);
}

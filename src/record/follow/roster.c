#include "record/follow/roster.h"

#include <search.h>
#include <signal.h>

static int compare_ids(const void *first, const void *second) {
    return tc_thread_id_compare(
        ((const struct tc_recorded_thread *)first)->follower.own.lane.thread,
        ((const struct tc_recorded_thread *)second)->follower.own.lane.thread);
}

static int compare_identities(const void *a, const void *b) {
    return tc_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void destroy_thread(struct tc_roster *self, struct tc_recorded_thread *thread) {
    struct tc_recorded_process *process = thread->process;
    struct tc_recorded_thread **latest = tfind(thread, &self->latest_by_id, compare_ids);
    if (latest != NULL && *latest == thread)
        tdelete(thread, &self->latest_by_id, compare_ids);
    if (process != NULL && --process->thread_count == 0) {
        tdelete(process, &self->processes, compare_identities);
        tc_fibres_deinit(&process->fibres);
        free(process);
    }
    tc_follower_deinit(&thread->follower);
    free(thread);
}

void tc_roster_deinit(struct tc_roster *roster) {
    for (size_t i = 0; i < roster->threads.count; i++)
        destroy_thread(roster, roster->threads.items[i]);
    free(roster->threads.items);
}

static enum tc_status join_process(struct tc_roster *self, struct tc_recorded_thread *thread,
                                   struct tc_error *err) {
    const struct tc_thread_header *header = &thread->follower.thread;
    struct tc_recorded_process **known =
        tfind(&header->process, &self->processes, compare_identities);
    struct tc_recorded_process *process = known != NULL ? *known : calloc(1, sizeof *process);
    if (process == NULL)
        return TC_FAIL_NOMEM(err);
    process->identity = header->process;
    process->fibres.pid = header->pid;
    process->thread_count++;
    thread->process = process;
    return tsearch(process, &self->processes, compare_identities) != NULL ? TC_OK
                                                                          : TC_FAIL_NOMEM(err);
}

static enum tc_status add_thread(struct tc_roster *self, struct tc_segments *segments,
                                 struct tc_page *first, struct tc_packer *packer,
                                 struct tc_error *err) {
    TC_TRY(TC_RESERVE(&self->threads, 1, err));
    struct tc_recorded_thread *thread = calloc(1, sizeof *thread);
    if (thread == NULL)
        return TC_FAIL_NOMEM(err);
    self->threads.items[self->threads.count++] = thread;
    thread->is_new = true;
    TC_TRY(tc_follower_init(&thread->follower, segments, first, err));
    TC_TRY(join_process(self, thread, err));
    struct tc_recorded_thread **latest = tsearch(thread, &self->latest_by_id, compare_ids);
    if (latest == NULL)
        return TC_FAIL_NOMEM(err);
    if (*latest != thread) {
        (*latest)->successor = thread;
        (*latest)->has_ended = thread->has_predecessor = true;
        *latest = thread;
    }
    const struct tc_thread_header *header = &thread->follower.thread;
    return tc_packer_thread(packer, thread->follower.own.lane.thread, header->name,
                            header->process_name, err);
}

enum tc_status tc_roster_add_new(struct tc_roster *roster, struct tc_segments *segments,
                                 struct tc_packer *packer, struct tc_error *err) {
    uint32_t number = atomic_exchange(&segments->shared->new_threads, 0);
    uint32_t oldest = 0;
    size_t count = 0;
    for (struct tc_page *page;
         count < TC_PAGES && (page = tc_segments_page(segments, number)) != NULL; count++) {
        const uint32_t older = atomic_exchange(&page->link, oldest);
        oldest = number;
        number = older;
    }
    for (struct tc_page *page; count-- > 0 && (page = tc_segments_page(segments, oldest)) != NULL;
         oldest = page->link)
        TC_TRY(add_thread(roster, segments, page, packer, err));
    return TC_OK;
}

/* A thread in another pid namespace cannot be checked, so it counts as alive until the end. */
void tc_roster_check_lives(struct tc_roster *roster) {
    for (size_t i = 0; i < roster->threads.count; i++) {
        struct tc_recorded_thread *thread = roster->threads.items[i];
        const struct tc_thread_header *header = &thread->follower.thread;
        if (thread->has_ended || header->pid >= TC_FIRST_INVENTED_ID)
            continue;
        const uint64_t ticks = tc_ticks();
        thread->has_ended =
            tgkill((pid_t)header->pid, (pid_t)header->tid, 0) != 0 && errno == ESRCH;
        if (!thread->has_ended && (header->tid != header->pid || tc_is_running(header->pid)))
            thread->seen_ticks = ticks;
    }
}

bool tc_thread_is_done(struct tc_recorded_thread *thread) {
    struct tc_stream *stream = &thread->follower.stream;
    return thread->has_ended && !thread->has_predecessor && stream->is_last_reading &&
           tc_stream_peek(stream) == NULL;
}

/* Another thread or program may have had its tid since. */
static uint64_t last_seen(const struct tc_recorded_thread *thread) {
    const uint64_t ending_ticks = thread->process->ending_ticks;
    if (ending_ticks != 0)
        return tc_min(thread->seen_ticks, ending_ticks);
    return thread->successor == NULL ? thread->seen_ticks : 0;
}

enum tc_status tc_roster_drop(struct tc_roster *roster, bool all, struct tc_lane_writer writer,
                              struct tc_error *err) {
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < roster->threads.count; i++) {
        const struct tc_recorded_thread *thread = roster->threads.items[i];
        if ((all || thread->has_ended) && thread->follower.ending_ticks != 0)
            thread->process->ending_ticks = thread->follower.ending_ticks;
    }
    size_t kept = 0;
    for (size_t i = 0; i < roster->threads.count; i++) {
        struct tc_recorded_thread *thread = roster->threads.items[i];
        if (status != TC_OK || !(all || tc_thread_is_done(thread))) {
            roster->threads.items[kept++] = thread;
            continue;
        }
        status = tc_follower_end(&thread->follower, last_seen(thread), writer, err);
        if (status == TC_OK && thread->process->thread_count == 1)
            status = tc_fibres_write(&thread->process->fibres, writer, true, err);
        if (thread->successor != NULL)
            thread->successor->has_predecessor = false;
        if (thread->has_ended)
            tc_stream_close(&thread->follower.stream);
        destroy_thread(roster, thread);
    }
    roster->threads.count = kept;
    return status;
}

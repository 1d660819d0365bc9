#include "trace/records.h"

#include "event/cursor.h"

enum {
    RECORDS_AT_ONCE = 1024,
    ALL_LANES_EVENTS = 1 << 18, /* shared out among the threads, which may all run at once */
    LEAST_LANE_EVENTS = 2 + TC_MAX_ARGUMENTS,
    MOST_BYTES_PER_EVENT = 32,
};

/* A thread that has begun and not ended. It reads one segment at a time, for the sake of ties. */
struct lane {
    struct tc_record_source source;
    struct tc_cursor cursor;
    struct tc_batch batch;
    size_t next_event, next_segment;
};

/* A thread's next record. */
struct head {
    uint64_t ticks, offset;
    const struct tc_track *thread;
    struct lane *lane; /* NULL until its first turn */
};

struct merge {
    bool file_order;
    tc_records_fn *take;
    void *context;
    size_t lane_events;
    struct tc_progress progress;
    TC_VECTOR(struct head) heap;
    size_t count;
    struct tc_record records[RECORDS_AT_ONCE];
};

static bool precedes(const struct head *a, const struct head *b) {
    if (a->ticks != b->ticks)
        return a->ticks < b->ticks;
    return a->offset != b->offset ? a->offset < b->offset : a->thread < b->thread;
}

/* The earlier child of heap[at], or NULL. */
static struct head *next_after(const struct merge *self, size_t at) {
    const size_t left = 2 * at + 1;
    if (left >= self->heap.count)
        return NULL;
    struct head *child = &self->heap.items[left];
    return child + (left + 1 < self->heap.count && precedes(child + 1, child));
}

static void sift_down(struct merge *self, size_t at) {
    struct head *place = &self->heap.items[at];
    const struct head moved = *place;
    for (struct head *child;
         (child = next_after(self, (size_t)(place - self->heap.items))) != NULL &&
         precedes(child, &moved);
         place = child)
        *place = *child;
    *place = moved;
}

static enum tc_status flush(struct merge *self, struct tc_error *err) {
    const size_t count = self->count;
    self->count = 0;
    return self->take(self->context, self->records, count, err);
}

static void destroy_lane(struct lane *lane) {
    if (lane == NULL)
        return;
    tc_cursor_deinit(&lane->cursor);
    tc_batch_deinit(&lane->batch);
    free(lane);
}

static enum tc_status create_lane(const struct merge *self, struct head *head,
                                  struct tc_error *err) {
    const struct tc_thread *about = &head->thread->about;
    head->lane = calloc(1, sizeof *head->lane);
    if (head->lane == NULL)
        return TC_FAIL_NOMEM(err);
    head->lane->source =
        (struct tc_record_source){head->thread, tc_record_thread_id(about).pid, NULL};
    head->lane->cursor.window.read_ahead = self->lane_events * MOST_BYTES_PER_EVENT;
    head->lane->batch.last = true;
    return TC_OK;
}

/* Leaves the batch empty at the thread's end. */
static enum tc_status refill(struct merge *self, struct head *head, struct tc_error *err) {
    struct lane *lane = head->lane;
    const struct tc_log_thread *events = head->thread->events;
    const size_t limit = tc_min(self->lane_events, tc_thread_work(events) / 8 + 1);
    TC_TRY(flush(self, err));
    lane->next_event = lane->batch.count = 0;
    while (lane->batch.count == 0 &&
           !(lane->batch.last && lane->next_segment == events->segments.count)) {
        if (lane->batch.last) {
            head->offset = events->segments.items[lane->next_segment].offset;
            tc_cursor_start(&lane->cursor, head->thread->log, events, lane->next_segment,
                            lane->next_segment + 1);
            lane->next_segment++;
        }
        if (tc_cursor_next(&lane->cursor, &lane->batch, limit, err) != TC_OK)
            return tc_error_prefix(err, "%s", head->thread->log->name);
        tc_progress_advance(&self->progress, lane->batch.bytes);
    }
    lane->source.instants = lane->batch.instants.items;
    return TC_OK;
}

/* Takes the first head's records until another's comes sooner. */
static enum tc_status take_run(struct merge *self, struct tc_error *err) {
    struct head *head = self->heap.items;
    const struct head *rival = next_after(self, 0);
    struct lane *lane = head->lane;
    const struct tc_event *event = lane->batch.events + lane->next_event;
    const struct tc_event *end = lane->batch.events + lane->batch.count;
    for (; event < end; event++) {
        if (event->kind == TC_EVENT_ARGUMENT) {
            self->records[self->count - 1].argument_count++;
            continue;
        }
        if (event->kind == TC_EVENT_LAST_SEEN) /* XRay has no such record */
            continue;
        head->ticks = self->file_order ? 0 : event->ticks;
        if (rival != NULL && precedes(rival, head))
            break;
        if (self->count == RECORDS_AT_ONCE)
            TC_TRY(flush(self, err));
        self->records[self->count++] = (struct tc_record){event, 0, &lane->source};
    }
    lane->next_event = (size_t)(event - lane->batch.events);
    return TC_OK;
}

static enum tc_status run(struct merge *self, const struct tc_trace *trace, struct tc_error *err) {
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const struct tc_track *thread = &trace->tracks.items[i];
        const struct head head = {self->file_order ? 0 : thread->events->first_ticks,
                                  thread->events->segments.items[0].offset, thread, NULL};
        TC_TRY(TC_PUSH(&self->heap, head, err));
    }
    for (size_t i = self->heap.count; i-- > 0;)
        sift_down(self, i);
    while (self->heap.count > 0) {
        struct head *head = self->heap.items;
        if (head->lane == NULL)
            TC_TRY(create_lane(self, head, err));
        if (head->lane->next_event == head->lane->batch.count)
            TC_TRY(refill(self, head, err));
        if (head->lane->batch.count == 0) {
            destroy_lane(head->lane);
            *head = self->heap.items[--self->heap.count];
        } else {
            TC_TRY(take_run(self, err));
        }
        sift_down(self, 0);
    }
    return TC_OK;
}

enum tc_status tc_trace_each_record(const struct tc_trace *trace, bool file_order,
                                    tc_records_fn *take, void *context, struct tc_error *err) {
    const size_t share = ALL_LANES_EVENTS / tc_max(trace->tracks.count, 1);
    struct merge merge = {
        .file_order = file_order,
        .take = take,
        .context = context,
        .lane_events = tc_min(tc_max(share, LEAST_LANE_EVENTS), TC_BATCH_EVENTS),
        .progress = {.work = &trace->work, .stage = "writing", .total = trace->bytes}};
    const enum tc_status status = run(&merge, trace, err);
    tc_progress_end(&merge.progress);
    for (size_t i = 0; i < merge.heap.count; i++)
        destroy_lane(merge.heap.items[i].lane);
    free(merge.heap.items);
    return status;
}

static uint64_t hz_in_force(const struct tc_log *log) {
    return log->clock.source == TC_CLOCK_UNKNOWN ? 0 : log->clock.hz;
}

enum tc_status tc_trace_records_header(const struct tc_trace *trace,
                                       struct tc_records_header *header, struct tc_error *err) {
    if (trace->logs.count == 0)
        return TC_FAIL(err, TC_INVALID, "no log to convert");
    const struct tc_log *first =
        trace->tracks.count > 0 ? trace->tracks.items[0].log : trace->logs.items;
    bool has_all_exits = first->has_all_exits;
    bool has_jump_marks = true;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const struct tc_log *log = trace->tracks.items[i].log;
        if (hz_in_force(log) != hz_in_force(first))
            return TC_FAIL(
                err, TC_MALFORMED,
                "%s and %s differ in frequency, and this format has only one; convert each alone",
                first->name, log->name);
        has_all_exits &= log->has_all_exits;
        has_jump_marks &= tc_trace_knows_jumps(trace, log);
    }
    const bool has_real_time = trace->origin_unix_ns != 0;
    *header = (struct tc_records_header){
        .timer = {.hz = hz_in_force(first),
                  .sync_ticks = has_real_time ? first->clock.origin_ticks : 0,
                  .sync_unix_ns = has_real_time ? first->clock.origin_unix_ns : 0,
                  .is_constant = first->timer.is_constant,
                  .is_nonstop = first->timer.is_nonstop},
        .xray_version = first->header.presence != TC_NO_XRAY_HEADER ? first->header.version
                                                                    : TC_NEUTRAL_XRAY_VERSION,
        .xray_mode = first->header.mode,
        .has_all_exits = has_all_exits,
        .has_jump_marks = has_jump_marks,
        .granularity_ns = trace->granularity_ns};
    return TC_OK;
}

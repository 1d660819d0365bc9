/* From one thread's Chrome events to entries and exits.
 *
 * B and E events nest by their order. The others are spans, which nest by time; where times tie or
 * are a little off, the order in which the spans ended decides. LLVM writes them in that order, and
 * other files are sorted into it.
 */
#include "formats/chrome/json_events.h"

enum { ROUNDING_NS = 1000 }; /* early LLVM can end a child this much after its parent */

struct nesting {
    const struct tc_json_file *file;
    struct tc_thread_id thread;
    struct tc_event_writer *writer;
    tc_json_events spans, marks; /* marks are B, E and instants */
    TC_VECTOR(struct tc_json_event *) stack;
    size_t marks_written;
};

static int compare_times(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int by_time(const void *first, const void *second) {
    const struct tc_json_event *a = first;
    const struct tc_json_event *b = second;
    return a->start_ns != b->start_ns ? compare_times(a->start_ns, b->start_ns)
                                      : tc_compare(a->order, b->order);
}

/* Of two with the same interval, the first in the file is the parent. */
static int by_end(const void *first, const void *second) {
    const struct tc_json_event *a = first;
    const struct tc_json_event *b = second;
    if (a->end_ns != b->end_ns)
        return compare_times(a->end_ns, b->end_ns);
    return a->start_ns != b->start_ns ? compare_times(b->start_ns, a->start_ns)
                                      : tc_compare(b->order, a->order);
}

/* Parents first. A span of no length at another's start is its earlier sibling. */
static int by_begin(const void *first, const void *second) {
    const struct tc_json_event *a = first;
    const struct tc_json_event *b = second;
    const bool a_is_empty = a->end_ns == a->start_ns;
    if (a->start_ns != b->start_ns)
        return compare_times(a->start_ns, b->start_ns);
    if (a_is_empty != (b->end_ns == b->start_ns))
        return a_is_empty ? -1 : 1;
    return a_is_empty ? tc_compare(a->order, b->order) : tc_compare(b->order, a->order);
}

static struct tc_json_event *top(const struct nesting *self) {
    return self->stack.count > 0 ? self->stack.items[self->stack.count - 1] : NULL;
}

static enum tc_status write_event(struct nesting *self, uint8_t kind, uint32_t function, int64_t ns,
                                  struct tc_error *err) {
    struct tc_event event;
    tc_event_store(&event, (uint64_t)(ns - self->file->earliest_ns), function, 0, kind);
    return tc_event_writer_add(
        self->writer, self->thread, &event, 1,
        kind == TC_EVENT_INSTANT ? &self->file->instants.items[function] : NULL, err);
}

/* An E ends the innermost call, whatever its name; with none open it is ignored. Alone, the marks
 * are written as they are; beside spans, each pair becomes one. */
static enum tc_status take_marks(struct nesting *self, struct tc_error *err) {
    const bool alone = self->spans.count == 0;
    int64_t last_ns =
        self->marks.count > 0 ? self->marks.items[self->marks.count - 1].start_ns : INT64_MIN;
    for (size_t i = 0; i < self->marks.count; i++) {
        struct tc_json_event *mark = &self->marks.items[i];
        struct tc_json_event *open = mark->phase == 'E' ? top(self) : NULL;
        if (mark->phase == 'B')
            TC_TRY(TC_PUSH(&self->stack, mark, err));
        if (open != NULL) {
            open->end_ns = mark->start_ns;
            self->stack.count--;
            TC_TRY(alone ? write_event(self, TC_EVENT_EXIT, open->function, open->end_ns, err)
                         : TC_PUSH(&self->spans, *open, err));
        } else if (alone && mark->phase != 'E') {
            TC_TRY(write_event(self, mark->phase == 'B' ? TC_EVENT_ENTER : TC_EVENT_INSTANT,
                               mark->function, mark->start_ns, err));
        }
    }
    for (size_t i = 0; i < self->spans.count; i++)
        last_ns = self->spans.items[i].end_ns > last_ns ? self->spans.items[i].end_ns : last_ns;
    for (; !alone && top(self) != NULL; self->stack.count--) {
        top(self)->end_ns = last_ns;
        TC_TRY(TC_PUSH(&self->spans, *top(self), err));
    }
    return TC_OK;
}

static void put_in_order_of_end(struct nesting *self) {
    struct tc_json_event *spans = self->spans.items;
    bool is_in_order = !self->file->writes_parents_first;
    for (size_t i = 1; i < self->spans.count; i++)
        is_in_order &=
            spans[i].end_ns + ROUNDING_NS >= spans[i - 1].end_ns && spans[i].phase != 'B' &&
            !(spans[i].start_ns > spans[i - 1].start_ns &&
              spans[i].start_ns < spans[i - 1].end_ns && spans[i].end_ns <= spans[i - 1].end_ns &&
              spans[i].phase == spans[i - 1].phase);
    if (!is_in_order)
        TC_SORT(&self->spans, by_end);
    for (size_t i = 0; i < self->spans.count; i++)
        spans[i].order = (uint32_t)i;
}

/* Two spans that overlap cannot both stand in one tree, so the overlap goes to one of them: to a
 * header's Source if it is one, and otherwise to the earlier. The stack holds the spans with no
 * parent so far. */
static enum tc_status uncross(struct nesting *self, struct tc_error *err) {
    for (struct tc_json_event *span = self->spans.items;
         span < self->spans.items + self->spans.count; span++) {
        while (top(self) != NULL && top(self)->start_ns >= span->start_ns)
            self->stack.count--;
        struct tc_json_event *before = top(self);
        if (before != NULL && before->end_ns > span->start_ns && span->phase == 'b' &&
            before->phase != 'b') {
            for (size_t i = before->order + 1;
                 i-- > 0 && self->spans.items[i].end_ns > span->start_ns;)
                if (self->spans.items[i].start_ns < span->start_ns)
                    self->spans.items[i].end_ns = span->start_ns;
        } else if (before != NULL && before->end_ns > span->start_ns) {
            span->start_ns = before->end_ns < span->end_ns ? before->end_ns : span->end_ns;
        }
        TC_TRY(TC_PUSH(&self->stack, span, err));
    }
    self->stack.count = 0;
    return TC_OK;
}

static enum tc_status write_after_instants(struct nesting *self, uint8_t kind, uint32_t function,
                                           int64_t ns, struct tc_error *err) {
    for (; self->marks_written < self->marks.count &&
           self->marks.items[self->marks_written].start_ns < ns;
         self->marks_written++) {
        const struct tc_json_event *mark = &self->marks.items[self->marks_written];
        if (mark->phase == 'i')
            TC_TRY(write_event(self, TC_EVENT_INSTANT, mark->function, mark->start_ns, err));
    }
    return function == 0 ? TC_OK : write_event(self, kind, function, ns, err);
}

/* Ends the open spans that ended before span number `order` did. */
static enum tc_status end_spans(struct nesting *self, uint32_t order, struct tc_error *err) {
    for (; top(self) != NULL && top(self)->order < order; self->stack.count--)
        TC_TRY(
            write_after_instants(self, TC_EVENT_EXIT, top(self)->function, top(self)->end_ns, err));
    return TC_OK;
}

static enum tc_status write_spans(struct nesting *self, struct tc_error *err) {
    put_in_order_of_end(self);
    TC_TRY(uncross(self, err));
    TC_SORT(&self->spans, by_begin);
    for (struct tc_json_event *span = self->spans.items;
         span < self->spans.items + self->spans.count; span++) {
        TC_TRY(end_spans(self, span->order, err));
        const int64_t limit = top(self) != NULL ? top(self)->end_ns : INT64_MAX;
        span->end_ns = span->end_ns < limit ? span->end_ns : limit;
        TC_TRY(write_after_instants(self, TC_EVENT_ENTER, span->function,
                                    span->start_ns < limit ? span->start_ns : limit, err));
        TC_TRY(TC_PUSH(&self->stack, span, err));
    }
    TC_TRY(end_spans(self, UINT32_MAX, err));
    return write_after_instants(self, TC_EVENT_EXIT, 0, INT64_MAX, err);
}

static bool is_span(const struct tc_json_event *event) {
    return event->phase == 'X' || event->phase == 'b';
}

/* All events come in `spans`. The commoner kind keeps that memory, and the other moves out. */
static enum tc_status separate(struct nesting *self, struct tc_error *err) {
    const tc_json_events all = self->spans;
    size_t span_count = 0;
    for (size_t i = 0; i < all.count; i++)
        span_count += is_span(&all.items[i]);
    self->spans = (tc_json_events){0};
    *(span_count > all.count / 2 ? &self->spans : &self->marks) =
        (tc_json_events){all.items, 0, all.capacity};
    for (size_t i = 0; i < all.count; i++) {
        const struct tc_json_event event = all.items[i];
        TC_TRY(TC_PUSH(is_span(&event) ? &self->spans : &self->marks, event, err));
    }
    return TC_OK;
}

static enum tc_status nest(struct nesting *self, struct tc_error *err) {
    TC_TRY(separate(self, err));
    bool is_in_order = true;
    for (size_t i = 1; i < self->marks.count; i++)
        is_in_order &= self->marks.items[i - 1].start_ns <= self->marks.items[i].start_ns;
    if (!is_in_order)
        TC_SORT(&self->marks, by_time);
    TC_TRY(take_marks(self, err));
    return self->spans.count > 0 ? write_spans(self, err) : TC_OK;
}

enum tc_status tc_json_nest(struct tc_json_file *file, size_t thread,
                            struct tc_event_writer *writer, struct tc_error *err) {
    struct tc_json_thread *all = &file->threads.items[thread];
    struct nesting nesting = {.file = file,
                              .thread = file->log->threads.items[thread].id,
                              .writer = writer,
                              .spans = all->events};
    *all = (struct tc_json_thread){0};
    const enum tc_status status = nest(&nesting, err);
    free(nesting.spans.items);
    free(nesting.marks.items);
    free(nesting.stack.items);
    return status;
}

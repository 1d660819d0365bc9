#include "record/follow/stream.h"

/* A signal handler that interrupts a note seldom writes this many pages and then returns. */
enum { PATIENCE_PAGES = 256 };

void tc_stream_init(struct tc_stream *stream, struct tc_segments *segments, struct tc_page *first) {
    *stream = (struct tc_stream){segments, first, first, .next = first->notes};
}

void tc_stream_close(struct tc_stream *stream) {
    (stream->has_hole ? tc_segments_set_aside : tc_segments_free_page)(stream->segments,
                                                                       stream->page);
    stream->segments->shared->threads--;
}

void tc_stream_count_pages(struct tc_stream *stream) {
    for (struct tc_page *next;
         stream->full_pages < TC_PAGES &&
         (next = tc_segments_page(stream->segments, stream->newest->next)) != NULL;
         stream->full_pages++)
        stream->newest = next;
}

static bool turn_page(struct tc_stream *self) {
    struct tc_page *next = tc_segments_page(self->segments, self->page->next);
    if (self->full_pages == 0 || next == NULL)
        return false;
    (self->has_hole ? tc_segments_set_aside : tc_segments_free_page)(self->segments, self->page);
    self->segments->shared->backlog--;
    self->full_pages--;
    self->has_hole = false;
    self->page = next;
    self->next = next->notes;
    return true;
}

static bool has_later_note(const struct tc_stream *self) {
    for (size_t i = 1; i <= TC_MOST_NOTES; i++)
        if (self->next[i].word != 0)
            return true;
    return false;
}

/* A signal handler may have jumped out of the recorder, which then never finishes its note. That
 * loses nothing: the call had not begun, or it ends with the jump. */
static bool is_abandoned(const struct tc_stream *self) {
    if (self->full_pages == 0)
        return self->is_last_reading && has_later_note(self);
    return self->is_last_reading || self->full_pages >= PATIENCE_PAGES ||
           self->segments->shared->backlog == TC_MAX_BACKLOG;
}

struct tc_note *tc_stream_peek(struct tc_stream *stream) {
    for (;;) {
        if (stream->next >= tc_stream_page_end(stream) && !turn_page(stream))
            return NULL;
        const uint64_t word = stream->next->word;
        if (word != 0 && tc_word_kind(word) != TC_NOTE_MORE)
            return stream->next;
        if (word != 0) {
            stream->next = tc_consume(stream->next, 1);
        } else if (!is_abandoned(stream)) {
            return NULL;
        } else if (stream->next->word == 0) {
            stream->has_hole = true;
            stream->next++;
        }
    }
}

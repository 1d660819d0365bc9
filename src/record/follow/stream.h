/* Reads one thread's notes (notes.h), and gives their pages back. */
#ifndef TC_RECORD_FOLLOW_STREAM_H
#define TC_RECORD_FOLLOW_STREAM_H

#include "record/follow/segments.h"

struct tc_stream {
    struct tc_segments *segments;
    struct tc_page *page, *newest; /* the one being read; the last that is known of */
    struct tc_note *next;
    uint32_t full_pages;  /* those before `newest` */
    bool has_hole;        /* the page has a note that was passed over, unfinished */
    bool is_last_reading; /* so there is no waiting for a note to be finished */
};

void tc_stream_init(struct tc_stream *stream, struct tc_segments *segments, struct tc_page *first);
/* Once the thread has ended, and all is read. */
void tc_stream_close(struct tc_stream *stream);

/* Brings `full_pages` up to date. */
void tc_stream_count_pages(struct tc_stream *stream);

/* The next note, if there is a finished one. It does not look beyond the pages counted. */
struct tc_note *tc_stream_peek(struct tc_stream *stream);

/* No note that starts here or later is in this page. */
static inline struct tc_note *tc_stream_page_end(const struct tc_stream *stream) {
    return stream->page->notes + TC_PAGE_NOTES;
}

/* Clears notes that have been read, and returns the one after them. */
TC_INLINE struct tc_note *tc_consume(struct tc_note *notes, size_t count) {
    for (size_t i = 0; i < count; i++)
        atomic_store_explicit(&notes[i].word, 0, memory_order_relaxed);
    return notes + count;
}

#endif

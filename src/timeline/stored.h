/* A timeline's longer calls, kept at about 14 bytes each, so that it can be written many times at
 * any coarser granularity without reading the logs. It points into its profile's tries. */
#ifndef TC_TIMELINE_STORED_H
#define TC_TIMELINE_STORED_H

#include "timeline/selection.h"

struct tc_stored_timeline;

enum tc_status tc_stored_timeline_create(struct tc_stored_timeline **stored, struct tc_error *err);
void tc_stored_timeline_destroy(struct tc_stored_timeline *stored);

/* Takes all of a timeline's chunks in order, and keeps the calls of `least_ns` or more. That may
 * rise from one chunk to the next. */
enum tc_status tc_stored_timeline_add(struct tc_stored_timeline *self, const struct tc_chunk *chunk,
                                      uint64_t least_ns, struct tc_error *err);

/* All zero is at the start. Free the items of `open` to end it. */
struct tc_stored_reader {
    uint64_t offset, latest_ns;
    TC_VECTOR(struct tc_step) open;
};

/* Sets the reader's next piece aside in the batch, which gets its `last` if that ends a thread. */
enum tc_status tc_stored_timeline_read(const struct tc_stored_timeline *self,
                                       struct tc_stored_reader *reader, struct tc_batch *batch,
                                       struct tc_error *err);
/* Turns such pieces, in order, into the steps that the selector's granularity shows. Their texts
 * are the batch's. */
enum tc_status tc_stored_timeline_select(struct tc_stored_reader *reader,
                                         struct tc_selector *selector, struct tc_batch *batch,
                                         struct tc_steps *steps, struct tc_selection *selection,
                                         struct tc_error *err);

#endif

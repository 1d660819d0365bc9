/* Writes a packed log (docs/packed.md) as its events come. Calls may come in any order; where one
 * says again what an earlier one said, the later stands. One thread uses a packer at a time. */
#ifndef TC_WRITE_PACKER_H
#define TC_WRITE_PACKER_H

#include "read/event.h"
#include "read/log.h"

struct tc_packer;

struct tc_packed_clock {
    uint64_t hz;                       /* 0 if unknown */
    uint64_t sync_ticks, sync_unix_ns; /* one moment on both clocks; 0 and 0 if unknown */
    uint64_t granularity_ns;           /* timelines leave out shorter calls; totals count them */
};

/* `out` is borrowed, and is the caller's to finish. */
enum tc_status tc_packer_create(struct tc_output *out, struct tc_packer **packer,
                                struct tc_error *err);
void tc_packer_destroy(struct tc_packer *packer);

/* `origin` is the header of the XRay log that the events are from; NULL for our own recorder. */
enum tc_status tc_packer_clock(struct tc_packer *packer, const struct tc_packed_clock *clock,
                               const struct tc_xray_header *origin, struct tc_error *err);
enum tc_status tc_packer_thread(struct tc_packer *packer, struct tc_thread_id thread,
                                const char *name, const char *process_name, struct tc_error *err);
/* Ids are above 0. A scope has an id for each detail that it is given. */
enum tc_status tc_packer_function(struct tc_packer *packer, uint32_t id,
                                  const struct tc_symbol *symbol, struct tc_error *err);

/* The thread's next events; an entry comes with its arguments. `instants` is what events of that
 * kind index, and may be NULL if there are none. */
enum tc_status tc_packer_events(struct tc_packer *packer, struct tc_thread_id thread,
                                const struct tc_event *events, size_t count,
                                const struct tc_instant *instants, struct tc_error *err);
/* Writes what the thread has pending, and frees its memory. With `gap`, its next events do not
 * follow on from these: open calls end here, as after an exec or when a tid is used again. */
enum tc_status tc_packer_pause(struct tc_packer *packer, struct tc_thread_id thread, bool gap,
                               struct tc_error *err);

/* Likewise, where events were lost, which readers then report. */
enum tc_status tc_packer_note_loss(struct tc_packer *packer, struct tc_thread_id thread,
                                   struct tc_error *err);

/* Hands all so far to the output's sink, so that a file that ends here holds it. */
enum tc_status tc_packer_flush(struct tc_packer *packer, struct tc_error *err);
/* Flushes, and writes the index. */
enum tc_status tc_packer_finish(struct tc_packer *packer, struct tc_error *err);

/* Adds the threads, names and events of a profile that was made for the `packed` backend. */
enum tc_status tc_packer_add_profile(struct tc_packer *packer, const struct tc_profile *profile,
                                     struct tc_error *err);

#endif

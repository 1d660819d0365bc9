/* The buffers of an FDR log, in file order. They are found by hopping from one to the next; past
 * damage, by searching for the next preamble. */
#ifndef TC_FORMATS_XRAY_FDR_BUFFERS_H
#define TC_FORMATS_XRAY_FDR_BUFFERS_H

#include "formats/xray/fdr.h"

struct tc_fdr_buffer {
    struct tc_thread_id thread;
    uint64_t wall_us; /* CLOCK_MONOTONIC, read just after `first_ticks` */
    uint64_t first_ticks;
    uint64_t offset;      /* of its NewCPU record: what comes before is in this struct */
    uint64_t lost_before; /* how many earlier places in the file may have held a whole buffer */
    uint32_t size;        /* from `offset` */
    bool cut;
};

struct tc_fdr_range {
    uint64_t start, end;
};

/* All zero but `lists_ranges` is empty. */
struct tc_fdr_buffers {
    bool lists_ranges;
    TC_VECTOR(struct tc_fdr_range) ranges; /* of every buffer, preamble and all */
    struct tc_repairs repairs;
    TC_VECTOR(struct tc_fdr_buffer) list;
    uint64_t lost_count;
};

/* `list` leaves out buffers that end before their first event. */
enum tc_status tc_fdr_find_buffers(const struct tc_log *log, const struct tc_work *work,
                                   struct tc_fdr_buffers *buffers, struct tc_error *err);

void tc_fdr_buffers_deinit(struct tc_fdr_buffers *buffers);

#endif

/* All of a trace's records in one sequence, as they were logged, for the formats that carry records
 * and not calls. Threads are merged; within a thread the order always stands. */
#ifndef TC_TRACE_RECORDS_H
#define TC_TRACE_RECORDS_H

#include "event/event.h"
#include "trace/trace.h"

/* Distinct between logs. */
static inline struct tc_thread_id tc_record_thread_id(const struct tc_thread *thread) {
    return (struct tc_thread_id){thread->pid == 0 ? 0 : thread->timeline_pid, thread->tid};
}

struct tc_record_source {
    const struct tc_track *thread;
    uint32_t pid;
    const struct tc_instant *instants;
};

struct tc_record {
    const struct tc_event *event; /* its arguments follow it */
    size_t argument_count;
    const struct tc_record_source *source;
};

/* The records are lent until it returns. */
typedef enum tc_status tc_records_fn(void *context, const struct tc_record *records, size_t count,
                                     struct tc_error *err);

/* By time, ties in file order; or with `file_order`, buffer by buffer as the file has them. */
enum tc_status tc_trace_each_record(const struct tc_trace *trace, bool file_order,
                                    tc_records_fn *take, void *context, struct tc_error *err);

/* The header that the records need, with the frequency in force. Fails if the logs differ in that.
 */
enum tc_status tc_trace_records_header(const struct tc_trace *trace,
                                       struct tc_records_header *header, struct tc_error *err);

#endif

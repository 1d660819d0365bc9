/* From a path or a source to a log that is indexed and has its clock. */
#ifndef TC_TRACE_OPEN_LOG_OPEN_H
#define TC_TRACE_OPEN_LOG_OPEN_H

#include "event/reader.h"

/* What the logs of a trace are opened with. */
struct tc_opening {
    const struct tc_reader *const *readers; /* ends with NULL */
    struct tc_store *store;
    struct tc_work work;
    uint64_t given_hz;
    bool may_sample; /* an index may be a guess, since all events are about to be decoded */
};

/* In both, the name is borrowed. The log must not move. Close it even on failure. */
enum tc_status tc_log_open(struct tc_log *log, const char *path, const char *name,
                           const struct tc_opening *opening, struct tc_error *err);
enum tc_status tc_log_open_source(struct tc_log *log, const struct tc_source *source,
                                  const char *name, const struct tc_opening *opening,
                                  struct tc_error *err);

/* Replaces a sampled index by a full one. Any log's clock is then as when just opened. */
enum tc_status tc_log_index_fully(struct tc_log *log, const struct tc_opening *opening,
                                  struct tc_error *err);
/* Makes an empty log, `is_no_trace`, of one that failed to open. */
void tc_log_set_aside(struct tc_log *log);

#endif

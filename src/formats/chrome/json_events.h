/* The events of one Chrome JSON file, parsed and held by thread until the file ends: names, the
 * origin of time and even the order of events are known only then. */
#ifndef TC_FORMATS_CHROME_JSON_EVENTS_H
#define TC_FORMATS_CHROME_JSON_EVENTS_H

#include "event/stored_events.h"

struct tc_json_event {
    int64_t start_ns, end_ns;
    uint32_t function; /* a number in the store; for an instant, an index into `instants` */
    uint32_t order;    /* in the file */
    char phase;        /* X, B, E, i, or b for an async pair */
};

typedef TC_VECTOR(struct tc_json_event) tc_json_events;

struct tc_json_thread {
    tc_json_events events;
};

/* All zero but `log` is empty. */
struct tc_json_file {
    struct tc_log *log;
    TC_VECTOR(struct tc_json_thread) threads; /* by the log's thread numbers */
    TC_VECTOR(struct tc_instant) instants;
    struct tc_table names;          /* by struct tc_json_subject: an index into `labels` */
    TC_VECTOR(const char *) labels; /* in the log's strings */
    struct tc_arena payloads;
    int64_t earliest_ns; /* if below 0 */
    uint64_t beginning_unix_ns;
    bool is_trace;
    bool writes_parents_first; /* as all do that name a display unit; LLVM does not */
};

struct tc_json_subject {
    uint32_t is_process, pid, tid;
};

/* For a thread's name that came with no tid: uftrace puts the tid in "pid". */
#define TC_ANY_PID UINT32_MAX

/* Counts damage in the log's repairs, and keeps what came before it. */
enum tc_status tc_json_parse(struct tc_json_file *file, struct tc_progress *progress,
                             struct tc_error *err);

/* Writes a thread's events as entries and exits in order, and frees them. */
enum tc_status tc_json_nest(struct tc_json_file *file, size_t thread,
                            struct tc_event_writer *writer, struct tc_error *err);

/* The fields of one event, as the parser has found them. */
enum tc_json_field {
    TC_JSON_PH,
    TC_JSON_NAME,
    TC_JSON_TS,
    TC_JSON_DUR,
    TC_JSON_PID,
    TC_JSON_TID,
    TC_JSON_CAT,
    TC_JSON_ARGS,
    TC_JSON_DETAIL,
    TC_JSON_ARG_NAME,
    TC_JSON_DATA,
    TC_JSON_COUNT,
    TC_JSON_AVERAGE,
    TC_JSON_FIELDS
};

struct tc_json_fields {
    uint32_t present;                      /* a bit for each */
    TC_VECTOR(char) texts[TC_JSON_FIELDS]; /* each followed by a NUL */
    /* Kept from one event to the next. */
    struct tc_table plain_names; /* to their numbers in the store, which takes a lock */
    uint32_t open_async;         /* the function of the `b` event just before, or 0 */
    int64_t async_start_ns;
};

/* Sets `sound` unless the event lacks what its phase needs. */
enum tc_status tc_json_take_event(struct tc_json_file *file, struct tc_json_fields *fields,
                                  bool *sound, struct tc_error *err);

/* Microseconds as a decimal, exponent and all, to whole nanoseconds. */
bool tc_json_parse_time(const char *text, int64_t *ns);

#endif

/* A profile: names and call-stack tries, in the shape that a backend asks for. A trace serves any
 * number of them, and they merge by name. */
#ifndef TRIECONV_PROFILE_H
#define TRIECONV_PROFILE_H

#include <trieconv/output.h>
#include <trieconv/trace.h>
#include <trieconv/trie.h>

struct tc_backend;
struct tc_profile;

enum tc_names { TC_NAMES_FULL, TC_NAMES_SHORT, TC_NAMES_MANGLED };
/* A tail-called function as a callee of the one that jumped to it, or of that one's caller. Only
 * a trace that has the program's code, a recording, or a log packed from either can nest them. */
enum tc_tail_call_style { TC_TAIL_CALLS_NESTED, TC_TAIL_CALLS_FLAT };
enum tc_weight { TC_WEIGHT_TIME, TC_WEIGHT_COUNT };
enum tc_events { TC_EVENTS_DURATION, TC_EVENTS_COMPLETE };

enum tc_resolution { TC_RESOLUTION_NS, TC_RESOLUTION_US };
enum tc_statistic {
    TC_STAT_NONE,
    TC_STAT_COUNT,
    TC_STAT_MIN,
    TC_STAT_MEDIAN,
    TC_STAT_P90,
    TC_STAT_P99,
    TC_STAT_MAX,
    TC_STAT_TOTAL,
    TC_STAT_SELF,
    TC_STAT_ID,
    TC_STAT_NAME
};
enum tc_order { TC_ORDER_DEFAULT, TC_ORDER_ASCENDING, TC_ORDER_DESCENDING };

struct tc_strings {
    const char *const *items;
    size_t count;
};

/* What to leave out, for any backend. Patterns are POSIX extended ones, found anywhere in a name.
 * The time of a call that is left out goes to its nearest caller that is shown. */
struct tc_filter {
    uint64_t from_ns, to_ns;   /* calls are clipped, and so partial; 0 for no bound */
    struct tc_strings threads; /* only these: "tid", "pid/tid" or a name */
    struct tc_strings focus;   /* only calls that match, as roots, and their callees */
    struct tc_strings hide;
    uint64_t max_depth; /* of the calls shown; 0 for no limit */
    TC_ROOM_TO_GROW(8);
};

/* What the marks of a call graph show. */
struct tc_graph_marks {
    enum tc_statistic label, color;
};

/* Zero is the default of every field. A backend ignores those that mean nothing to it. Pointers
 * are borrowed for the profile's life. */
struct tc_options {
    enum tc_names names;
    bool detail;       /* a scope is its name and its detail, not its name alone */
    bool strict;       /* fail with TC_MALFORMED rather than make a repair that involves a guess */
    bool no_inference; /* leave skipped frames open until a caller ends; see docs/unwinding.md */
    struct tc_filter filter;
    bool merge_threads;
    enum tc_weight weight;
    enum tc_events events;
    uint64_t granularity_ns; /* timelines leave out shorter calls */
    uint64_t max_bytes;      /* of a timeline, uncompressed: raises the granularity until it fits */
    enum tc_resolution resolution;
    bool totals;    /* timelines gain a track per name */
    uint64_t top;   /* most rows or totals tracks; 0 for all */
    unsigned width; /* columns that text for people must fit; 0 for no limit */

    /* account */
    enum tc_statistic sort;
    enum tc_order order;
    bool per_thread;     /* also the report's: a ranking for each thread */
    bool recursive_only; /* count only calls that are part of a recursion */
    uint64_t slowest;    /* list this many calls of each function */

    /* graph */
    struct tc_graph_marks edges, vertices;
    uint64_t name_columns; /* 0 for 40 */

    /* The comparisons: a profile of the earlier logs, for the same backend. */
    const struct tc_profile *baseline;

    /* yaml, raw, map and fdr-dump */
    bool file_order; /* rather than by time */
    bool ids_only;   /* leave names out */
    bool verify;     /* check each buffer's order of records */

    void *payload_context; /* see struct tc_payload_ops */
    enum tc_tail_call_style tail_calls;
    TC_ROOM_TO_GROW(31);
};

/* Replays the trace. The first profile of a thread reads all of it and settles its repairs; later
 * ones read only their window. `trace` and `backend` are borrowed for the profile's life; `options`
 * may be NULL. */
TC_API enum tc_status tc_profile_create(const struct tc_trace *trace,
                                        const struct tc_backend *backend,
                                        const struct tc_options *options,
                                        struct tc_profile **profile, struct tc_error *err);
/* tc_trace_open and tc_profile_create in one, which saves a pass over a basic-mode log. The profile
 * owns the trace. */
TC_API enum tc_status tc_profile_open(const struct tc_trace_options *sources,
                                      const struct tc_backend *backend,
                                      const struct tc_options *options, struct tc_profile **profile,
                                      struct tc_error *err);
/* The sum of some profiles, for a backend and options that need no times of calls. Functions are
 * matched by name and threads by pid and tid. A payload is carried over if it is the backend's;
 * otherwise the part is an input of sums. Make the parts with the merge's backend and options: one
 * that has lost what the merge needs, such as its threads, is refused with TC_INVALID (see
 * docs/library.md). Nothing of the parts is borrowed. */
TC_API enum tc_status tc_profile_merge(const struct tc_profile *const *parts, size_t count,
                                       const struct tc_backend *backend,
                                       const struct tc_options *options,
                                       struct tc_profile **profile, struct tc_error *err);
TC_API void tc_profile_destroy(struct tc_profile *profile);

/* Has the profile's backend write it. The caller then finishes the output. */
TC_API enum tc_status tc_profile_write(const struct tc_profile *profile, struct tc_output *out,
                                       struct tc_error *err);

/* All that follows is lent for the profile's life. */

TC_API const struct tc_trace *tc_profile_trace(const struct tc_profile *profile);
TC_API const struct tc_backend *tc_profile_backend(const struct tc_profile *profile);
/* With the granularity that `max_bytes` chose. */
TC_API const struct tc_options *tc_profile_options(const struct tc_profile *profile);

/* The trace's threads that the filter takes, in order. */
TC_API size_t tc_profile_thread_count(const struct tc_profile *profile);
TC_API const struct tc_thread *tc_profile_thread(const struct tc_profile *profile, size_t index);

struct tc_thread_summary {
    uint64_t events, start_ns, end_ns;
    uint64_t calls; /* that the filter shows */
};

TC_API const struct tc_thread_summary *tc_profile_thread_summary(const struct tc_profile *profile,
                                                                 size_t index);

/* False if some input has times alone, as folded stacks do, so that `calls` are not known. */
TC_API bool tc_profile_has_counts(const struct tc_profile *profile);

/* The stacks of one thread, or of all. Children are in order of function and nodes are numbered in
 * preorder, however the work was shared out. */
struct tc_stacks {
    const struct tc_thread *thread; /* NULL for all threads merged */
    struct tc_trie *trie;
};

/* One per distinct pid and tid, in that order, if the backend has TC_KEEPS_THREADS and the options
 * do not merge them. Otherwise exactly one. */
TC_API size_t tc_profile_stacks_count(const struct tc_profile *profile);
TC_API const struct tc_stacks *tc_profile_stacks(const struct tc_profile *profile, size_t index);

/* tc_trie_totals of the first stacks; but if every log states its own totals, as a compiler's does,
 * and nothing is filtered, those. Only `outermost_calls` and `total_ns` are then known. */
TC_API enum tc_status tc_profile_totals(const struct tc_profile *profile, struct tc_total **totals,
                                        size_t *count, struct tc_error *err);

struct tc_location {
    const char *file; /* NULL if unknown */
    uint32_t line, column;
};

struct tc_function {
    const char *name;  /* as the binary has it, demangled: untrusted bytes */
    const char *label; /* the name after the backend's escape */
    size_t label_size;
    uint32_t id; /* as logged (the lowest, where several share the label), or else the index + 1 */
    bool named;  /* the name is more than the id */
    bool hidden, in_focus; /* by the filter's patterns */
    bool in_map;           /* this and the next only with TC_WANTS_LOCATIONS */
    struct tc_location location;
};

/* Functions are in order of label. Those with one label are one function, but for TC_KEEPS_IDS. */
TC_API size_t tc_profile_function_count(const struct tc_profile *profile);
TC_API const struct tc_function *tc_profile_function(const struct tc_profile *profile,
                                                     size_t index);

/* An id that the logs use. Several can stand for one function. */
struct tc_logged_id {
    uint32_t id, function;
    const char *symbol, *detail; /* each NULL if there is none */
    bool is_stripped;            /* the symbol is only a file and an address */
};

/* In order of id with TC_WANTS_LOCATIONS, and otherwise in none. */
TC_API size_t tc_profile_id_count(const struct tc_profile *profile);
TC_API const struct tc_logged_id *tc_profile_id(const struct tc_profile *profile, size_t index);
/* The function that an id of one log stands for, or NULL if the profile never met it. */
TC_API const struct tc_function *tc_profile_find_function(const struct tc_profile *profile,
                                                          size_t log, uint32_t id);

/* See docs/repairs.md. The first two lose nothing; `strict` refuses the others. */
enum tc_repair {
    TC_REPAIR_TAIL_EXIT,
    TC_REPAIR_TIME_STEPPED_BACK,
    TC_REPAIR_SKIPPED_FRAME,
    TC_REPAIR_MISSING_ENTRY,
    TC_REPAIR_STRAY_EXIT,
    TC_REPAIR_OPEN_AT_END,
    TC_REPAIR_INFERRED_END,
    TC_REPAIR_REPEAT,
    TC_REPAIR_DAMAGE,
    TC_REPAIR_CUT_SHORT,
    TC_REPAIR_GAP,
    TC_REPAIR_OMISSION, /* what the recorder could not record */
    TC_REPAIR_CLOCK_SET_BACK,
    TC_REPAIR_REUSED_ID, /* a new thread has the id of one that left calls open */
    TC_REPAIR_KINDS
};

/* How often the repair was made, over all logs. */
TC_API uint64_t tc_profile_repairs(const struct tc_profile *profile, enum tc_repair kind);

/* The same for one log, and the offset of its first damage, or 0 if none is known. */
TC_API uint64_t tc_profile_log_repairs(const struct tc_profile *profile, size_t log,
                                       enum tc_repair kind);
TC_API uint64_t tc_profile_first_damage(const struct tc_profile *profile, size_t log);

/* What the user should be told: repairs, a doubtful clock, an empty log, a binary that does not
 * fit. NULL past the last. A notice may quote file names, so escape it to show it. */
TC_API const char *tc_profile_notice(const struct tc_profile *profile, size_t index);

/* The notices without the one that sums up the repairs. */
TC_API const char *tc_profile_advice(const struct tc_profile *profile, size_t index);

/* Fails with TC_REGRESSION, naming the worst, if any function's `statistic` (count, total or self)
 * is more than `percent` above the baseline's and has grown by at least `least`. */
TC_API enum tc_status tc_diff_check(const struct tc_profile *profile, enum tc_statistic statistic,
                                    double percent, uint64_t least, struct tc_error *err);

#endif

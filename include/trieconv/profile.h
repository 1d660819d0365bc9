/* A profile: a trace replayed into call-stack tries, in the shape that one backend asks for. */
#ifndef TRIECONV_PROFILE_H
#define TRIECONV_PROFILE_H

#include <trieconv/output.h>
#include <trieconv/trace.h>
#include <trieconv/trie.h>

struct tc_backend;
struct tc_profile;

enum tc_names { TC_NAMES_FULL, TC_NAMES_SHORT, TC_NAMES_MANGLED };
enum tc_weight { TC_WEIGHT_TIME, TC_WEIGHT_COUNT };
enum tc_events { TC_EVENTS_DURATION, TC_EVENTS_COMPLETE };

/* Zero is the default of every field. A backend ignores those that mean nothing to it. */
struct tc_options {
    enum tc_names names;
    bool strict; /* fail with TC_MALFORMED rather than make a repair that involves a guess */
    bool merge_threads;
    enum tc_weight weight;
    enum tc_events events;
    uint64_t granularity_ns; /* timelines leave out shorter calls */
    bool totals;             /* timelines gain a track per name */
    uint64_t top;            /* most rows or totals tracks; 0 for all */
    unsigned width;          /* columns that text for people must fit; 0 for no limit */
};

/* Replays the trace. `trace` and `backend` are borrowed for the profile's life; `options` may be
 * NULL. */
TC_API enum tc_status tc_profile_create(const struct tc_trace *trace,
                                        const struct tc_backend *backend,
                                        const struct tc_options *options,
                                        struct tc_profile **profile, struct tc_error *err);
TC_API void tc_profile_destroy(struct tc_profile *profile);

/* Has the profile's backend write it. The caller then finishes the output. */
TC_API enum tc_status tc_profile_write(const struct tc_profile *profile, struct tc_output *out,
                                       struct tc_error *err);

/* All that follows is lent for the profile's life. */

TC_API const struct tc_trace *tc_profile_trace(const struct tc_profile *profile);
TC_API const struct tc_options *tc_profile_options(const struct tc_profile *profile);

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

struct tc_function {
    const char *name;  /* as the binary has it, demangled: untrusted bytes */
    const char *label; /* the name after the backend's escape */
    size_t label_size;
    uint32_t id; /* as logged; the lowest, where several share the label */
};

/* Functions are in order of label. Those with one label are one function. */
TC_API size_t tc_profile_function_count(const struct tc_profile *profile);
TC_API const struct tc_function *tc_profile_function(const struct tc_profile *profile,
                                                     size_t index);

/* See docs/repairs.md. The first two lose nothing; `strict` refuses the others. */
enum tc_repair {
    TC_REPAIR_TAIL_EXIT,
    TC_REPAIR_TIME_STEPPED_BACK,
    TC_REPAIR_SKIPPED_FRAME,
    TC_REPAIR_MISSING_ENTRY,
    TC_REPAIR_STRAY_EXIT,
    TC_REPAIR_OPEN_AT_END,
    TC_REPAIR_REPEAT,
    TC_REPAIR_DAMAGE,
    TC_REPAIR_CUT_SHORT,
    TC_REPAIR_GAP,
    TC_REPAIR_KINDS
};

/* How often the repair was made, over all logs. */
TC_API uint64_t tc_profile_repairs(const struct tc_profile *profile, enum tc_repair kind);

/* What the user should be told: repairs, a doubtful clock, an empty log, a binary that does not
 * fit. NULL past the last. A notice may quote file names, so escape it to show it. */
TC_API const char *tc_profile_notice(const struct tc_profile *profile, size_t index);

#endif

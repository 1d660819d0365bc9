/* What the built-in backends share. Like any other, they see only the public profile. */
#ifndef TC_BACKEND_WRITING_H
#define TC_BACKEND_WRITING_H

#include "base/digits.h"
#include "base/table.h"
#include "io/output.h"

#include <inttypes.h>
#include <trieconv/backend.h>
#include <trieconv/timeline.h>

static inline bool tc_in_ticks(const struct tc_profile *profile) {
    return tc_trace_in_ticks(tc_profile_trace(profile));
}

static inline void tc_write_label(const struct tc_profile *profile, uint32_t function,
                                  struct tc_output *out) {
    const struct tc_function *named = tc_profile_function(profile, function);
    tc_output_bytes(out, named->label, named->label_size);
}

static inline void tc_write_escaped(tc_escape_fn *escape, const char *text, struct tc_output *out) {
    escape(out, text, strlen(text));
}

/* A JSON number, or a string if JavaScript would round it. */
static inline void tc_json_write_argument(uint64_t value, struct tc_output *out) {
    const char *quote = value > UINT64_C(1) << 53 ? "\"" : "";
    tc_output_format(out, "%s%" PRIu64 "%s", quote, value, quote);
}

/* For a backend that does not keep threads apart. */
static inline const struct tc_trie *tc_merged_trie(const struct tc_profile *profile) {
    return tc_profile_stacks(profile, 0)->trie;
}

static inline uint64_t tc_at_resolution(const struct tc_profile *profile, uint64_t ns) {
    return tc_profile_options(profile)->resolution == TC_RESOLUTION_US ? ns - ns % 1000 : ns;
}

/* How many of `count` rows the options want. */
static inline size_t tc_top_count(const struct tc_profile *profile, size_t count) {
    const uint64_t top = tc_profile_options(profile)->top;
    return top == 0 ? count : tc_min(top, count);
}

/* Whether the stacks, which are in order of pid, are of more than one process. */
static inline bool tc_has_several_processes(const struct tc_profile *profile) {
    const struct tc_thread *first = tc_profile_stacks(profile, 0)->thread;
    const size_t count = tc_profile_stacks_count(profile);
    return first != NULL && first->pid != tc_profile_stacks(profile, count - 1)->thread->pid;
}

#endif

/* What a profile leaves out. The aggregate pass and the timeline both ask here, so all outputs
 * agree. Threads are chosen before the replay, the window of time is cut from its steps, and the
 * rest depends only on a call's path, so it is decided once for each node. */
#ifndef TC_PROFILE_FILTER_H
#define TC_PROFILE_FILTER_H

#include "event/cursor.h"

#include <regex.h>

struct tc_patterns {
    TC_VECTOR(regex_t) list;
};

/* All zero shows everything. */
struct tc_call_filter {
    struct tc_patterns focus, hide;
    uint64_t max_depth;
};

/* Deinit even on failure. */
enum tc_status tc_call_filter_init(struct tc_call_filter *calls, const struct tc_filter *filter,
                                   struct tc_error *err);
void tc_call_filter_deinit(struct tc_call_filter *calls);

/* Matches the function's name against the patterns, once. */
enum tc_status tc_call_filter_mark(const struct tc_call_filter *calls, struct tc_function *function,
                                   struct tc_error *err);

/* `caller` is the nearest call that is shown, or the root. */
static inline bool tc_call_filter_shows(const struct tc_call_filter *calls,
                                        const struct tc_node *caller,
                                        const struct tc_function *function) {
    return !function->hidden && (function->in_focus || caller->depth > 0) &&
           (calls->max_depth == 0 || caller->depth < calls->max_depth);
}

bool tc_filter_takes_thread(const struct tc_filter *filter, const struct tc_thread *thread);

static inline bool tc_filter_has_window(const struct tc_filter *filter) {
    return filter->from_ns > 0 || filter->to_ns > 0;
}

static inline bool tc_filter_changes_calls(const struct tc_filter *filter) {
    return tc_filter_has_window(filter) || filter->focus.count > 0 || filter->hide.count > 0 ||
           filter->max_depth > 0;
}

/* Drops the steps outside the window, and clips the others. Returns how many are left. */
size_t tc_clip_steps(struct tc_time_window window, struct tc_step *steps, size_t count);

#endif

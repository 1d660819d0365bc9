#include "profile/filter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static enum tc_status compile(struct tc_patterns *patterns, struct tc_strings texts,
                              struct tc_error *err) {
    TC_TRY(TC_RESERVE(&patterns->list, texts.count, err));
    for (size_t i = 0; i < texts.count; i++, patterns->list.count++) {
        const int fault =
            regcomp(&patterns->list.items[i], texts.items[i], REG_EXTENDED | REG_NOSUB);
        if (fault == REG_ESPACE)
            return TC_FAIL_NOMEM(err);
        if (fault != 0) {
            char cause[128];
            regerror(fault, &patterns->list.items[i], cause, sizeof cause);
            return TC_FAIL(err, TC_INVALID, "'%s' is no regular expression: %s", texts.items[i],
                           cause);
        }
    }
    return TC_OK;
}

static void free_patterns(struct tc_patterns *patterns) {
    for (size_t i = 0; i < patterns->list.count; i++)
        regfree(&patterns->list.items[i]);
    free(patterns->list.items);
}

static bool matches(const struct tc_patterns *patterns, const char *name) {
    for (size_t i = 0; i < patterns->list.count; i++)
        if (regexec(&patterns->list.items[i], name, 0, NULL, 0) == 0)
            return true;
    return false;
}

enum tc_status tc_call_filter_init(struct tc_call_filter *calls, const struct tc_filter *filter,
                                   struct tc_error *err) {
    *calls = (struct tc_call_filter){.max_depth = filter->max_depth};
    if (filter->to_ns != 0 && filter->to_ns <= filter->from_ns)
        return TC_FAIL(err, TC_INVALID, "--to must come after --from");
    TC_TRY(compile(&calls->focus, filter->focus, err));
    return compile(&calls->hide, filter->hide, err);
}

void tc_call_filter_deinit(struct tc_call_filter *calls) {
    free_patterns(&calls->focus);
    free_patterns(&calls->hide);
}

/* glibc's regexec reports a lack of memory as no match. */
enum tc_status tc_call_filter_mark(const struct tc_call_filter *calls, struct tc_function *function,
                                   struct tc_error *err) {
    errno = 0;
    function->hidden = matches(&calls->hide, function->name);
    function->in_focus = calls->focus.list.count == 0 || matches(&calls->focus, function->name);
    return errno == ENOMEM ? TC_FAIL_NOMEM(err) : TC_OK;
}

bool tc_filter_takes_thread(const struct tc_filter *filter, const struct tc_thread *thread) {
    if (filter->threads.count == 0)
        return true;
    char ids[32];
    snprintf(ids, sizeof ids, "%" PRIu32 "/%" PRIu32, thread->pid, thread->tid);
    for (size_t i = 0; i < filter->threads.count; i++) {
        const char *wanted = filter->threads.items[i];
        if (strcmp(wanted, ids) == 0 || strcmp(wanted, strchr(ids, '/') + 1) == 0 ||
            strcmp(wanted, thread->name) == 0)
            return true;
    }
    return false;
}

/* A call that ends just as the window begins is outside, and so then must be all that it holds. */
size_t tc_clip_steps(struct tc_time_window window, struct tc_step *steps, size_t count) {
    if (window.from == 0 && window.to == UINT64_MAX)
        return count;
    struct tc_step *kept = steps;
    for (const struct tc_step *step = steps; step < steps + count; step++) {
        const uint64_t start = step->start_ns;
        const uint64_t end = start + step->duration_ns;
        if (start >= window.to ||
            end + (step->kind == TC_STEP_INSTANT || window.from == 0) <= window.from)
            continue;
        if (kept != step)
            *kept = *step;
        if (TC_UNLIKELY(start < window.from || end > window.to)) {
            kept->start_ns = tc_max(start, window.from);
            kept->duration_ns = tc_min(end, window.to) - kept->start_ns;
            kept->partial = true;
        }
        kept++;
    }
    return (size_t)(kept - steps);
}

/* Functions without names are matched by id, which is right only for the logs of one program. */
#include "backend/steps.h"
#include "base/digits.h"

#include <string.h>

/* The logs that have such functions. */
struct census {
    const struct tc_log *first;
    size_t count;
    bool has_two_processes, has_two_file_names;
};

/* XRay names a log xray-log.PROGRAM.XXXXXX. */
static bool are_named_for_one_program(const struct tc_log *a, const struct tc_log *b) {
    static const char prefix[] = "xray-log.";
    const char *name = basename(a->name);
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    const char *end = strrchr(name + strlen(prefix), '.');
    return end != NULL && strncmp(name, basename(b->name), (size_t)(end + 1 - name)) == 0;
}

/* Older versions of XRay log no pid. */
static bool are_of_one_process(const struct tc_log *a, const struct tc_log *b) {
    const uint32_t pid = a->threads.items[0].id.pid;
    return pid != 0 && pid == b->threads.items[0].id.pid;
}

static enum tc_status count_logs(const struct tc_profile *profile, struct census *census,
                                 struct tc_error *err) {
    const struct tc_trace *trace = profile->query.trace;
    bool *has_unnamed = calloc(TC_SPACE_FIRST_LOG + trace->logs.count, sizeof *has_unnamed);
    if (has_unnamed == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < profile->functions.ids.count; i++)
        if (profile->functions.ids.items[i].about.symbol == NULL)
            has_unnamed[profile->functions.ids.items[i].space] = true;
    for (size_t i = 0; i < trace->logs.count; i++) {
        const struct tc_log *log = &trace->logs.items[i];
        if (log->id_space == TC_SPACE_STORE || !has_unnamed[log->id_space] ||
            log->threads.count == 0)
            continue;
        if (census->count++ == 0)
            census->first = log;
        census->has_two_processes |= !are_of_one_process(census->first, log);
        census->has_two_file_names |= !are_named_for_one_program(census->first, log);
    }
    free(has_unnamed);
    return TC_OK;
}

enum tc_status tc_profile_advise_on_unnamed(struct tc_profile *profile,
                                            const struct tc_profile *const *parts, size_t count,
                                            struct tc_error *err) {
    struct census census = {0};
    for (size_t i = 0; i < count; i++)
        TC_TRY(count_logs(parts[i], &census, err));
    if (census.count < 2 || !census.has_two_processes || !census.has_two_file_names)
        return TC_OK;
    const char *notice = tc_arena_format(
        &profile->strings,
        "%s and %zu other log%s: functions without names are matched by id, which is right only "
        "if the logs are of one program; -m FILE names them",
        census.first->name, census.count - 1, tc_plural(census.count - 1));
    return notice != NULL ? TC_PUSH(&profile->notices, notice, err) : TC_FAIL_NOMEM(err);
}

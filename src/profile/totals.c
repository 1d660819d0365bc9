/* A profile's totals by function, which some logs state themselves. */
#include "profile/totals.h"

#include "trie/groups.h"

/* A compiler's own totals include the scopes that were too short for its file. */
static bool uses_stated_totals(const struct tc_profile *self) {
    const struct tc_options *options = &self->options;
    return !self->query.trace->lacks_totals && self->query.tracks.count > 0 && !options->detail &&
           options->filter.threads.count == 0 && !tc_filter_changes_calls(&options->filter);
}

static struct tc_qualified_id stated_id(const struct tc_profile *self, size_t index) {
    return (struct tc_qualified_id){TC_SPACE_STORE,
                                    self->query.trace->store.totals.items[index].function};
}

enum tc_status tc_profile_add_stated_functions(struct tc_profile *self, struct tc_error *err) {
    if (!uses_stated_totals(self))
        return TC_OK;
    struct tc_spelled_id spelled = {0};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < self->query.trace->store.totals.count && status == TC_OK; i++) {
        uint32_t function;
        if (tc_functions_find(&self->functions, stated_id(self, i), &function))
            continue;
        status = tc_functions_spell(&self->functions, stated_id(self, i), &spelled, err);
        if (status == TC_OK)
            status = tc_functions_add(&self->functions, &spelled, err);
    }
    tc_spelled_id_deinit(&spelled);
    return status;
}

static int compare_functions(const void *a, const void *b) {
    return tc_compare(((const struct tc_total *)a)->function,
                      ((const struct tc_total *)b)->function);
}

/* Several stated names can have one label. Returns how many totals are left. */
static size_t sum_by_function(struct tc_total *totals, size_t count) {
    qsort(totals, count, sizeof *totals, compare_functions);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || totals[kept - 1].function != totals[i].function) {
            totals[kept++] = totals[i];
            continue;
        }
        struct tc_total *sum = &totals[kept - 1];
        sum->outermost_calls += totals[i].outermost_calls;
        sum->total_ns = tc_min(sum->total_ns + totals[i].total_ns, TC_MAX_TIME_NS);
    }
    return kept;
}

enum tc_status tc_profile_totals(const struct tc_profile *profile, struct tc_total **totals,
                                 size_t *count, struct tc_error *err) {
    if (!uses_stated_totals(profile))
        return tc_trie_totals(profile->stacks.items[0].trie, totals, count, err);
    *count = profile->query.trace->store.totals.count;
    *totals = calloc(*count, sizeof **totals);
    if (*totals == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < *count; i++) {
        (*totals)[i] = profile->query.trace->store.totals.items[i];
        tc_functions_find(&profile->functions, stated_id(profile, i), &(*totals)[i].function);
    }
    *count = sum_by_function(*totals, *count);
    qsort(*totals, *count, sizeof **totals, tc_compare_totals);
    return TC_OK;
}

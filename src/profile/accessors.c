/* What a backend sees of a profile. */
#include "profile/profile.h"

const struct tc_trace *tc_profile_trace(const struct tc_profile *profile) {
    return profile->query.trace;
}

const struct tc_backend *tc_profile_backend(const struct tc_profile *profile) {
    return profile->backend;
}

const struct tc_options *tc_profile_options(const struct tc_profile *profile) {
    return &profile->options;
}

size_t tc_profile_thread_count(const struct tc_profile *profile) {
    return profile->query.tracks.count;
}

const struct tc_thread *tc_profile_thread(const struct tc_profile *profile, size_t index) {
    return &profile->query.tracks.items[index]->track->about;
}

const struct tc_thread_summary *tc_profile_thread_summary(const struct tc_profile *profile,
                                                          size_t index) {
    return &profile->tracks[index].summary;
}

bool tc_profile_has_counts(const struct tc_profile *profile) {
    return !profile->query.trace->lacks_counts || profile->options.weight == TC_WEIGHT_COUNT;
}

size_t tc_profile_stacks_count(const struct tc_profile *profile) {
    return profile->stacks.count;
}

const struct tc_stacks *tc_profile_stacks(const struct tc_profile *profile, size_t index) {
    return &profile->stacks.items[index];
}

size_t tc_profile_function_count(const struct tc_profile *profile) {
    return profile->functions.list.count;
}

const struct tc_function *tc_profile_function(const struct tc_profile *profile, size_t index) {
    return &profile->functions.list.items[index];
}

size_t tc_profile_id_count(const struct tc_profile *profile) {
    return profile->functions.ids.count;
}

const struct tc_logged_id *tc_profile_id(const struct tc_profile *profile, size_t index) {
    return &profile->functions.ids.items[index].about;
}

const struct tc_function *tc_profile_find_function(const struct tc_profile *profile, size_t log,
                                                   uint32_t id) {
    const struct tc_qualified_id qualified = {profile->query.trace->logs.items[log].id_space, id};
    uint32_t index;
    return tc_functions_find(&profile->functions, qualified, &index)
               ? &profile->functions.list.items[index]
               : NULL;
}

uint64_t tc_profile_repairs(const struct tc_profile *profile, enum tc_repair kind) {
    uint64_t count = 0;
    for (size_t i = 0; i < profile->query.trace->logs.count; i++)
        count += profile->repairs[i].counts[kind];
    return count;
}

uint64_t tc_profile_log_repairs(const struct tc_profile *profile, size_t log, enum tc_repair kind) {
    return profile->repairs[log].counts[kind];
}

uint64_t tc_profile_first_damage(const struct tc_profile *profile, size_t log) {
    return profile->repairs[log].first_damage;
}

const char *tc_profile_notice(const struct tc_profile *profile, size_t index) {
    return index < profile->notices.count ? profile->notices.items[index] : NULL;
}

const char *tc_profile_advice(const struct tc_profile *profile, size_t index) {
    return tc_profile_notice(profile, profile->first_advice + index);
}

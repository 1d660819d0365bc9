/* A profile's life: it is made for a backend, and written by it. */
#include "backend/create.h"

#include "backend/steps.h"
#include "event/reader.h"
#include "timeline/calls.h"
#include "timeline/stored.h"

struct request {
    const struct tc_backend *backend;
    const struct tc_options *options;
    struct tc_profile *profile;
};

static enum tc_status check_request(const struct request *request, struct tc_error *err) {
    if (request->backend == NULL)
        return TC_FAIL(err, TC_INVALID, "no such output format");
    TC_TRY(TC_CHECK_ROOM(request->backend, "tc_backend", err));
    if (request->backend->payload != NULL && request->backend->payload->merge == NULL)
        return TC_FAIL(err, TC_INVALID, "a backend's payload needs a `merge` function");
    if (request->options == NULL)
        return TC_OK;
    if (request->options->max_bytes != 0 && (request->backend->traits & TC_WRITES_TIMELINE) == 0)
        return TC_FAIL(err, TC_INVALID,
                       "--max-size applies only to timelines, not to the %s format",
                       request->backend->name);
    TC_TRY(TC_CHECK_ROOM(&request->options->filter, "tc_filter", err));
    return TC_CHECK_ROOM(request->options, "tc_options", err);
}

/* NULL if none does. */
static const char *option_that_needs_times(const struct tc_options *options) {
    if (tc_filter_has_window(&options->filter))
        return options->filter.from_ns > 0 ? "--from" : "--to";
    if (options->slowest > 0)
        return "--slowest";
    return options->recursive_only ? "--recursive-calls-only" : NULL;
}

/* Refuses what an input of sums cannot give. */
static enum tc_status check_sums(const struct tc_profile *profile, const struct tc_trace *trace,
                                 struct tc_error *err) {
    if (tc_profile_has_trait(profile, TC_WRITES_TIMELINE) ||
        tc_profile_has_trait(profile, TC_WRITES_RECORDS))
        return tc_timeline_check(trace, err);
    const char *option = option_that_needs_times(&profile->options);
    if (trace->sums == NULL || option == NULL)
        return TC_OK;
    return TC_FAIL(err, TC_MALFORMED,
                   "%s: this input (%s) holds sums per stack, and %s needs the times of calls; "
                   "leave it out, or use it on a log of events",
                   trace->sums->name, trace->sums->reader->name, option);
}

/* The one pass over the logs that every profile needs. */
static enum tc_status aggregate(void *context, const struct tc_trace *trace, struct tc_error *err) {
    struct request *request = context;
    struct tc_profile *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->backend = request->backend;
    if (request->options != NULL)
        self->options = *request->options;
    if (tc_profile_has_trait(self, TC_WRITES_TIMELINE))
        self->options.granularity_ns = tc_max(self->options.granularity_ns, trace->granularity_ns);
    enum tc_status status = check_sums(self, trace, err);
    if (status == TC_OK)
        status = tc_profile_init(self, trace, err);
    if (status == TC_OK)
        request->profile = self;
    else
        tc_profile_destroy(self);
    return status;
}

static bool has_events(const struct tc_profile *profile) {
    for (size_t i = 0; i < profile->query.tracks.count; i++)
        if (!tc_log_holds_sums(profile->query.tracks.items[i]->track->log))
            return true;
    return false;
}

static enum tc_status add_calls(struct tc_profile *self, struct tc_error *err) {
    const struct tc_payload_ops *payload = self->backend->payload;
    const struct tc_log *sums = self->query.trace->sums;
    if (payload == NULL || payload->add_call == NULL || !has_events(self))
        return TC_OK;
    if (sums != NULL)
        return TC_FAIL(err, TC_MALFORMED,
                       "%s: this input (%s) holds sums per stack, and `add_call` needs the times "
                       "of calls; make a profile of it alone, and merge that",
                       sums->name, sums->reader->name);
    return tc_timeline_visit_calls(self, payload->add_call, self->options.payload_context, err);
}

static enum tc_status complete(struct tc_profile *self, struct tc_error *err) {
    TC_TRY(tc_profile_report_repairs(self, err));
    TC_TRY(add_calls(self, err));
    if (self->options.max_bytes != 0)
        TC_TRY(tc_profile_fit_budget(self, err));
    TC_TRY(tc_profile_advise(self, err));
    return tc_profile_advise_on_unnamed(self, (const struct tc_profile *[]){self}, 1, err);
}

static enum tc_status hand_over(struct tc_profile *self, struct tc_profile **profile,
                                struct tc_error *err) {
    const enum tc_status status = complete(self, err);
    if (status == TC_OK)
        *profile = self;
    else
        tc_profile_destroy(self);
    return status;
}

enum tc_status tc_profile_create(const struct tc_trace *trace, const struct tc_backend *backend,
                                 const struct tc_options *options, struct tc_profile **profile,
                                 struct tc_error *err) {
    struct request request = {backend, options, NULL};
    TC_TRY(check_request(&request, err));
    TC_TRY(aggregate(&request, trace, err));
    return hand_over(request.profile, profile, err);
}

/* The aggregate pass decodes every event, and so can check a sampled index, unless it leaves
 * threads out. */
enum tc_status tc_profile_open_with(const struct tc_trace_options *sources,
                                    const struct tc_reader *const *readers,
                                    const struct tc_backend *backend,
                                    const struct tc_options *options, struct tc_profile **profile,
                                    struct tc_error *err) {
    struct request request = {backend, options, NULL};
    const struct tc_first_query query = {
        aggregate, &request, .reads_all = options == NULL || options->filter.threads.count == 0};
    struct tc_trace *trace;
    TC_TRY(check_request(&request, err));
    TC_TRY(tc_trace_create(sources, readers, &query, &trace, err));
    request.profile->own_trace = trace;
    return hand_over(request.profile, profile, err);
}

void tc_profile_destroy(struct tc_profile *profile) {
    if (profile == NULL)
        return;
    tc_profile_deinit(profile);
    tc_stored_timeline_destroy(profile->stored);
    free(profile->notices.items);
    tc_arena_deinit(&profile->strings);
    tc_trace_close(profile->own_trace);
    free(profile);
}

static enum tc_status write_filtered_records(const struct tc_profile *profile,
                                             struct tc_output *out, struct tc_error *err) {
    struct tc_options options = profile->options;
    options.filter = (struct tc_filter){0};
    options.strict = false; /* the logs have passed; a call that the window clips is no repair */
    struct tc_trace *trace;
    struct tc_profile *derived = NULL;
    TC_TRY(tc_profile_derive_trace(profile, &trace, err));
    enum tc_status status = tc_profile_create(trace, profile->backend, &options, &derived, err);
    if (status == TC_OK)
        status = profile->backend->write(derived, out, err);
    tc_output_flush(out); /* it may hold labels on loan */
    tc_profile_destroy(derived);
    tc_trace_close(trace);
    return status;
}

enum tc_status tc_profile_write(const struct tc_profile *profile, struct tc_output *out,
                                struct tc_error *err) {
    if (profile->backend->write == NULL)
        return TC_FAIL(err, TC_INVALID, "the backend has no `write` function");
    const enum tc_status status = tc_profile_filters_records(profile)
                                      ? write_filtered_records(profile, out, err)
                                      : profile->backend->write(profile, out, err);
    tc_output_flush(out);
    TC_TRY(status);
    TC_TRY(tc_output_check(out, err));
    return tc_trace_check_unchanged(profile->query.trace, err);
}

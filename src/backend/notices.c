/* Words what the user should know about a profile. */
#include "backend/steps.h"
#include "base/digits.h"
#include "event/reader.h"

#include <inttypes.h>

enum { MOST_DAMAGE_LISTED = 10, LEAST_PILE = 16, LEAST_LEAVES = 16 };

struct wording {
    struct tc_profile *profile;
    struct tc_output *text; /* the notice being worded */
};

/* Makes a notice of the text, if there is any. */
static enum tc_status post(struct wording *self, struct tc_error *err) {
    size_t size;
    const char *text = tc_output_text(self->text, &size);
    TC_TRY(tc_output_check(self->text, err));
    if (size == 0)
        return TC_OK;
    const char *notice = tc_arena_copy(&self->profile->strings, text, size);
    tc_output_truncate(self->text, 0);
    return notice == NULL ? TC_FAIL_NOMEM(err) : TC_PUSH(&self->profile->notices, notice, err);
}

/* Names the first of `count` logs. */
static void name_logs(struct wording *self, const struct tc_log *first, size_t count) {
    tc_output_string(self->text, first->name);
    if (count > 1)
        tc_output_format(self->text, " and %zu other log%s", count - 1, tc_plural(count - 1));
    tc_output_string(self->text, ": ");
}

static void list_omissions(struct wording *self, const struct tc_log *log, const char *before) {
    for (size_t i = 0; i < log->omissions.count; i++)
        tc_output_format(self->text, "%s%s", i == 0 ? before : "; ", log->omissions.items[i].text);
}

/* Tail exits are in every optimized program, so they alone are not worth a notice. */
static enum tc_status word_repairs(struct wording *self, struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    struct tc_repairs sum = {0};
    size_t named = 0; /* the first damaged log, or else the first repaired one */
    size_t count = 0;
    for (size_t i = profile->query.trace->logs.count; i-- > 0;) {
        const struct tc_repairs *repairs = &profile->repairs[i];
        if (!tc_repairs_any(repairs, TC_REPAIR_TIME_STEPPED_BACK))
            continue;
        named = repairs->first_damage != 0 || sum.first_damage == 0 ? i : named;
        tc_repairs_add(&sum, repairs);
        count++;
    }
    if (count == 0)
        return TC_OK;
    const bool refused = profile->options.strict && tc_repairs_any(&sum, TC_REPAIR_SKIPPED_FRAME);
    sum.first_damage = profile->repairs[named].first_damage;
    name_logs(self, &profile->query.trace->logs.items[named], count);
    tc_output_string(self->text, refused ? "--strict refuses these repairs: " : "repaired: ");
    tc_repairs_describe(&sum, "; ", self->text);
    for (size_t i = named + 1, listed = 0;
         i < profile->query.trace->logs.count && listed < MOST_DAMAGE_LISTED; i++) {
        if (profile->repairs[i].first_damage == 0)
            continue;
        tc_output_format(self->text, "; also %s at byte %" PRIu64,
                         profile->query.trace->logs.items[i].name,
                         profile->repairs[i].first_damage);
        listed++;
    }
    if (sum.has_short_buffers)
        tc_output_string(
            self->text,
            ". The likely cause: XRay drops a buffer's last 16 bytes for each typed event in it");
    if (refused)
        for (size_t i = 0; i < profile->query.trace->logs.count; i++)
            list_omissions(self, &profile->query.trace->logs.items[i], ". ");
    if (refused)
        return TC_FAIL(err, TC_MALFORMED, "%s", tc_output_text(self->text, NULL));
    return post(self, err);
}

/* Starts a notice about the logs that pass `test`, and returns the first, or NULL if none does. */
static const struct tc_log *about_logs(struct wording *self, bool (*test)(const struct tc_log *)) {
    const struct tc_trace *trace = self->profile->query.trace;
    const struct tc_log *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < trace->logs.count; i++)
        if (test(&trace->logs.items[i]) && count++ == 0)
            first = &trace->logs.items[i];
    if (first != NULL)
        name_logs(self, first, count);
    return first;
}

static bool is_empty(const struct tc_log *log) {
    return log->threads.count == 0;
}

static bool is_empty_xray_log(const struct tc_log *log) {
    return is_empty(log) && log->naming != TC_NAMED_BY_STORE && !log->is_recording;
}

static bool is_empty_recording(const struct tc_log *log) {
    return is_empty(log) && log->is_recording && log->omissions.count == 0;
}

static bool has_stripped_functions(const struct tc_log *log) {
    for (size_t i = 0; i < log->addresses.count; i++)
        if (log->addresses.items[i].build_id != NULL)
            return true;
    return false;
}

static bool is_no_trace(const struct tc_log *log) {
    return log->is_no_trace;
}

static bool is_in_ticks(const struct tc_log *log) {
    return !is_empty(log) && log->clock.source == TC_CLOCK_UNKNOWN;
}

static bool was_measured(const struct tc_log *log) {
    return log->clock.source == TC_CLOCK_MEASURED;
}

static bool has_nominal_frequency(const struct tc_log *log) {
    return log->clock.source == TC_CLOCK_HEADER && log->clock.hz == TC_NS_PER_SECOND &&
           log->clock.origin_ticks > TC_LATEST_REAL_TIME_NS;
}

static bool is_on_real_time(const struct tc_log *log) {
    return log->clock.source == TC_CLOCK_REAL_TIME;
}

static bool is_off_real_time(const struct tc_log *log) {
    return !is_empty(log) && !log->reader->stands_alone && log->clock.origin_unix_ns == 0;
}

static bool has_instants(const struct tc_profile *profile) {
    for (size_t i = 0; i < profile->query.trace->logs.count; i++)
        if (profile->repairs[i].has_instants)
            return true;
    return false;
}

static enum tc_status advise_on_recordings(struct wording *self, struct tc_error *err) {
    const struct tc_trace *trace = self->profile->query.trace;
    for (const struct tc_log *log = trace->logs.items; log < trace->logs.items + trace->logs.count;
         log++) {
        if (log->omissions.count > 0)
            name_logs(self, log, 1);
        list_omissions(self, log, "");
        TC_TRY(post(self, err));
    }
    if (about_logs(self, is_empty_recording) != NULL)
        tc_output_string(self->text, "the log is empty: " TC_NO_CALLS_ADVICE);
    TC_TRY(post(self, err));
    if (about_logs(self, has_stripped_functions) == NULL)
        return TC_OK;
    tc_output_string(self->text, "some functions have no names, as their file was stripped; ");
    if (trace->other_build != NULL)
        tc_output_format(self->text, "%s is not that file: its build id differs",
                         trace->other_build);
    else
        tc_output_string(self->text, "give an unstripped copy with -m, or its --debug-file");
    return post(self, err);
}

static enum tc_status advise_on_losses(struct wording *self, struct tc_error *err) {
    const struct tc_trace *trace = self->profile->query.trace;
    for (size_t i = 0; i < trace->logs.count; i++) {
        const struct tc_repairs *repairs = &self->profile->repairs[i];
        const char *name = trace->logs.items[i].name;
        if (repairs->lost_events > 0)
            tc_output_format(self->text, "%s: damage took %s event%s, over %s of thread time", name,
                             tc_count_text(repairs->lost_events).text,
                             tc_plural(repairs->lost_events),
                             tc_duration_text(repairs->lost_ns, trace->in_ticks).text);
        TC_TRY(post(self, err));
        if (repairs->lost_facts > 0)
            tc_output_format(self->text, "%s: damage took names or other facts of the log", name);
        TC_TRY(post(self, err));
    }
    return TC_OK;
}

static enum tc_status advise_on_logs(struct wording *self, struct tc_error *err) {
    const struct tc_trace *trace = self->profile->query.trace;
    if (about_logs(self, is_no_trace) != NULL)
        tc_output_string(self->text, "skipped, as no trace");
    TC_TRY(post(self, err));
    if (about_logs(self, is_empty_xray_log) != NULL)
        tc_output_string(
            self->text,
            "the log is empty. Usual causes: XRAY_OPTIONS lacks patch_premain=true; the program "
            "ended by _exit, abort or a signal; it was built without "
            "-fxray-instruction-threshold=1; or every call was under func_duration_threshold_us");
    TC_TRY(post(self, err));
    if (about_logs(self, is_in_ticks) != NULL)
        tc_output_string(self->text, "the clock's frequency is unknown, so all times are in ticks; "
                                     "--frequency HZ converts them");
    TC_TRY(post(self, err));
    const struct tc_log *measured = about_logs(self, was_measured);
    if (measured != NULL)
        tc_output_format(self->text, "using the measured frequency, %s Hz; the header says %s Hz",
                         tc_count_text(measured->clock.hz).text,
                         tc_count_text(measured->timer.hz).text);
    TC_TRY(post(self, err));
    if (about_logs(self, has_nominal_frequency) != NULL)
        tc_output_string(self->text,
                         "the header says 1 GHz, but the timestamps are no dates; for a "
                         "log from s390x, give --frequency 4.096GHz");
    TC_TRY(post(self, err));
    if ((self->profile->backend->traits & TC_DROPS_INSTANTS) != 0 && has_instants(self->profile))
        tc_output_format(self->text, "the %s format has no place for the custom and typed events",
                         self->profile->backend->name);
    TC_TRY(post(self, err));
    if (trace->given_hz != 0 && about_logs(self, is_on_real_time) != NULL)
        tc_output_string(self->text, "--frequency does not apply to the real-time clock");
    TC_TRY(post(self, err));
    if (trace->logs.count > 1 && (self->profile->backend->traits & TC_WRITES_TIMELINE) != 0 &&
        about_logs(self, is_off_real_time) != NULL)
        tc_output_string(self->text,
                         "no real time, so the logs line up by raw timestamps, which is "
                         "right only if they are from one machine and one boot");
    return post(self, err);
}

/* Of the stacks that are long enough to have a call in the timeline. */
static uint32_t deepest_shown(const struct tc_profile *profile) {
    uint32_t deepest = 0;
    for (struct tc_walk walk = tc_walk_start(profile->stacks.items[0].trie); tc_walk_next(&walk);)
        if (walk.node->total_ns >= profile->options.granularity_ns)
            deepest = (uint32_t)tc_max(deepest, walk.node->depth);
    return deepest;
}

static bool shows_any_call(const struct tc_profile *profile) {
    for (size_t i = 0; i < profile->stacks.count; i++)
        if (tc_trie_node_count(profile->stacks.items[i].trie) > 1)
            return true;
    return false;
}

static enum tc_status advise_on_piles(struct wording *self, struct tc_error *err) {
    const struct tc_query *query = &self->profile->query;
    const struct tc_resolved_track *deepest = NULL;
    for (size_t i = 0; i < query->tracks.count; i++)
        if (query->tracks.items[i]->inference.piled_frames >=
            (deepest != NULL ? deepest->inference.piled_frames + 1 : LEAST_PILE))
            deepest = query->tracks.items[i];
    if (deepest != NULL)
        tc_output_format(
            self->text,
            "%s: %s calls stay open, one inside the other. Unless that is a recursion, "
            "exceptions or longjmp left them; give the program itself with -m, as its code tells",
            deepest->track->log->name, tc_count_text(deepest->inference.piled_frames).text);
    return post(self, err);
}

static enum tc_status advise_on_tail_calls(struct wording *self, struct tc_error *err) {
    const struct tc_query *query = &self->profile->query;
    for (size_t i = 0; i < query->tracks.count; i++) {
        const struct tc_resolved_track *resolved = query->tracks.items[i];
        const struct tc_log *log = resolved->track->log;
        if (!resolved->follows_jumps || (resolved->marker == NULL && !log->has_jump_marks) ||
            log->is_recording || !resolved->first_events.lacks_short_calls ||
            resolved->first_events.leaves < LEAST_LEAVES ||
            resolved->repairs.counts[TC_REPAIR_TAIL_EXIT] == 0)
            continue;
        tc_output_format(
            self->text,
            "%s: it seems to lack short calls. Where XRay dropped a short tail call, a later "
            "call of that function may be nested in its place; log with "
            "func_duration_threshold_us=0, or use --tail-calls flat",
            log->name);
        break;
    }
    return post(self, err);
}

static enum tc_status advise_on_selection(struct wording *self, struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    if (profile->query.tracks.count > 0 && tc_filter_changes_calls(&profile->options.filter) &&
        !shows_any_call(profile))
        tc_output_string(self->text, "the filters leave no calls");
    TC_TRY(post(self, err));
    if (profile->options.max_bytes != 0 && profile->calls_left_out == 0)
        tc_output_format(self->text, "all calls fit as %s, at --granularity %" PRIu64 "ns",
                         profile->backend->name, profile->options.granularity_ns);
    else if (profile->options.max_bytes != 0)
        tc_output_format(self->text,
                         "--granularity %" PRIu64 "ns fits as %s: it keeps %s of %s calls",
                         profile->options.granularity_ns, profile->backend->name,
                         tc_count_text(profile->calls_kept).text,
                         tc_count_text(profile->calls_kept + profile->calls_left_out).text);
    TC_TRY(post(self, err));
    const uint32_t most = profile->backend->viewer.depth;
    if (most != 0 && deepest_shown(profile) > most)
        tc_output_format(self->text,
                         "calls nest %" PRIu32 " deep, and some viewers go wrong past %" PRIu32
                         "; --max-depth %" PRIu32 " cuts them off",
                         deepest_shown(profile), most, most);
    return post(self, err);
}

/* What one object's map fails to name. */
struct unnamed {
    size_t ids, without_symbol;
    uint32_t highest_missing;
    bool in_doubt;
};

static void advise_on_object(struct wording *self, uint32_t object, const struct unnamed *unnamed,
                             uint64_t impossible_events) {
    const struct tc_map *map = self->profile->query.trace->symbols.objects[object];
    if (unnamed->in_doubt)
        tc_output_format(self->text,
                         "an FDR log cannot tell object %" PRIu32 " from object %" PRIu32
                         " and others 16 apart, so they have no names; record in basic mode",
                         object, object + 16);
    else if (map == NULL && object == 0)
        tc_output_string(self->text, "the executable has no names; give it with -m FILE");
    else if (map == NULL)
        tc_output_format(self->text,
                         "shared object %" PRIu32 " has no names; give it with -m %" PRIu32 "=FILE",
                         object, object);
    else if (unnamed->highest_missing > 0)
        tc_output_format(
            self->text,
            "%s does not fit the log, so names may be wrong: it has %zu function%s and "
            "the log has id %" PRIu32 ". Pass the very build that was traced",
            map->path, map->functions.count, tc_plural(map->functions.count),
            unnamed->highest_missing);
    else if (impossible_events > 0)
        tc_output_format(self->text,
                         "%s does not fit the log, so names may be wrong: its functions cannot end "
                         "as the log says they did. Pass the very build that was traced",
                         map->path);
    else if (unnamed->without_symbol > 0)
        tc_output_format(self->text, "%s has no symbol for %zu logged function%s; %s", map->path,
                         unnamed->without_symbol, tc_plural(unnamed->without_symbol),
                         map->binary.elf != NULL
                             ? "is it stripped? See --debug-file"
                             : "is it stripped, or a map extracted without --symbolize?");
}

static enum tc_status advise_on_names(struct wording *self, struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    const struct tc_symbols *symbols = &profile->query.trace->symbols;
    struct unnamed objects[TC_OBJECT_COUNT] = {0};
    for (size_t i = 0; i < profile->functions.ids.count; i++) {
        const struct tc_qualified_id id = tc_known_id_qualified(&profile->functions.ids.items[i]);
        const struct tc_map_function *function = tc_id_in_maps(profile->query.trace, id);
        if (function == NULL && tc_id_symbol(profile->query.trace, id) != NULL)
            continue;
        struct unnamed *object =
            &objects[function != NULL && function->id == id.id ? 0 : tc_object_of(id.id)];
        object->ids++;
        object->in_doubt |= tc_id_is_in_doubt(profile->query.trace, id);
        object->without_symbol += tc_id_symbol(profile->query.trace, id) == NULL;
        if (function == NULL)
            object->highest_missing =
                (uint32_t)tc_max(object->highest_missing, tc_number_in_object(id.id));
    }
    uint64_t impossible_events = 0;
    for (size_t i = 0; i < profile->query.tracks.count; i++)
        impossible_events += profile->query.tracks.items[i]->first_events.impossible;
    for (uint32_t object = 0; object < TC_OBJECT_COUNT && symbols->count > 0; object++) {
        if (objects[object].ids > 0)
            advise_on_object(self, object, &objects[object],
                             symbols->count == 1 ? impossible_events : 0);
        TC_TRY(post(self, err));
    }
    return TC_OK;
}

static enum tc_status word_advice(struct wording *self, struct tc_error *err) {
    self->profile->first_advice = self->profile->notices.count;
    TC_TRY(advise_on_recordings(self, err));
    TC_TRY(advise_on_losses(self, err));
    TC_TRY(advise_on_logs(self, err));
    TC_TRY(advise_on_piles(self, err));
    TC_TRY(advise_on_tail_calls(self, err));
    TC_TRY(advise_on_selection(self, err));
    return advise_on_names(self, err);
}

static enum tc_status word(struct tc_profile *profile,
                           enum tc_status (*notices)(struct wording *, struct tc_error *),
                           struct tc_error *err) {
    struct wording wording = {.profile = profile};
    TC_TRY(tc_output_create_memory(&wording.text, err));
    const enum tc_status status = notices(&wording, err);
    tc_output_destroy(wording.text);
    return status;
}

enum tc_status tc_profile_report_repairs(struct tc_profile *profile, struct tc_error *err) {
    return word(profile, word_repairs, err);
}

enum tc_status tc_profile_advise(struct tc_profile *profile, struct tc_error *err) {
    return word(profile, word_advice, err);
}

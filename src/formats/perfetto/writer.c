/* Perfetto's TrackEvent protobuf. Each thread is a sequence of packets with its own interned names,
 * default track and clock of steps, so a plain event is only a time step, a type and a name's
 * number. Ties keep file order, which makes touching and zero-length calls exact. */
#include "backend/writing.h"
#include "formats/protobuf.h"
#include "io/text.h"

#include <stdio.h>

enum { TRACE_PACKET = 1 };
enum {
    PACKET_CLOCKS = 6,
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_CLOCK_ID = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60
};
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_ORDERING = 11,
    TRACK_RANK = 12,
    ORDER_BY_RANK = 3
};
enum { DESCRIBED_PID = 1, DESCRIBED_TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6 };
enum {
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_NUMBER = 10,
    EVENT_TRACK = 11,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23
};
enum { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3 };
enum { ANNOTATION_NUMBER = 3, ANNOTATION_DOUBLE = 5, ANNOTATION_STRING = 6, ANNOTATION_NAME = 10 };
enum { INTERNED_NAME = 2, NAME_NUMBER = 1, NAME_TEXT = 2, DEFAULTS_EVENT = 11 };
enum {
    SNAPSHOT_CLOCK = 1,
    CLOCK_ID = 1,
    CLOCK_TIME = 2,
    CLOCK_INCREMENTAL = 3,
    BOOT_CLOCK = 6,
    STEP_CLOCK = 64
};
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };

enum { PACKET_BYTES = 32 * TC_PROTO_FIELD_BYTES, ARGUMENT_BYTES = 4 * TC_PROTO_FIELD_BYTES };

/* Tracks: 2n + 2 is thread n, 2n + 3 its process; totals come from TOTALS_TRACK on. Sequences: n +
 * 2 is thread n. */
#define TOTALS_TRACK (UINT64_C(1) << 40)
enum { SHARED_SEQUENCE = 1 };

/* Starts a packet with room for `extra` more bytes. NULL after a failure. */
static char *open_packet(struct tc_output *out, size_t extra) {
    char *at = tc_output_reserve(out, PACKET_BYTES + extra);
    return at != NULL ? tc_proto_open(at, TRACE_PACKET) : NULL;
}

/* A name from the trace, as valid text. `scratch` is a memory output. */
static const char *as_text(const char *name, struct tc_output *scratch) {
    tc_output_truncate(scratch, 0);
    tc_write_escaped(tc_escape_text, name, scratch);
    return tc_output_text(scratch, NULL);
}

static void describe(const struct tc_thread *thread, uint64_t track, bool as_process,
                     const char *name, struct tc_output *out) {
    char *packet = open_packet(out, strlen(name));
    if (packet == NULL)
        return;
    char *descriptor =
        tc_proto_open(tc_proto_number(packet, PACKET_SEQUENCE, SHARED_SEQUENCE), PACKET_TRACK);
    char *subject = tc_proto_open(tc_proto_number(descriptor, TRACK_UUID, track),
                                  as_process ? TRACK_PROCESS : TRACK_THREAD);
    char *at = tc_proto_number(subject, DESCRIBED_PID, thread->timeline_pid);
    if (!as_process)
        at = tc_proto_number(at, DESCRIBED_TID, thread->tid);
    at = tc_proto_string(at, as_process ? PROCESS_NAME : THREAD_NAME, name);
    out->next = tc_proto_close(packet, tc_proto_close(descriptor, tc_proto_close(subject, at)));
}

static enum tc_status describe_threads(const struct tc_profile *profile, struct tc_output *out,
                                       struct tc_error *err) {
    struct tc_output *scratch;
    TC_TRY(tc_output_create_memory(&scratch, err));
    for (size_t i = 0; i < tc_profile_thread_count(profile); i++) {
        const struct tc_thread *thread = tc_profile_thread(profile, i);
        if (i == 0 || thread->timeline_pid != tc_profile_thread(profile, i - 1)->timeline_pid)
            describe(thread, 2 * i + 3, true, as_text(thread->process_name, scratch), out);
        describe(thread, 2 * i + 2, false, as_text(thread->name, scratch), out);
    }
    const enum tc_status status = tc_output_check(scratch, err);
    tc_output_destroy(scratch);
    return status;
}

static char *put_clock(char *at, unsigned id) {
    char *clock = tc_proto_open(at, SNAPSHOT_CLOCK);
    at = tc_proto_number(tc_proto_number(clock, CLOCK_ID, id), CLOCK_TIME, 0);
    return tc_proto_close(clock, id == STEP_CLOCK ? tc_proto_number(at, CLOCK_INCREMENTAL, 1) : at);
}

/* All snapshots are at time 0: the importer rejects one that is earlier than another. */
static void start_sequence(size_t thread, struct tc_output *out) {
    char *packet = open_packet(out, 0);
    if (packet == NULL)
        return;
    char *at = tc_proto_number(tc_proto_number(packet, PACKET_SEQUENCE, thread + 2), PACKET_FLAGS,
                               STATE_CLEARED);
    char *defaults = tc_proto_open(at, PACKET_DEFAULTS);
    char *event =
        tc_proto_open(tc_proto_number(defaults, PACKET_CLOCK_ID, STEP_CLOCK), DEFAULTS_EVENT);
    at = tc_proto_close(defaults,
                        tc_proto_close(event, tc_proto_number(event, EVENT_TRACK, 2 * thread + 2)));
    char *clocks = tc_proto_open(at, PACKET_CLOCKS);
    out->next = tc_proto_close(
        packet, tc_proto_close(clocks, put_clock(put_clock(clocks, BOOT_CLOCK), STEP_CLOCK)));
}

static void intern_name(const struct tc_profile *profile, uint64_t sequence, uint32_t index,
                        struct tc_output *out) {
    const struct tc_function *function = tc_profile_function(profile, index);
    char *packet = open_packet(out, function->label_size);
    if (packet == NULL)
        return;
    char *interned =
        tc_proto_open(tc_proto_number(tc_proto_number(packet, PACKET_SEQUENCE, sequence),
                                      PACKET_FLAGS, NEEDS_STATE),
                      PACKET_INTERNED);
    char *name = tc_proto_open(interned, INTERNED_NAME);
    char *at = tc_proto_bytes(tc_proto_number(name, NAME_NUMBER, index + 1), NAME_TEXT,
                              function->label, function->label_size);
    out->next = tc_proto_close(packet, tc_proto_close(interned, tc_proto_close(name, at)));
}

static char *put_number_annotation(char *at, const char *name, uint64_t value) {
    char *annotation = tc_proto_open(at, EVENT_ANNOTATION);
    return tc_proto_close(annotation,
                          tc_proto_number(tc_proto_string(annotation, ANNOTATION_NAME, name),
                                          ANNOTATION_NUMBER, value));
}

/* Under `name` if it is UTF-8, otherwise as "hex". */
static char *put_text_annotation(char *at, const char *name, const char *bytes, size_t size) {
    const bool is_text = tc_text_is_utf8(bytes, size);
    char *annotation = tc_proto_open(at, EVENT_ANNOTATION);
    char *value = tc_proto_open(
        tc_proto_string(annotation, ANNOTATION_NAME, is_text ? name : "hex"), ANNOTATION_STRING);
    at = is_text ? tc_put_bytes(value, bytes, size) : tc_put_hex(value, bytes, size);
    return tc_proto_close(annotation, tc_proto_close(value, at));
}

static char *put_instant(char *at, const struct tc_instant *instant) {
    at = tc_proto_string(tc_proto_number(at, EVENT_TYPE, TYPE_INSTANT), EVENT_NAME,
                         instant->typed ? "typed event" : "custom event");
    if (instant->typed)
        at = put_number_annotation(at, "type", instant->type);
    return put_text_annotation(at, "data", instant->data, instant->size);
}

static size_t most_extra_bytes(const struct tc_chunk *chunk, const struct tc_step *step) {
    if (TC_UNLIKELY(step->kind == TC_STEP_INSTANT))
        return 2 * chunk->instants[step->extra].size;
    return TC_UNLIKELY(tc_step_has_detail(step)) ? 2 * strlen(chunk->details[step->extra])
                                                 : (size_t)step->argument_count * ARGUMENT_BYTES;
}

static char *put_details(char *at, const struct tc_chunk *chunk, const struct tc_step *begin) {
    if (begin->has_detail)
        at = put_text_annotation(at, "detail", chunk->details[begin->extra],
                                 strlen(chunk->details[begin->extra]));
    if (begin->partial)
        at = tc_proto_string(at, EVENT_CATEGORY, "partial");
    for (size_t i = 0; i < begin->argument_count; i++) {
        char name[TC_NUMBER_BYTES];
        snprintf(name, sizeof name, "arg%zu", i);
        at = put_number_annotation(at, name, chunk->arguments[begin->extra + i]);
    }
    return at;
}

static void format_chunk(const void *profile, const struct tc_chunk *chunk, struct tc_output *out) {
    const uint64_t sequence = chunk->threads_before + 2;
    if (chunk->first)
        start_sequence(chunk->threads_before, out);
    size_t interned = 0;
    uint64_t now_ns = chunk->previous_ns;
    const struct tc_step *end = chunk->steps + chunk->step_count;
    for (const struct tc_step *step = chunk->steps; step < end; step++) {
        /* Just before its first use, since where chunks end depends on the number of jobs. */
        if (TC_UNLIKELY(interned < chunk->new_function_count) && step->kind == TC_STEP_BEGIN &&
            step->node->function == chunk->new_functions[interned])
            intern_name(profile, sequence, chunk->new_functions[interned++], out);
        const struct tc_instant *instant =
            step->kind == TC_STEP_INSTANT ? &chunk->instants[step->extra] : NULL;
        char *at = tc_output_reserve(out, PACKET_BYTES + most_extra_bytes(chunk, step));
        if (TC_UNLIKELY(at == NULL))
            return;
        char *packet = tc_proto_open(at, TRACE_PACKET);
        at = tc_proto_number(packet, PACKET_TIME, tc_step_time_ns(step) - now_ns);
        now_ns = tc_step_time_ns(step);
        char *event = tc_proto_open(tc_proto_number(tc_proto_number(at, PACKET_SEQUENCE, sequence),
                                                    PACKET_FLAGS, NEEDS_STATE),
                                    PACKET_EVENT);
        if (step->kind == TC_STEP_END) {
            at = tc_proto_number(event, EVENT_TYPE, TYPE_END);
        } else if (TC_LIKELY(instant == NULL)) {
            at = tc_proto_number(tc_proto_number(event, EVENT_TYPE, TYPE_BEGIN), EVENT_NAME_NUMBER,
                                 step->node->function + 1);
            if (TC_UNLIKELY(step->partial || step->has_detail || step->argument_count > 0))
                at = put_details(at, chunk, step);
        } else {
            at = put_instant(event, instant);
        }
        out->next = tc_proto_close(packet, tc_proto_close(event, at));
    }
}

static char *put_total_name(char *at, unsigned field, const struct tc_function *function) {
    char *name = tc_proto_open(at, field);
    return tc_proto_close(
        name, tc_put_bytes(TC_PUT_LITERAL(name, "Total "), function->label, function->label_size));
}

/* `function` is NULL for the parent of the others. */
static void describe_total(const struct tc_function *function, size_t rank, struct tc_output *out) {
    char *packet = open_packet(out, function != NULL ? function->label_size : 0);
    if (packet == NULL)
        return;
    char *track =
        tc_proto_open(tc_proto_number(packet, PACKET_SEQUENCE, SHARED_SEQUENCE), PACKET_TRACK);
    char *at = tc_proto_number(track, TRACK_UUID, TOTALS_TRACK + rank);
    if (function == NULL)
        at = tc_proto_number(tc_proto_string(at, TRACK_NAME, "Totals"), TRACK_ORDERING,
                             ORDER_BY_RANK);
    else
        at = tc_proto_number(
            tc_proto_number(put_total_name(at, TRACK_NAME, function), TRACK_PARENT, TOTALS_TRACK),
            TRACK_RANK, rank);
    out->next = tc_proto_close(packet, tc_proto_close(track, at));
}

static void write_total_event(const struct tc_profile *profile, const struct tc_total *total,
                              size_t rank, bool is_end, struct tc_output *out) {
    const struct tc_function *function = tc_profile_function(profile, total->function);
    char *packet = open_packet(out, function->label_size);
    if (packet == NULL)
        return;
    char *at = tc_proto_number(packet, PACKET_TIME,
                               is_end ? tc_at_resolution(profile, total->total_ns) : 0);
    char *event =
        tc_proto_open(tc_proto_number(at, PACKET_SEQUENCE, SHARED_SEQUENCE), PACKET_EVENT);
    at = tc_proto_number(tc_proto_number(event, EVENT_TYPE, is_end ? TYPE_END : TYPE_BEGIN),
                         EVENT_TRACK, TOTALS_TRACK + rank);
    if (!is_end) {
        const double average_ms =
            (double)total->total_ns / 1e6 / (double)tc_max(total->outermost_calls, 1);
        at = put_number_annotation(put_total_name(at, EVENT_NAME, function), "count",
                                   total->outermost_calls);
        char *annotation = tc_proto_open(at, EVENT_ANNOTATION);
        at = tc_proto_close(annotation,
                            tc_proto_double(tc_proto_string(annotation, ANNOTATION_NAME, "avg ms"),
                                            ANNOTATION_DOUBLE, average_ms));
    }
    out->next = tc_proto_close(packet, tc_proto_close(event, at));
}

static enum tc_status write_totals(const struct tc_profile *profile, struct tc_output *out,
                                   struct tc_error *err) {
    struct tc_total *totals;
    size_t count;
    TC_TRY(tc_profile_totals(profile, &totals, &count, err));
    describe_total(NULL, 0, out);
    for (size_t i = 0; i < tc_top_count(profile, count); i++) {
        describe_total(tc_profile_function(profile, totals[i].function), i + 1, out);
        write_total_event(profile, &totals[i], i + 1, false, out);
        write_total_event(profile, &totals[i], i + 1, true, out);
    }
    free(totals);
    return TC_OK;
}

static enum tc_status write_perfetto(const struct tc_profile *profile, struct tc_output *out,
                                     struct tc_error *err) {
    TC_TRY(describe_threads(profile, out, err));
    TC_TRY(tc_timeline_write(profile, format_chunk, profile, out, err));
    /* Perfetto knows a file by its first packet, so an empty one gets the totals' parent track. */
    return tc_profile_options(profile)->totals || tc_profile_thread_count(profile) == 0
               ? write_totals(profile, out, err)
               : TC_OK;
}

const struct tc_backend tc_perfetto_backend = {
    .name = "perfetto",
    .summary = "Perfetto's own format: exact, and small",
    .traits = TC_WRITES_TIMELINE | TC_WRITES_BINARY,
    .viewer = {.depth = 512, .bytes = UINT64_C(2) << 30},
    .write = write_perfetto,
};

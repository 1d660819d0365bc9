/* A Chrome timeline's events. Nearly all the time of a conversion is spent here, so an event is put
 * together from pieces that are ready: a head that changes once a millisecond, six digits from a
 * table, the label, and the node's frame id.
 *
 *     ,\n{"ph":"B","pid":7,"tid":8,"ts":12  345.678  ,"name":"  parse  ","sf":"  41  "}
 */
#include "formats/chrome/writer.h"
#include "formats/time_head.h"
#include "io/text.h"

#include <stdlib.h>

enum {
    PHASE_OFFSET = 9,
    ENDING_BYTES = 64,
    ID_BYTES = 9, /* enough for TC_MAX_NODES */
    MOST_BYTES_BUT_LABEL = TC_TIME_HEAD_BYTES + 128,
};

/* By node index. */
struct frame {
    char ending[ENDING_BYTES]; /* ,"name":"parse","sf":"41    if that fits */
    uint8_t ending_sizes[2];   /* by enum tc_step_kind: an end takes only the name. Or else 0 */
    uint8_t id_size;
    char id[ID_BYTES];
    uint32_t label_size;
    const char *label;
};

#define BEFORE_NAME ",\"name\":\""
#define BEFORE_ID "\",\"sf\":\""

struct formatting {
    struct frame *frames;
    size_t dropped_bytes; /* of each time's ".000", for whole microseconds */
};

struct head {
    struct tc_time_head time;
    size_t dropped_bytes;
};

static struct head make_head(const struct tc_thread *thread, size_t dropped_bytes) {
    struct head head = {.dropped_bytes = dropped_bytes};
    char *at = TC_PUT_LITERAL(head.time.text, ",\n{\"ph\":\"?\",\"pid\":");
    at = TC_PUT_LITERAL(tc_put_number(at, thread->timeline_pid), ",\"tid\":");
    at = TC_PUT_LITERAL(tc_put_number(at, thread->tid), ",\"ts\":");
    head.time.fixed_size = head.time.size = (size_t)(at - head.time.text);
    return head;
}

TC_INLINE char *put_head(char *at, struct head *head, char phase, uint64_t ns) {
    char *end = tc_put_time_head(at, &head->time, ns, true);
    at[PHASE_OFFSET] = phase;
    return end - head->dropped_bytes;
}

static void write_arguments(const uint64_t *values, size_t count, struct tc_output *out) {
    for (size_t i = 0; i < count; i++) {
        tc_output_format(out, "%s\"arg%zu\":", i == 0 ? ",\"args\":{" : ",", i);
        tc_json_write_argument(values[i], out);
    }
    tc_output_string(out, "}}");
}

static void write_instant(const struct tc_instant *instant, struct tc_output *out) {
    if (instant->typed)
        tc_output_format(out, ",\"name\":\"typed event\",\"s\":\"t\",\"args\":{\"type\":%u,",
                         instant->type);
    else
        tc_output_string(out, ",\"name\":\"custom event\",\"s\":\"t\",\"args\":{");
    if (tc_text_is_utf8(instant->data, instant->size)) {
        tc_output_string(out, "\"data\":\"");
        tc_escape_json(out, instant->data, instant->size);
    } else {
        tc_output_string(out, "\"hex\":\"");
        char *at = tc_output_reserve(out, 2 * instant->size);
        if (at != NULL)
            out->next = tc_put_hex(at, instant->data, instant->size);
    }
    tc_output_string(out, "\"}}");
}

/* A long label is not copied at all. */
TC_INLINE char *put_label(char *at, const struct frame *frame, struct tc_output *out) {
    if (frame->label_size < TC_LEAST_LOAN_BYTES)
        return mempcpy(at, frame->label, frame->label_size);
    out->next = at;
    tc_output_lend(out, frame->label, frame->label_size);
    return out->next;
}

/* All of a call's event but the closing brace. */
TC_INLINE char *put_call(char *at, struct head *head, const struct tc_step *step,
                         const struct frame *frame, enum tc_events form, struct tc_output *out) {
    const bool is_end = step->kind == TC_STEP_END;
    if (form == TC_EVENTS_COMPLETE) {
        at = TC_PUT_LITERAL(put_head(at, head, 'X', step->start_ns), ",\"dur\":");
        at = tc_put_thousandths(at, step->duration_ns) - head->dropped_bytes;
    } else {
        at = put_head(at, head, is_end ? 'E' : 'B', tc_step_time_ns(step));
    }
    if (TC_UNLIKELY(step->partial))
        at = TC_PUT_LITERAL(at, ",\"cat\":\"partial\"");
    const size_t ready = frame->ending_sizes[form == TC_EVENTS_COMPLETE ? TC_STEP_END : step->kind];
    if (ready > 0) {
        memcpy(at, frame->ending, sizeof frame->ending);
        return TC_PUT_LITERAL(at + ready, "\"");
    }
    at = put_label(TC_PUT_LITERAL(at, BEFORE_NAME), frame, out);
    if (form == TC_EVENTS_DURATION) {
        /* Written for ends too, and then written over: that is cheaper than a branch. */
        char *id = TC_PUT_LITERAL(at, BEFORE_ID);
        memcpy(id, frame->id, sizeof frame->id);
        at = is_end ? at : id + frame->id_size;
    }
    return TC_PUT_LITERAL(at, "\"");
}

TC_INLINE void format_chunk(const struct formatting *formatting, const struct tc_chunk *chunk,
                            enum tc_events form, struct tc_output *out) {
    const struct frame *frames = formatting->frames;
    struct head head = make_head(chunk->thread, formatting->dropped_bytes);
    const struct tc_step *end = chunk->steps + chunk->step_count;
    for (const struct tc_step *step = chunk->steps; step < end; step++) {
        if (form == TC_EVENTS_COMPLETE && step->kind == TC_STEP_END)
            continue;
        const struct frame *frame = &frames[step->node->index];
        char *at = tc_output_reserve(out, TC_LEAST_LOAN_BYTES + MOST_BYTES_BUT_LABEL);
        if (TC_UNLIKELY(at == NULL))
            return;
        if (TC_UNLIKELY(step->kind == TC_STEP_INSTANT)) {
            out->next = put_head(at, &head, 'i', step->start_ns);
            write_instant(&chunk->instants[step->extra], out);
        } else if (TC_UNLIKELY(step->argument_count > 0)) {
            out->next = put_call(at, &head, step, frame, form, out);
            write_arguments(chunk->arguments + step->extra, step->argument_count, out);
        } else if (TC_UNLIKELY(step->has_detail & (step->kind == TC_STEP_BEGIN))) {
            out->next = TC_PUT_LITERAL(put_call(at, &head, step, frame, form, out),
                                       ",\"args\":{\"detail\":\"");
            tc_write_escaped(tc_escape_json, chunk->details[step->extra], out);
            tc_output_string(out, "\"}}");
        } else {
            out->next = TC_PUT_LITERAL(put_call(at, &head, step, frame, form, out), "}");
        }
    }
}

static void format_duration_events(const void *formatting, const struct tc_chunk *chunk,
                                   struct tc_output *out) {
    format_chunk(formatting, chunk, TC_EVENTS_DURATION, out);
}

static void format_complete_events(const void *formatting, const struct tc_chunk *chunk,
                                   struct tc_output *out) {
    format_chunk(formatting, chunk, TC_EVENTS_COMPLETE, out);
}

static struct frame make_frame(const struct tc_function *function, uint32_t index) {
    char id[TC_NUMBER_BYTES];
    struct frame frame = {.label = function->label,
                          .label_size = (uint32_t)function->label_size,
                          .id_size = (uint8_t)(tc_put_number(id, index) - id)};
    memcpy(frame.id, id, frame.id_size);
    if (strlen(BEFORE_NAME BEFORE_ID) + frame.label_size + frame.id_size <= ENDING_BYTES) {
        char *at =
            tc_put_bytes(TC_PUT_LITERAL(frame.ending, BEFORE_NAME), frame.label, frame.label_size);
        frame.ending_sizes[TC_STEP_END] = (uint8_t)(at - frame.ending);
        at = tc_put_bytes(TC_PUT_LITERAL(at, BEFORE_ID), id, frame.id_size);
        frame.ending_sizes[TC_STEP_BEGIN] = (uint8_t)(at - frame.ending);
    }
    return frame;
}

enum tc_status tc_chrome_write_calls(const struct tc_profile *profile, struct tc_output *out,
                                     struct tc_error *err) {
    const struct tc_trie *trie = tc_merged_trie(profile);
    struct frame *frames = calloc(tc_trie_node_count(trie), sizeof *frames);
    if (frames == NULL)
        return TC_FAIL_NOMEM(err);
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);)
        if (!walk.leaving)
            frames[walk.node->index] =
                make_frame(tc_profile_function(profile, walk.node->function), walk.node->index);
    const struct formatting formatting = {
        frames, tc_profile_options(profile)->resolution == TC_RESOLUTION_US ? strlen(".000") : 0};
    const bool complete = tc_profile_options(profile)->events == TC_EVENTS_COMPLETE;
    const enum tc_status status = tc_timeline_write(
        profile, complete ? format_complete_events : format_duration_events, &formatting, out, err);
    free(frames);
    return status;
}

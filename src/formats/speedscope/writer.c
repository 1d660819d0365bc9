/* speedscope's own format: an evented profile per thread. Unlike a Chrome trace, it is read in file
 * order, so calls that touch or take no time keep their places. All profiles start at the trace's
 * origin, which keeps threads comparable.
 *
 *     ,\n{"type":"O","at":12  345678  ,"frame":  41  }
 */
#include "backend/writing.h"
#include "formats/time_head.h"

#include <inttypes.h>

#define EVENT_START ",\n{\"type\":\"?\",\"at\":"

enum { TYPE_OFFSET = 11, MOST_EVENT_BYTES = TC_TIME_HEAD_BYTES + 2 * TC_NUMBER_BYTES };

TC_INLINE char *put_event(char *start, struct tc_time_head *head, const struct tc_step *step) {
    char *at = tc_put_time_head(start, head, tc_step_time_ns(step), false);
    start[TYPE_OFFSET] = step->kind == TC_STEP_END ? 'C' : 'O';
    at = tc_put_number(TC_PUT_LITERAL(at, ",\"frame\":"), step->node->function);
    return TC_PUT_LITERAL(at, "}");
}

/* TC_DROPS_INSTANTS makes every step an event, so `steps_before` tells which needs no comma. */
static void write_events(const struct tc_chunk *chunk, struct tc_output *out) {
    struct tc_time_head head = {EVENT_START, strlen(EVENT_START), strlen(EVENT_START), 0};
    for (size_t i = 0; i < chunk->step_count; i++) {
        char *at = tc_output_reserve(out, MOST_EVENT_BYTES);
        if (TC_UNLIKELY(at == NULL))
            return;
        out->next = put_event(at, &head, &chunk->steps[i]);
        if (TC_UNLIKELY(chunk->steps_before + i == 0))
            *at = ' ';
    }
}

static void begin_thread(const struct tc_trace *trace, const struct tc_chunk *chunk,
                         struct tc_output *out) {
    const struct tc_thread *thread = chunk->thread;
    const struct tc_thread *last = tc_trace_thread(trace, tc_trace_thread_count(trace) - 1);
    tc_output_format(out, "%s\n{\"type\":\"evented\",\"name\":\"",
                     chunk->threads_before > 0 ? "," : "");
    if (tc_trace_thread(trace, 0)->timeline_pid != last->timeline_pid) {
        tc_write_escaped(tc_escape_json, thread->process_name, out);
        tc_output_format(out, " (%" PRIu32 "), ", thread->timeline_pid);
    }
    tc_write_escaped(tc_escape_json, thread->name, out);
    /* The name is all that speedscope shows of a thread, so it must hold the id. */
    char tid[TC_NUMBER_BYTES];
    *tc_put_number(tid, thread->tid) = '\0';
    if (strstr(thread->name, tid) == NULL)
        tc_output_format(out, " (%s)", tid);
    tc_output_format(out, "\",\"unit\":\"%s\",\"startValue\":0,\"events\":[",
                     tc_trace_in_ticks(trace) ? "none" : "nanoseconds");
}

static void end_thread(const struct tc_chunk *chunk, struct tc_output *out) {
    const size_t count = chunk->step_count;
    tc_output_format(out, "\n],\"endValue\":%" PRIu64 "}",
                     count > 0 ? tc_step_time_ns(&chunk->steps[count - 1]) : chunk->previous_ns);
}

static void format_chunk(const void *trace, const struct tc_chunk *chunk, struct tc_output *out) {
    if (chunk->first)
        begin_thread(trace, chunk, out);
    write_events(chunk, out);
    if (chunk->last)
        end_thread(chunk, out);
}

static enum tc_status write_speedscope(const struct tc_profile *profile, struct tc_output *out,
                                       struct tc_error *err) {
    tc_output_string(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                          "\"exporter\":\"trieconv\",\"shared\":{\"frames\":[");
    for (uint32_t i = 0; i < tc_profile_function_count(profile); i++) {
        tc_output_string(out, i == 0 ? "\n{\"name\":\"" : ",\n{\"name\":\"");
        tc_write_label(profile, i, out);
        tc_output_string(out, "\"}");
    }
    tc_output_string(out, "\n]},\"profiles\":[");
    TC_TRY(tc_timeline_write(profile, format_chunk, tc_profile_trace(profile), out, err));
    if (tc_profile_thread_count(profile) == 0) /* speedscope fails on a file with no profile */
        tc_output_string(out, "\n{\"type\":\"evented\",\"name\":\"no threads\",\"unit\":\"none\","
                              "\"startValue\":0,\"events\":[],\"endValue\":0}");
    tc_output_string(out, "\n]}\n");
    return TC_OK;
}

const struct tc_backend tc_speedscope_backend = {
    .name = "speedscope",
    .summary = "speedscope's own JSON, a timeline per thread",
    .traits = TC_WRITES_TIMELINE | TC_DROPS_INSTANTS,
    .viewer = {.depth = 5000, .bytes = 400000000},
    .escape = tc_escape_json,
    .write = write_speedscope,
};

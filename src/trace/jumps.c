#include "trace/jumps.h"

#include "program/code/tail_calls.h"

static struct tc_mapped_address place_of(const struct tc_trace *trace, uint32_t id) {
    const struct tc_map *map = trace->symbols.objects[tc_object_of(id)];
    const struct tc_map_function *function =
        map != NULL ? tc_map_find(map, tc_number_in_object(id)) : NULL;
    return function != NULL ? (struct tc_mapped_address){map, function->address}
                            : (struct tc_mapped_address){0};
}

static enum tc_status judge(void *context, const struct tc_event *exit, uint32_t callee,
                            enum tc_jump *jump, struct tc_error *err) {
    const struct tc_trace *trace = context;
    return tc_tail_calls_judge(trace->tail_calls, place_of(trace, exit->function),
                               exit->kind == TC_EVENT_TAIL_EXIT, place_of(trace, callee), jump,
                               err);
}

enum tc_status tc_trace_open_tail_calls(struct tc_trace *trace, struct tc_error *err) {
    TC_TRY(tc_tail_calls_create(&trace->tail_calls, err));
    for (size_t i = 0; i < TC_OBJECT_COUNT; i++)
        if (trace->symbols.objects[i] != NULL)
            TC_TRY(tc_tail_calls_add(trace->tail_calls, trace->symbols.objects[i], err));
    if (!tc_tail_calls_have_code(trace->tail_calls))
        return TC_OK;
    return tc_jump_marker_create(judge, trace, tc_tail_calls_may_look_plain(trace->tail_calls),
                                 &trace->marker, err);
}

struct tc_jump_marker *tc_trace_marker(const struct tc_trace *trace, const struct tc_log *log) {
    const bool has_ids_of_maps = !log->is_recording && log->naming != TC_NAMED_BY_STORE;
    return has_ids_of_maps && !log->has_jump_marks ? trace->marker : NULL;
}

bool tc_trace_knows_jumps(const struct tc_trace *trace, const struct tc_log *log) {
    return log->has_jump_marks || tc_trace_marker(trace, log) != NULL;
}

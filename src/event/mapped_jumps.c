#include "event/mapped_jumps.h"

#include "program/code/tail_calls.h"

static struct tc_mapped_address place_of(const struct tc_symbols *symbols, uint32_t id) {
    const struct tc_map *map = symbols->objects[tc_object_of(id)];
    const struct tc_map_function *function =
        map != NULL ? tc_map_find(map, tc_number_in_object(id)) : NULL;
    return function != NULL ? (struct tc_mapped_address){map, function->address}
                            : (struct tc_mapped_address){0};
}

static enum tc_status judge(void *context, const struct tc_event *exit, uint32_t callee,
                            enum tc_jump *jump, struct tc_error *err) {
    const struct tc_mapped_jumps *self = context;
    return tc_tail_calls_judge(self->tail_calls, place_of(self->symbols, exit->function),
                               exit->kind == TC_EVENT_TAIL_EXIT, place_of(self->symbols, callee),
                               jump, err);
}

enum tc_status tc_mapped_jumps_init(struct tc_mapped_jumps *jumps, const struct tc_symbols *symbols,
                                    struct tc_error *err) {
    *jumps = (struct tc_mapped_jumps){.symbols = symbols};
    TC_TRY(tc_tail_calls_create(&jumps->tail_calls, err));
    for (size_t i = 0; i < TC_OBJECT_COUNT; i++)
        if (symbols->objects[i] != NULL)
            TC_TRY(tc_tail_calls_add(jumps->tail_calls, symbols->objects[i], err));
    if (!tc_tail_calls_have_code(jumps->tail_calls))
        return TC_OK;
    return tc_jump_marker_create(judge, jumps, tc_tail_calls_may_look_plain(jumps->tail_calls),
                                 &jumps->marker, err);
}

void tc_mapped_jumps_deinit(struct tc_mapped_jumps *jumps) {
    free(jumps->marker);
    tc_tail_calls_destroy(jumps->tail_calls);
}

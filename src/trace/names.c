#include "trace/names.h"

#include "event/reader.h"
#include "program/names/demangle.h"

#include <inttypes.h>

enum { FDR_OBJECTS = 16 };

static bool has_high_object(const struct tc_trace *trace, uint32_t first, uint32_t step) {
    for (uint32_t object = first; object < TC_OBJECT_COUNT; object += step)
        if (trace->symbols.objects[object] != NULL)
            return true;
    return false;
}

uint32_t tc_id_space_of(const struct tc_trace *trace, const struct tc_log *log) {
    if (log->naming == TC_NAMED_BY_STORE)
        return TC_SPACE_STORE;
    if (log->naming == TC_NAMED_BY_LOG)
        return TC_SPACE_FIRST_LOG + (uint32_t)(log - trace->logs.items);
    const bool doubtful = log->reader->truncates_objects && has_high_object(trace, FDR_OBJECTS, 1);
    return doubtful ? TC_SPACE_DOUBTFUL_MAPS : TC_SPACE_MAPS;
}

/* NULL for a space that several logs share. */
static const struct tc_log *log_of_space(const struct tc_trace *trace, uint32_t space) {
    return space >= TC_SPACE_FIRST_LOG ? &trace->logs.items[space - TC_SPACE_FIRST_LOG] : NULL;
}

bool tc_id_space_is_recording(const struct tc_trace *trace, uint32_t space) {
    const struct tc_log *log = log_of_space(trace, space);
    return log != NULL && log->is_recording;
}

bool tc_id_is_in_doubt(const struct tc_trace *trace, struct tc_qualified_id id) {
    return id.space == TC_SPACE_DOUBTFUL_MAPS &&
           has_high_object(trace, tc_object_of(id.id) + FDR_OBJECTS, FDR_OBJECTS);
}

const struct tc_symbol *tc_id_stored(const struct tc_trace *trace, struct tc_qualified_id id) {
    if (id.space == TC_SPACE_STORE)
        return &trace->store.symbols.items[id.id - 1];
    const struct tc_log *log = log_of_space(trace, id.space);
    if (log == NULL)
        return NULL;
    const struct tc_entry *own = tc_table_find(&log->own_names, &id.id, sizeof id.id);
    return own != NULL ? &trace->store.symbols.items[own->value - 1] : NULL;
}

const char *tc_id_detail(const struct tc_trace *trace, struct tc_qualified_id id) {
    const struct tc_symbol *stored = trace->store.has_details ? tc_id_stored(trace, id) : NULL;
    return stored != NULL ? stored->detail : NULL;
}

static const char *stored_name(const struct tc_trace *trace, struct tc_qualified_id id) {
    const struct tc_symbol *stored = tc_id_stored(trace, id);
    return stored != NULL && stored->name[0] != '\0' ? stored->name : NULL;
}

const struct tc_map_function *tc_id_in_maps(const struct tc_trace *trace,
                                            struct tc_qualified_id id) {
    if (id.space == TC_SPACE_STORE || stored_name(trace, id) != NULL ||
        tc_id_is_in_doubt(trace, id))
        return NULL;
    return tc_symbols_find(&trace->symbols, id.id);
}

const char *tc_id_symbol(const struct tc_trace *trace, struct tc_qualified_id id) {
    const struct tc_map_function *function = tc_id_in_maps(trace, id);
    const bool is_mapped =
        function != NULL && function->symbol != NULL && function->symbol[0] != '\0';
    return is_mapped ? function->symbol : stored_name(trace, id);
}

static int compare_to_address(const void *id, const void *function) {
    return tc_compare(*(const uint32_t *)id, ((const struct tc_function_address *)function)->id);
}

bool tc_id_is_stripped(const struct tc_trace *trace, struct tc_qualified_id id) {
    const struct tc_log *log = log_of_space(trace, id.space);
    if (log == NULL || log->addresses.count == 0)
        return false;
    const struct tc_function_address *function = bsearch(
        &id.id, log->addresses.items, log->addresses.count, sizeof *function, compare_to_address);
    return function != NULL && function->build_id != NULL;
}

/* Whether its symbol is from a binary. That of a stripped function is a file's name: libx.so.1+0x10
 */
static bool is_linked(const struct tc_trace *trace, struct tc_qualified_id id) {
    if (stored_name(trace, id) == NULL)
        return true;
    return id.space != TC_SPACE_STORE && tc_id_stored(trace, id)->in_map &&
           !tc_id_is_stripped(trace, id);
}

void tc_id_name(const struct tc_trace *trace, struct tc_qualified_id id, enum tc_names style,
                struct tc_output *name) {
    const char *symbol = tc_id_symbol(trace, id);
    tc_output_truncate(name, 0);
    if (symbol != NULL) {
        (is_linked(trace, id) ? tc_demangle_linked : tc_demangle)(symbol, style, name);
        return;
    }
    tc_output_format(name, "#%" PRIu32, tc_number_in_object(id.id));
    if (tc_object_of(id.id) != 0)
        tc_output_format(name, "@object%" PRIu32, tc_object_of(id.id));
}

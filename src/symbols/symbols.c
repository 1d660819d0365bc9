#include "symbols/symbols.h"

#include "symbols/demangle.h"

#include <inttypes.h>

void tc_symbols_deinit(struct tc_symbols *symbols) {
    for (size_t i = 0; i < TC_OBJECT_COUNT; i++)
        tc_map_close(symbols->objects[i]);
}

enum tc_status tc_symbols_add(struct tc_symbols *symbols, const struct tc_map_file *file,
                              struct tc_error *err) {
    if (file->object >= TC_OBJECT_COUNT)
        return TC_FAIL(err, TC_INVALID, "%s: XRay numbers objects from 0 to %d", file->path,
                       TC_OBJECT_COUNT - 1);
    if (symbols->objects[file->object] != NULL)
        return TC_FAIL(err, TC_INVALID, "%s: object %" PRIu32 " already has the map %s", file->path,
                       file->object, symbols->objects[file->object]->path);
    TC_TRY(tc_map_open(file->path, &symbols->objects[file->object], err));
    symbols->count++;
    return TC_OK;
}

const struct tc_map_function *tc_symbols_find(const struct tc_symbols *symbols, uint32_t id) {
    const struct tc_map *map = symbols->objects[tc_object_of(id)];
    const uint32_t number = tc_number_in_object(id);
    if (map == NULL || number == 0 || number > map->functions.count)
        return NULL;
    return &map->functions.items[number - 1];
}

void tc_symbols_name(const struct tc_symbols *symbols, uint32_t id, enum tc_names style,
                     struct tc_output *name) {
    const struct tc_map_function *function = tc_symbols_find(symbols, id);
    tc_output_truncate(name, 0);
    if (function != NULL && function->symbol != NULL && function->symbol[0] != '\0') {
        tc_demangle(function->symbol, style, name);
        return;
    }
    tc_output_format(name, "#%" PRIu32, tc_number_in_object(id));
    if (tc_object_of(id) != 0)
        tc_output_format(name, "@object%" PRIu32, tc_object_of(id));
}

#include "program/symbols.h"

#include <inttypes.h>

void tc_symbols_deinit(struct tc_symbols *symbols) {
    for (size_t i = 0; i < TC_OBJECT_COUNT; i++)
        tc_map_close(symbols->objects[i]);
}

enum tc_status tc_symbols_add(struct tc_symbols *symbols, const struct tc_map_file *file,
                              bool keep_sleds, struct tc_error *err) {
    if (file->object >= TC_OBJECT_COUNT)
        return TC_FAIL(err, TC_INVALID, "%s: XRay numbers objects from 0 to %d", file->path,
                       TC_OBJECT_COUNT - 1);
    if (symbols->objects[file->object] != NULL)
        return TC_FAIL(err, TC_INVALID, "%s: object %" PRIu32 " already has the map %s", file->path,
                       file->object, symbols->objects[file->object]->path);
    TC_TRY(tc_map_open(file->path, file->debug_path, keep_sleds, &symbols->objects[file->object],
                       err));
    symbols->count++;
    return TC_OK;
}

const struct tc_map_function *tc_symbols_find(const struct tc_symbols *symbols, uint32_t id) {
    const struct tc_map *map = symbols->objects[tc_object_of(id)];
    if (map != NULL)
        return tc_map_find(map, tc_number_in_object(id));
    /* A YAML map may list whole ids. */
    return symbols->objects[0] != NULL ? tc_map_find(symbols->objects[0], id) : NULL;
}

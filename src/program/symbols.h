/* From a logged function id to its entry in a map. An id is the object's number in the top byte,
 * and the function's number in that object's map below it. All zero is empty. */
#ifndef TC_PROGRAM_SYMBOLS_H
#define TC_PROGRAM_SYMBOLS_H

#include "program/map.h"

#include <trieconv/trace.h>

enum { TC_OBJECT_SHIFT = 24, TC_OBJECT_COUNT = 256 };

struct tc_symbols {
    struct tc_map *objects[TC_OBJECT_COUNT];
    size_t count;
};

static inline uint32_t tc_object_of(uint32_t id) {
    return id >> TC_OBJECT_SHIFT;
}

static inline uint32_t tc_number_in_object(uint32_t id) {
    return id & ((UINT32_C(1) << TC_OBJECT_SHIFT) - 1);
}

void tc_symbols_deinit(struct tc_symbols *symbols);

enum tc_status tc_symbols_add(struct tc_symbols *symbols, const struct tc_map_file *file,
                              bool keep_sleds, struct tc_error *err);

/* NULL if the id's object has no map, or the map no such function. */
const struct tc_map_function *tc_symbols_find(const struct tc_symbols *symbols, uint32_t id);

#endif

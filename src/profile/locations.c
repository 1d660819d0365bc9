#include "profile/functions.h"
#include "program/lines.h"

#include <string.h>

static enum tc_status locate(struct tc_functions *self, const struct tc_known_id *known,
                             struct tc_lines **lines, struct tc_error *err) {
    struct tc_function *function = &self->list.items[known->about.function];
    const struct tc_map_function *mapped = tc_id_in_maps(self->trace, tc_known_id_qualified(known));
    const uint32_t object = tc_object_of(known->about.id);
    const struct tc_map *map = self->trace->symbols.objects[object];
    const struct tc_symbol *stored =
        mapped == NULL ? tc_id_stored(self->trace, tc_known_id_qualified(known)) : NULL;
    if (stored != NULL && function->location.file == NULL) {
        function->in_map = stored->in_map || stored->location.file != NULL;
        function->location = stored->location;
    }
    if (mapped == NULL || map == NULL || function->location.file != NULL)
        return TC_OK;
    if (lines[object] == NULL)
        TC_TRY(tc_lines_create(map, false, &lines[object], err));
    function->in_map = true;
    TC_TRY(tc_lines_find(lines[object], mapped->address, &function->location, err));
    const char *file = function->location.file;
    if (file == NULL)
        return TC_OK;
    struct tc_entry *copy;
    TC_TRY(tc_table_intern(&self->files, file, strlen(file), 0, &copy, err));
    function->location.file = copy->key;
    return TC_OK;
}

static int compare_ids(const void *a, const void *b) {
    return tc_compare(((const struct tc_known_id *)a)->about.id,
                      ((const struct tc_known_id *)b)->about.id);
}

/* Of several ids with one name, the lowest that has a place gives it. */
enum tc_status tc_functions_locate(struct tc_functions *functions, struct tc_error *err) {
    struct tc_lines *lines[TC_OBJECT_COUNT] = {0};
    enum tc_status status = TC_OK;
    TC_SORT(&functions->ids, compare_ids);
    for (size_t i = 0; i < functions->ids.count && status == TC_OK; i++)
        status = locate(functions, &functions->ids.items[i], lines, err);
    for (size_t i = 0; i < TC_OBJECT_COUNT; i++)
        tc_lines_destroy(lines[i]);
    return status;
}

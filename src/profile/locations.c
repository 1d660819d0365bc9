#include "profile/functions.h"

#include <inttypes.h>
#include <string.h>

/* Sets the `in_map` and `location` of `found`. */
static enum tc_status locate(struct tc_functions *self, struct tc_qualified_id id,
                             struct tc_symbol *found, struct tc_error *err) {
    const struct tc_map_function *mapped = tc_id_in_maps(self->trace, id);
    const uint32_t object = tc_object_of(id.id);
    const struct tc_map *map = self->trace->symbols.objects[object];
    const struct tc_symbol *stored = mapped == NULL ? tc_id_stored(self->trace, id) : NULL;
    *found = stored != NULL ? *stored : (struct tc_symbol){0};
    if (mapped == NULL || map == NULL)
        return TC_OK;
    if (self->lines[object] == NULL)
        TC_TRY(tc_lines_create(map, false, &self->lines[object], err));
    found->in_map = true;
    TC_TRY(tc_lines_find(self->lines[object], mapped->address, &found->location, err));
    const char *file = found->location.file;
    if (file == NULL)
        return TC_OK;
    struct tc_entry *copy;
    TC_TRY(tc_table_intern(&self->files, file, strlen(file), 0, &copy, err));
    found->location.file = copy->key;
    return TC_OK;
}

void tc_functions_close_lines(struct tc_functions *functions) {
    for (size_t i = 0; i < TC_OBJECT_COUNT; i++) {
        tc_lines_destroy(functions->lines[i]);
        functions->lines[i] = NULL;
    }
}

/* Files reach one header by different paths, so "." and ".." are worked out. */
static void write_plain_path(const char *path, struct tc_output *key) {
    size_t depth = 0;
    for (size_t size; *path != '\0'; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        const bool is_parent = size == 2 && memcmp(path, "..", 2) == 0;
        if (is_parent && depth > 0 && key->failure.code == TC_OK) {
            key->next = memrchr(key->begin, '/', tc_output_buffered(key));
            depth--;
        } else if (size > 1 || (size == 1 && *path != '.')) {
            tc_output_string(key, "/");
            tc_output_bytes(key, path, size);
            depth += !is_parent;
        }
    }
}

enum tc_status tc_functions_write_place(struct tc_functions *functions, struct tc_qualified_id id,
                                        struct tc_output *key, struct tc_error *err) {
    struct tc_symbol found;
    TC_TRY(locate(functions, id, &found, err));
    const struct tc_location *place = &found.location;
    if (place->file == NULL) {
        tc_output_format(key, "%c%" PRIu32, '\0', id.id);
    } else {
        tc_output_format(key, "%c%" PRIu32 ":%" PRIu32, '\0', place->line, place->column);
        write_plain_path(place->file, key);
    }
    return tc_output_check(key, err);
}

static int compare_ids(const void *first, const void *second) {
    const struct tc_known_id *a = first;
    const struct tc_known_id *b = second;
    return a->about.id != b->about.id ? tc_compare(a->about.id, b->about.id)
                                      : tc_compare(a->space, b->space);
}

/* Of several ids with one name, the lowest that has a place gives it, and of equal ids that of the
 * first log. */
enum tc_status tc_functions_locate(struct tc_functions *functions, struct tc_error *err) {
    TC_SORT(&functions->ids, compare_ids);
    for (size_t i = 0; i < functions->ids.count; i++) {
        const struct tc_known_id *known = &functions->ids.items[i];
        struct tc_function *function = &functions->list.items[known->about.function];
        if (function->location.file != NULL)
            continue;
        struct tc_symbol found;
        TC_TRY(locate(functions, tc_known_id_qualified(known), &found, err));
        function->in_map |= found.in_map || found.location.file != NULL;
        function->location = found.location;
    }
    return TC_OK;
}

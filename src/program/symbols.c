#include "program/symbols.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

void tc_symbols_deinit(struct tc_symbols *symbols) {
    for (size_t i = 0; i < TC_OBJECT_COUNT; i++)
        tc_map_close(symbols->objects[i]);
}

/* The magic numbers of programs hold no zero byte either. */
static enum tc_status accept_map(void *context, const uint8_t *head, size_t size,
                                 struct tc_error *err) {
    (void)context;
    if (size == 0 || memchr(head, '\0', tc_min(size, SELFMAG)) != NULL)
        return TC_FAIL(
            err, TC_MALFORMED,
            "not a program (ELF, Mach-O) or a YAML map; -m takes the program that was traced");
    return TC_OK;
}

static enum tc_status read_file(struct tc_map *map, const char *debug_path, struct tc_error *err) {
    struct tc_input *input = &map->binary.input;
    uint8_t magic[4] = {0};
    TC_TRY(tc_input_open(input, map->path, accept_map, NULL, &(struct tc_work){0}, err));
    TC_TRY(tc_input_read(input, 0, magic, tc_min(sizeof magic, input->size), err));
    if (memcmp(magic, ELFMAG, SELFMAG) == 0)
        return tc_map_read_elf(map, debug_path, err);
    if (debug_path != NULL)
        return TC_FAIL(err, TC_INVALID, "only an ELF file can have a separate debug file");
    if (memcmp(magic, "\xcf\xfa\xed\xfe", 4) == 0)
        return tc_map_read_mach_o(map, err);
    if (memcmp(magic, "\xca\xfe\xba\xbe", 4) == 0)
        return TC_FAIL(err, TC_MALFORMED,
                       "a universal binary has a map for each machine; pick one with lipo -thin");
    return tc_map_read_yaml(map, err);
}

enum tc_status tc_symbols_add(struct tc_symbols *symbols, const struct tc_map_file *file,
                              bool keep_sleds, struct tc_error *err) {
    if (file->object >= TC_OBJECT_COUNT)
        return TC_FAIL(err, TC_INVALID, "%s: XRay numbers objects from 0 to %d", file->path,
                       TC_OBJECT_COUNT - 1);
    if (symbols->objects[file->object] != NULL)
        return TC_FAIL(err, TC_INVALID, "%s: object %" PRIu32 " already has the map %s", file->path,
                       file->object, symbols->objects[file->object]->path);
    struct tc_map *map;
    enum tc_status status = tc_map_create(file->path, &map, err);
    if (status == TC_OK) {
        map->keeps_sleds = keep_sleds;
        status = read_file(map, file->debug_path, err);
    }
    if (status != TC_OK) {
        tc_map_close(map);
        return tc_error_prefix(err, "%s", file->path);
    }
    symbols->objects[file->object] = map;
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

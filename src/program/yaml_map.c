/* Instrumentation maps in YAML, as `extract` writes them or people type them: a list of sleds. */
#include "io/yaml.h"
#include "program/map.h"

#include <inttypes.h>

enum { ID, ADDRESS, FUNCTION, KIND, ALWAYS_INSTRUMENT, FUNCTION_NAME, VERSION };

struct reading {
    struct tc_map *map;
    struct tc_sled sled;
    struct tc_output *name;
};

static enum tc_status read_field(struct tc_yaml *yaml, size_t key, void *context) {
    struct reading *self = context;
    struct tc_sled *sled = &self->sled;
    uint64_t value;
    switch (key) {
    case ID:
        TC_TRY(tc_yaml_number(yaml, UINT32_MAX, &value));
        sled->id = (uint32_t)value;
        return TC_OK;
    case ADDRESS:
        return tc_yaml_number(yaml, UINT64_MAX, &sled->address);
    case FUNCTION:
        return tc_yaml_number(yaml, UINT64_MAX, &sled->function_address);
    case KIND:
        return tc_yaml_choice(yaml, tc_sled_kind_names, &sled->kind);
    case ALWAYS_INSTRUMENT:
        return tc_yaml_switch(yaml, &sled->always_instrument);
    case FUNCTION_NAME:
        return tc_yaml_bytes(yaml, self->name);
    default:
        TC_TRY(tc_yaml_number(yaml, UINT8_MAX, &value));
        sled->version = (uint8_t)value;
        return TC_OK;
    }
}

static enum tc_status read_sled(struct tc_yaml *yaml, void *context) {
    static const char *const keys[] = {
        "id", "address", "function", "kind", "always-instrument", "function-name", "version", NULL};
    struct reading *self = context;
    struct tc_map *map = self->map;
    self->sled = (struct tc_sled){0};
    tc_output_truncate(self->name, 0);
    TC_TRY(tc_yaml_mapping(yaml, keys, 1, read_field, self));
    if (map->keeps_sleds)
        TC_TRY(TC_PUSH(&map->sleds, self->sled, yaml->err));

    size_t size;
    const char *name = tc_output_text(self->name, &size);
    const struct tc_map_function *last =
        map->functions.count > 0 ? &map->functions.items[map->functions.count - 1] : NULL;
    if (last != NULL && last->id == self->sled.id &&
        (size == 0 || (last->symbol != NULL && strcmp(last->symbol, name) == 0)))
        return TC_OK;
    /* A typed map need not list every sled, so it rules out none. */
    struct tc_map_function function = {
        .address = self->sled.function_address, .id = self->sled.id, .sled_kinds = UINT8_MAX};
    if (size > 0 && strncmp(name, "@(", 2) != 0) { /* llvm-xray's word for no symbol */
        function.symbol = tc_arena_copy(&map->strings, name, size);
        if (function.symbol == NULL)
            return TC_FAIL_NOMEM(yaml->err);
    }
    return TC_PUSH(&map->functions, function, yaml->err);
}

static enum tc_status read_document(struct tc_yaml *yaml, void *context) {
    return tc_yaml_list(yaml, read_sled, context);
}

static enum tc_status unite_ids(struct tc_map *map, struct tc_error *err) {
    TC_SORT(&map->functions, tc_map_compare_ids);
    size_t kept = 0;
    for (size_t i = 0; i < map->functions.count; i++) {
        const struct tc_map_function *function = &map->functions.items[i];
        struct tc_map_function *same = kept > 0 ? &map->functions.items[kept - 1] : NULL;
        if (same == NULL || same->id != function->id)
            map->functions.items[kept++] = *function;
        else if (same->symbol == NULL)
            same->symbol = function->symbol;
        else if (function->symbol != NULL && strcmp(same->symbol, function->symbol) != 0)
            return TC_FAIL(err, TC_MALFORMED, "id %" PRIu32 " has two names, '%.200s' and '%.200s'",
                           same->id, same->symbol, function->symbol);
    }
    map->functions.count = kept;
    return TC_OK;
}

enum tc_status tc_map_read_yaml(struct tc_map *map, struct tc_error *err) {
    struct reading reading = {.map = map};
    TC_TRY(tc_output_create_memory(&reading.name, err));
    const enum tc_status status =
        tc_yaml_read(&map->binary.input, read_document, &reading, NULL, err);
    tc_output_destroy(reading.name);
    if (status == TC_MALFORMED)
        return tc_error_prefix(err, "not a program, so read as a YAML map");
    return status == TC_OK ? unite_ids(map, err) : status;
}

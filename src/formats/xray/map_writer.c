/* The executable's instrumentation map as YAML, in llvm-xray's layout. It is for a trace with no
 * logs, since only that keeps the sleds. */
#include "backend/writing.h"
#include "io/yaml.h"
#include "program/names/demangle.h"
#include "trace/trace.h"

#include <inttypes.h>

static enum tc_status write_sleds(const struct tc_profile *profile, const struct tc_map *map,
                                  struct tc_output *name, struct tc_output *out,
                                  struct tc_error *err) {
    tc_output_string(out, map->sleds.count == 0 ? "---\n[]\n" : "---\n");
    for (size_t i = 0; i < map->sleds.count; i++) {
        const struct tc_sled *sled = &map->sleds.items[i];
        const char *symbol = tc_map_find(map, sled->id)->symbol;
        if (i == 0 || sled[-1].id != sled->id) {
            tc_output_truncate(name, 0);
            if (symbol != NULL && !tc_profile_options(profile)->ids_only)
                tc_demangle_linked(symbol, tc_profile_options(profile)->names, name);
            TC_TRY(tc_output_check(name, err));
        }
        tc_output_format(out,
                         "- { id: %" PRIu32 ", address: 0x%" PRIX64 ", function: 0x%" PRIX64
                         ", kind: %s, always-instrument: %s, function-name: ",
                         sled->id, sled->address, sled->function_address,
                         tc_sled_kind_names[sled->kind],
                         sled->always_instrument ? "true" : "false");
        tc_yaml_write_scalar(out, name->begin, tc_output_buffered(name));
        if (sled->version != 0)
            tc_output_format(out, ", version: %u", sled->version);
        tc_output_string(out, " }\n");
    }
    tc_output_string(out, "...\n");
    return TC_OK;
}

static enum tc_status write_map(const struct tc_profile *profile, struct tc_output *out,
                                struct tc_error *err) {
    const struct tc_map *map = tc_profile_trace(profile)->symbols.objects[0];
    if (map == NULL || !map->keeps_sleds)
        return TC_FAIL(err, TC_INVALID, "the map format takes a program and no logs");
    struct tc_output *name;
    TC_TRY(tc_output_create_memory(&name, err));
    const enum tc_status status = write_sleds(profile, map, name, out, err);
    tc_output_destroy(name);
    return status;
}

const struct tc_backend tc_map_backend = {
    .name = "map",
    .summary = "a program's instrumentation map as YAML",
    .write = write_map,
};

/* Instrumentation maps and symbols from 64-bit little-endian Mach-O files, the only kind that XRay
 * supports. The numbers are offsets in the structures of <mach-o/loader.h> and <mach-o/nlist.h>. */
#include "base/bytes.h"
#include "program/map.h"

enum {
    HEADER_BYTES = 32,
    HEADER_FILE_TYPE = 12,
    HEADER_COMMAND_BYTES = 20,
    FILE_TYPE_OBJECT = 1,
    COMMAND_SYMBOLS = 0x2,
    COMMAND_SEGMENT = 0x19,
    SEGMENT_BYTES = 72,
    SECTION_BYTES = 80,
    SECTION_ADDRESS = 32,
    SECTION_SIZE = 40,
    SECTION_OFFSET = 48,
    SYMBOLS_BYTES = 24,
    SYMBOLS_OFFSET = 8,
    SYMBOLS_COUNT = 12,
    STRINGS_OFFSET = 16,
    STRINGS_SIZE = 20,
    SYMBOL_BYTES = 16,
    SYMBOL_TYPE = 4,
    SYMBOL_VALUE = 8,
    TYPE_IN_SECTION = 0xe,
    TYPE_EXTERNAL = 1,
};

static uint32_t load32(const uint8_t *bytes) {
    return tc_load32(bytes, false);
}

static enum tc_status fail_as_damaged(struct tc_error *err) {
    return TC_FAIL(err, TC_MALFORMED, "the Mach-O file is damaged or cut short");
}

/* The bytes belong to the map, and are followed by a NUL. */
static enum tc_status read_range(struct tc_map *map, uint64_t offset, uint64_t size,
                                 const uint8_t **bytes, struct tc_error *err) {
    const struct tc_input *input = &map->binary.input;
    if (offset > input->size || size > input->size - offset)
        return fail_as_damaged(err);
    uint8_t *copy = tc_arena_allocate(&map->strings, size + 1);
    if (copy == NULL)
        return TC_FAIL_NOMEM(err);
    *bytes = copy;
    return tc_input_read(input, offset, copy, size, err);
}

static enum tc_status read_sleds(struct tc_map *map, const uint8_t *section, struct tc_error *err) {
    struct tc_sled_section sleds = {.size = tc_load64(section + SECTION_SIZE, false),
                                    .address = tc_load64(section + SECTION_ADDRESS, false),
                                    .word_bytes = 8};
    TC_TRY(read_range(map, load32(section + SECTION_OFFSET), sleds.size, &sleds.bytes, err));
    return tc_map_add_section(map, &sleds, err);
}

static enum tc_status read_symbols(struct tc_map *map, const uint8_t *command,
                                   struct tc_error *err) {
    const uint64_t table_size = (uint64_t)load32(command + SYMBOLS_COUNT) * SYMBOL_BYTES;
    const uint32_t strings_size = load32(command + STRINGS_SIZE);
    const uint8_t *table;
    const uint8_t *strings;
    TC_TRY(read_range(map, load32(command + SYMBOLS_OFFSET), table_size, &table, err));
    TC_TRY(read_range(map, load32(command + STRINGS_OFFSET), strings_size, &strings, err));
    for (const uint8_t *symbol = table; symbol < table + table_size; symbol += SYMBOL_BYTES) {
        const uint32_t name = load32(symbol);
        if ((symbol[SYMBOL_TYPE] & 0xee) == TYPE_IN_SECTION && name < strings_size &&
            strings[name] == '_')
            tc_map_offer_symbol(map, tc_load64(symbol + SYMBOL_VALUE, false),
                                (const char *)strings + name + 1,
                                1 + (symbol[SYMBOL_TYPE] & TYPE_EXTERNAL));
    }
    return TC_OK;
}

enum tc_status tc_map_read_mach_o(struct tc_map *map, struct tc_error *err) {
    const uint8_t *header;
    const uint8_t *command;
    TC_TRY(read_range(map, 0, HEADER_BYTES, &header, err));
    if (load32(header + HEADER_FILE_TYPE) == FILE_TYPE_OBJECT)
        return TC_FAIL(err, TC_MALFORMED, TC_OBJECT_FILE_MESSAGE);
    size_t left = load32(header + HEADER_COMMAND_BYTES);
    TC_TRY(read_range(map, HEADER_BYTES, left, &command, err));
    const uint8_t *section = NULL;
    const uint8_t *symbols = NULL;
    for (size_t size; left >= 8; command += size, left -= size) {
        size = load32(command + 4);
        if (size < 8 || size > left)
            return fail_as_damaged(err);
        if (load32(command) == COMMAND_SYMBOLS && size >= SYMBOLS_BYTES)
            symbols = command;
        for (size_t at = SEGMENT_BYTES;
             load32(command) == COMMAND_SEGMENT && at + SECTION_BYTES <= size; at += SECTION_BYTES)
            if (memcmp(command + at, "xray_instr_map", sizeof "xray_instr_map") == 0)
                section = command + at;
    }
    if (section == NULL)
        return TC_FAIL(err, TC_MALFORMED, TC_NO_MAP_MESSAGE);
    TC_TRY(read_sleds(map, section, err));
    return symbols != NULL ? read_symbols(map, symbols, err) : TC_OK;
}

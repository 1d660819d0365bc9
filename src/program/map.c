#include "program/map.h"

#include "base/bytes.h"

#include <libelf.h>

const char *const tc_sled_kind_names[] = {
    "function-enter", "function-exit", "tail-exit", "log-args-enter",
    "custom-event",   "typed-event",   NULL};

enum tc_status tc_map_create(const char *path, struct tc_map **map, struct tc_error *err) {
    struct tc_map *self = *map = malloc(sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    *self = (struct tc_map){.binary.input.descriptor = -1, .debug.input.descriptor = -1};
    self->path = tc_arena_copy(&self->strings, path, strlen(path));
    return self->path == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
}

void tc_elf_file_close(struct tc_elf_file *file) {
    elf_end(file->elf);
    file->elf = NULL;
    tc_input_close(&file->input);
}

void tc_map_close(struct tc_map *map) {
    if (map == NULL)
        return;
    tc_elf_file_close(&map->binary);
    tc_elf_file_close(&map->debug);
    free(map->sleds.items);
    free(map->functions.items);
    free(map->by_address.items);
    tc_arena_deinit(&map->strings);
    free(map);
}

int tc_map_compare_ids(const void *a, const void *b) {
    return tc_compare(((const struct tc_map_function *)a)->id,
                      ((const struct tc_map_function *)b)->id);
}

const struct tc_map_function *tc_map_find(const struct tc_map *map, uint32_t id) {
    if (map->functions.count == 0)
        return NULL;
    if (id - 1 < map->functions.count && map->functions.items[id - 1].id == id)
        return &map->functions.items[id - 1];
    return bsearch(&(struct tc_map_function){.id = id}, map->functions.items, map->functions.count,
                   sizeof *map->functions.items, tc_map_compare_ids);
}

static int compare_addresses(const void *a, const void *b) {
    return tc_compare((*(struct tc_map_function *const *)a)->address,
                      (*(struct tc_map_function *const *)b)->address);
}

enum tc_status tc_map_sort_by_address(struct tc_map *map, struct tc_error *err) {
    for (size_t i = 0; i < map->functions.count; i++)
        TC_TRY(TC_PUSH(&map->by_address, &map->functions.items[i], err));
    TC_SORT(&map->by_address, compare_addresses);
    return TC_OK;
}

uint64_t tc_sled_section_word(const struct tc_sled_section *section, size_t at) {
    return section->word_bytes == 8 ? tc_load64(section->bytes + at, section->big_endian)
                                    : tc_load32(section->bytes + at, section->big_endian);
}

/* From version 2 an address is relative to its own field. */
static uint64_t load_address(const struct tc_sled_section *section, size_t at, uint8_t version) {
    const uint64_t address =
        (version >= 2 ? section->address + at : 0) + tc_sled_section_word(section, at);
    return section->word_bytes == 8 ? address : (uint32_t)address;
}

/* Ids count the changes of function address, in section order. */
enum tc_status tc_map_add_sled(struct tc_map *map, uint64_t address, uint64_t function,
                               const struct tc_sled_section *section, size_t at,
                               struct tc_error *err) {
    const uint8_t *bytes = section->bytes + at + 2 * section->word_bytes;
    const uint32_t last = (uint32_t)map->functions.count;
    const bool is_new = last == 0 || function != map->functions.items[last - 1].address;
    const struct tc_sled sled = {address,  function, last + is_new,
                                 bytes[0], bytes[2], bytes[1] != 0};
    if (sled.kind >= TC_SLED_KINDS)
        return TC_FAIL(err, TC_MALFORMED, "byte %zu of xray_instr_map: unknown kind of sled, %u",
                       at, sled.kind);
    if (is_new)
        TC_TRY(TC_PUSH(&map->functions,
                       ((struct tc_map_function){.address = function,
                                                 .id = sled.id,
                                                 .first_sled = (uint32_t)map->sleds.count}),
                       err));
    map->functions.items[sled.id - 1].sled_kinds |= (uint8_t)(1U << sled.kind);
    return map->keeps_sleds || tc_sled_is_exit(sled.kind) ? TC_PUSH(&map->sleds, sled, err) : TC_OK;
}

/* An entry is four words: the sled's address, the function's, then kind, always-instrument and
 * version bytes. */
enum tc_status tc_map_add_section(struct tc_map *map, const struct tc_sled_section *section,
                                  struct tc_error *err) {
    const size_t word = section->word_bytes;
    if (section->size % (4 * word) != 0)
        return TC_FAIL(err, TC_MALFORMED, "the xray_instr_map section ends inside an entry");
    for (size_t at = 0; at < section->size; at += 4 * word) {
        const uint8_t version = section->bytes[at + 2 * word + 2];
        TC_TRY(tc_map_add_sled(map, load_address(section, at, version),
                               load_address(section, at + word, version), section, at, err));
    }
    return tc_map_sort_by_address(map, err);
}

static size_t count_below(const struct tc_map *map, uint64_t address) {
    size_t low = 0;
    for (size_t high = map->by_address.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (map->by_address.items[middle]->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct tc_map_function *tc_map_function_before(const struct tc_map *map, uint64_t address) {
    const size_t count = count_below(map, address);
    return count > 0 ? map->by_address.items[count - 1] : NULL;
}

const struct tc_map_function *tc_map_function_at(const struct tc_map *map, uint64_t address) {
    const struct tc_map_function *function = tc_map_function_before(map, address + 1);
    return function != NULL && function->address == address ? function : NULL;
}

void tc_map_offer_symbol(struct tc_map *map, uint64_t address, const char *symbol, uint8_t rank) {
    for (size_t low = count_below(map, address); low < map->by_address.count; low++) {
        struct tc_map_function *function = map->by_address.items[low];
        if (function->address != address || function->symbol_rank >= rank)
            break;

        function->symbol = symbol;
        function->symbol_rank = rank;
    }
}

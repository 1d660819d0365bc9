#include "symbols/map.h"

#include "base/bytes.h"

#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

static enum tc_status read_file(struct tc_map *map, const char *path, struct tc_error *err) {
    map->path = tc_arena_copy(&map->strings, path, strlen(path));
    if (map->path == NULL)
        return TC_FAIL_NOMEM(err);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return TC_FAIL_ERRNO(err, "cannot open");
    const enum tc_status status = tc_map_read_elf(map, descriptor, err);
    close(descriptor);
    return status;
}

enum tc_status tc_map_open(const char *path, struct tc_map **map, struct tc_error *err) {
    struct tc_map *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    if (read_file(self, path, err) != TC_OK) {
        tc_map_close(self);
        return tc_error_prefix(err, "%s", path);
    }
    *map = self;
    return TC_OK;
}

void tc_map_close(struct tc_map *map) {
    if (map == NULL)
        return;
    elf_end(map->elf);
    free(map->functions.items);
    free(map->by_address.items);
    tc_arena_deinit(&map->strings);
    free(map);
}

static int compare_addresses(const void *a, const void *b) {
    return tc_compare((*(struct tc_map_function *const *)a)->address,
                      (*(struct tc_map_function *const *)b)->address);
}

static enum tc_status sort_by_address(struct tc_map *map, struct tc_error *err) {
    for (size_t i = 0; i < map->functions.count; i++)
        TC_TRY(TC_PUSH(&map->by_address, &map->functions.items[i], err));
    TC_SORT(&map->by_address, compare_addresses);
    return TC_OK;
}

/* An entry is four words: the sled's address, the function's, then kind, always-instrument and
 * version bytes. From version 2 an address is relative to its own field. Ids count the changes of
 * function address, in section order. */
enum tc_status tc_map_add_sleds(struct tc_map *map, const uint8_t *bytes, size_t size,
                                uint64_t address, size_t word_bytes, bool big_endian,
                                struct tc_error *err) {
    const size_t entry_bytes = 4 * word_bytes;
    if (size % entry_bytes != 0)
        return TC_FAIL(err, TC_MALFORMED, "the xray_instr_map section ends inside an entry");
    for (size_t at = 0; at < size; at += entry_bytes) {
        const uint8_t *field = bytes + at + word_bytes;
        const uint8_t kind = field[word_bytes];
        const uint8_t version = field[word_bytes + 2];
        const uint64_t base = version >= 2 ? address + at + word_bytes : 0;
        const uint64_t function = word_bytes == 8 ? base + tc_load64(field, big_endian)
                                                  : (uint32_t)(base + tc_load32(field, big_endian));
        if (at == 0 || map->functions.items[map->functions.count - 1].address != function)
            TC_TRY(TC_PUSH(&map->functions, ((struct tc_map_function){.address = function}), err));
        if (kind < TC_SLED_KINDS)
            map->functions.items[map->functions.count - 1].sled_kinds |= (uint8_t)(1U << kind);
    }
    return sort_by_address(map, err);
}

void tc_map_offer_symbol(struct tc_map *map, uint64_t address, const char *symbol, uint8_t rank) {
    size_t low = 0;
    for (size_t high = map->by_address.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (map->by_address.items[middle]->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < map->by_address.count; low++) {
        struct tc_map_function *function = map->by_address.items[low];
        if (function->address != address || function->symbol_rank >= rank)
            break;
        map->symbol_count += function->symbol == NULL;
        function->symbol = symbol;
        function->symbol_rank = rank;
    }
}

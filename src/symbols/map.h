/* One object's instrumentation map: the functions that XRay can log, by id, and their symbols. */
#ifndef TC_SYMBOLS_MAP_H
#define TC_SYMBOLS_MAP_H

#include "base/arena.h"
#include "base/vector.h"

/* Numbered as in the binary. */
enum tc_sled_kind {
    TC_SLED_ENTER,
    TC_SLED_EXIT,
    TC_SLED_TAIL_EXIT,
    TC_SLED_ENTER_WITH_ARGUMENTS,
    TC_SLED_CUSTOM_EVENT,
    TC_SLED_TYPED_EVENT,
    TC_SLED_KINDS
};

struct tc_map_function {
    uint64_t address;
    const char *symbol;  /* NULL if there is none */
    uint8_t symbol_rank; /* of those at one address, the highest names the function */
    uint8_t sled_kinds;  /* a bit for each kind that the function has */
};

struct tc_map {
    const char *path;
    TC_VECTOR(struct tc_map_function) functions; /* id 1 first */
    TC_VECTOR(struct tc_map_function *) by_address;
    size_t symbol_count;
    struct Elf *elf; /* holds the symbols' text */
    struct tc_arena strings;
};

enum tc_status tc_map_open(const char *path, struct tc_map **map, struct tc_error *err);
void tc_map_close(struct tc_map *map);

/* The rest is for the readers of binary formats. */

/* Adds the entries of an `xray_instr_map` section that is loaded at `address`. */
enum tc_status tc_map_add_sleds(struct tc_map *map, const uint8_t *bytes, size_t size,
                                uint64_t address, size_t word_bytes, bool big_endian,
                                struct tc_error *err);
/* Offers a symbol to the functions at `address`. `rank` is above 0. */
void tc_map_offer_symbol(struct tc_map *map, uint64_t address, const char *symbol, uint8_t rank);

enum tc_status tc_map_read_elf(struct tc_map *map, int descriptor, struct tc_error *err);

#endif

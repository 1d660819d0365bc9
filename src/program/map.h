/* One object's instrumentation map: the functions that XRay can log, by id, and their symbols. */
#ifndef TC_PROGRAM_MAP_H
#define TC_PROGRAM_MAP_H

#include "base/arena.h"
#include "io/input.h"
#include "program/sled_kind.h"

/* As YAML maps spell them; ends with NULL. */
extern const char *const tc_sled_kind_names[];

struct tc_sled {
    uint64_t address, function_address;
    uint32_t id;
    uint8_t kind, version;
    bool always_instrument;
};

struct tc_map_function {
    uint64_t address;
    const char *symbol; /* NULL if there is none */
    uint32_t id;
    uint32_t first_sled; /* in a program, where its own start among the map's */
    uint8_t symbol_rank; /* of those at one address, the highest names the function */
    uint8_t sled_kinds;  /* a bit for each kind that the function may have */
};

/* An ELF file that stays open, since symbols point into it. */
struct tc_elf_file {
    struct tc_input input;
    struct Elf *elf;
};

struct tc_map {
    const char *path;
    bool keeps_sleds; /* otherwise only a program's exits */
    TC_VECTOR(struct tc_sled) sleds;
    TC_VECTOR(struct tc_map_function) functions; /* in order of id */
    TC_VECTOR(struct tc_map_function *) by_address;
    struct tc_elf_file binary, debug; /* `binary.input` is the map's file in any format */
    struct tc_arena strings;
};

/* With no file open, and no functions. Close it even on failure. */
enum tc_status tc_map_create(const char *path, struct tc_map **map, struct tc_error *err);
void tc_map_close(struct tc_map *map);

/* NULL if there is no such function. */
const struct tc_map_function *tc_map_find(const struct tc_map *map, uint32_t id);

/* The last that starts below the address, or NULL. */
const struct tc_map_function *tc_map_function_before(const struct tc_map *map, uint64_t address);
/* The last that starts at the address, or NULL. */
const struct tc_map_function *tc_map_function_at(const struct tc_map *map, uint64_t address);

/* The rest is for the readers of each format. */

enum tc_status tc_map_read_elf(struct tc_map *map, const char *debug_path, struct tc_error *err);
enum tc_status tc_map_read_mach_o(struct tc_map *map, struct tc_error *err);
enum tc_status tc_map_read_yaml(struct tc_map *map, struct tc_error *err);

/* An `xray_instr_map` section. */
struct tc_sled_section {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
    size_t word_bytes;
    bool big_endian;
};

enum tc_status tc_map_add_section(struct tc_map *map, const struct tc_sled_section *section,
                                  struct tc_error *err);
/* Its steps, for a reader that finds the addresses itself. `at` is the entry's offset. */
enum tc_status tc_map_add_sled(struct tc_map *map, uint64_t address, uint64_t function,
                               const struct tc_sled_section *section, size_t at,
                               struct tc_error *err);
enum tc_status tc_map_sort_by_address(struct tc_map *map, struct tc_error *err);
uint64_t tc_sled_section_word(const struct tc_sled_section *section, size_t at);

/* Offers a symbol to the section's functions at `address`. `rank` is above 0. */
void tc_map_offer_symbol(struct tc_map *map, uint64_t address, const char *symbol, uint8_t rank);

/* Of two struct tc_map_function, for qsort. */
int tc_map_compare_ids(const void *a, const void *b);
void tc_elf_file_close(struct tc_elf_file *file);

#define TC_NO_MAP_MESSAGE                                                                          \
    "no xray_instr_map section; pass the program that wrote the log, built with clang "            \
    "-fxray-instrument"
#define TC_OBJECT_FILE_MESSAGE                                                                     \
    "this is an object file, and functions get their ids only when linked; pass the program"

#endif

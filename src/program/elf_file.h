/* What the readers of ELF files share. */
#ifndef TC_PROGRAM_ELF_FILE_H
#define TC_PROGRAM_ELF_FILE_H

#include "program/map.h"

#include <gelf.h>

#define TC_SLED_SECTION "xray_instr_map"

/* Starts libelf on the file's open input. */
enum tc_status tc_elf_file_begin(struct tc_elf_file *file, GElf_Ehdr *header, struct tc_error *err);
/* NULL if there is no such section, or if `elf` is NULL. */
Elf_Scn *tc_elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* From a section of either kind. Without an addend of its own, a relocation adds to the word that
 * is there. False past the last, or if `relocations` is NULL. */
bool tc_elf_relocation(Elf_Data *relocations, int index, GElf_Rela *relocation);

/* An empty section with the file's word size and byte order. */
static inline struct tc_sled_section tc_elf_sled_layout(const GElf_Ehdr *file) {
    return (struct tc_sled_section){.word_bytes = file->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
                                    .big_endian = file->e_ident[EI_DATA] == ELFDATA2MSB};
}

static inline uint8_t tc_elf_symbol_rank(const GElf_Sym *symbol) {
    return GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? 1 : 2;
}

/* Gives the map the functions of its open binary, whose header `file` is. */
enum tc_status tc_elf_read_sleds(struct tc_map *map, const GElf_Ehdr *file, struct tc_error *err);
/* Likewise for an object file, with names. The sleds' addresses are offsets in their sections. */
enum tc_status tc_elf_read_object(struct tc_map *map, const GElf_Ehdr *file, struct tc_error *err);

typedef enum tc_status tc_elf_function_fn(void *context, const GElf_Sym *symbol, const char *name,
                                          struct tc_error *err);
/* Visits the named function symbols of the map's open files. Names are lent while those are. */
enum tc_status tc_elf_visit_functions(const struct tc_map *map, tc_elf_function_fn *visit,
                                      void *context, struct tc_error *err);

/* Opens `map->debug`: the file given, or else one that the binary names by build id or debug link,
 * if it is where debuggers look. Either must prove to be the binary's. Failing both, it is the
 * binary's .gnu_debugdata, which has symbols but no lines and no descriptor. */
enum tc_status tc_elf_open_debug_file(struct tc_map *map, const char *given, struct tc_error *err);

#endif

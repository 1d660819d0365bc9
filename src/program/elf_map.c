/* The map of an ELF program: its sleds, named by its own symbols or by its debug file's. */
#include "program/elf_file.h"

#include <errno.h>

static enum tc_status offer_symbol(void *map, const GElf_Sym *symbol, const char *name,
                                   struct tc_error *err) {
    (void)err;
    if (symbol->st_shndx != SHN_UNDEF)
        tc_map_offer_symbol(map, symbol->st_value, name, tc_elf_symbol_rank(symbol));
    return TC_OK;
}

static enum tc_status read_elf(struct tc_map *map, const char *debug_path, struct tc_error *err) {
    GElf_Ehdr file;
    TC_TRY(tc_elf_file_begin(&map->binary, &file, err));
    if (file.e_type == ET_REL && map->keeps_sleds) /* to list them; its ids fit no log */
        return tc_elf_read_object(map, &file, err);
    TC_TRY(tc_elf_read_sleds(map, &file, err));
    TC_TRY(tc_elf_open_debug_file(map, debug_path, err));
    return tc_elf_visit_functions(map, offer_symbol, map, err);
}

/* To libelf's callers, a lack of memory looks like a section or a name that is not there. */
enum tc_status tc_map_read_elf(struct tc_map *map, const char *debug_path, struct tc_error *err) {
    errno = 0;
    const enum tc_status status = read_elf(map, debug_path, err);
    return errno == ENOMEM ? TC_FAIL_NOMEM(err) : status;
}

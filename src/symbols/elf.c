/* Instrumentation maps and symbols from ELF files of any class, byte order and machine. */
#include "symbols/map.h"

#include <gelf.h>
#include <string.h>

static enum tc_status fail_to_read(struct tc_error *err) {
    return TC_FAIL(err, TC_MALFORMED, "damaged ELF file: %s", elf_errmsg(-1));
}

/* NULL if there is no such section. */
static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (found != NULL && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

static enum tc_status read_sleds(struct tc_map *map, const GElf_Ehdr *file, struct tc_error *err) {
    GElf_Shdr header;
    Elf_Scn *section = find_section(map->elf, "xray_instr_map", &header);
    if (section == NULL && file->e_shoff != 0 && elf_nextscn(map->elf, NULL) == NULL)
        return TC_FAIL(err, TC_MALFORMED, "the ELF file is cut short");
    if (section == NULL)
        return TC_FAIL(err, TC_MALFORMED,
                       "no xray_instr_map section; pass the program that wrote the log, built with "
                       "clang -fxray-instrument");
    if (file->e_type == ET_REL)
        return TC_FAIL(err, TC_MALFORMED,
                       "this is an object file, and functions get their ids only when linked; pass "
                       "the program");
    if (header.sh_type == SHT_NOBITS)
        return TC_FAIL(err, TC_MALFORMED,
                       "this is a debug file, which has symbols but no map; pass the program");
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (data == NULL)
        return fail_to_read(err);
    return tc_map_add_sleds(map, data->d_buf, data->d_size, header.sh_addr,
                            file->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
                            file->e_ident[EI_DATA] == ELFDATA2MSB, err);
}

static enum tc_status read_symbols(struct tc_map *map, Elf *elf, const char *table,
                                   struct tc_error *err) {
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, table, &header);
    if (section == NULL || header.sh_type == SHT_NOBITS)
        return TC_OK;
    Elf_Data *data = elf_getdata(section, NULL);
    if (data == NULL)
        return fail_to_read(err);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != NULL; i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name != NULL && symbol.st_name != 0)
            tc_map_offer_symbol(map, symbol.st_value, name,
                                GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? 1 : 2);
    }
    return TC_OK;
}

enum tc_status tc_map_read_elf(struct tc_map *map, int descriptor, struct tc_error *err) {
    elf_version(EV_CURRENT);
    map->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr file;
    if (map->elf == NULL || gelf_getehdr(map->elf, &file) == NULL)
        return TC_FAIL(err, TC_MALFORMED, "not an ELF file; -m takes the program that was traced");
    TC_TRY(read_sleds(map, &file, err));
    TC_TRY(read_symbols(map, map->elf, ".symtab", err));
    return read_symbols(map, map->elf, ".dynsym", err);
}

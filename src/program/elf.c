/* Instrumentation maps and symbols from ELF files of any class, byte order and machine. */
#include "program/elf_file.h"

#include <string.h>

static enum tc_status fail_to_read(struct tc_error *err) {
    return TC_FAIL(err, TC_MALFORMED, "damaged ELF file: %s", elf_errmsg(-1));
}

enum tc_status tc_elf_file_begin(struct tc_elf_file *file, GElf_Ehdr *header,
                                 struct tc_error *err) {
    elf_version(EV_CURRENT);
    /* No mmap: names point into the file's data all run long, and a rewrite would fault them. */
    file->elf = elf_begin(file->input.descriptor, ELF_C_READ, NULL);
    if (file->elf == NULL || gelf_getehdr(file->elf, header) == NULL)
        return fail_to_read(err);
    if (header->e_shoff != 0 && elf_nextscn(file->elf, NULL) == NULL)
        return TC_FAIL(err, TC_MALFORMED, "the ELF file is cut short");
    return TC_OK;
}

Elf_Scn *tc_elf_find_section(Elf *elf, const char *name, GElf_Shdr *header) {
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

bool tc_elf_relocation(Elf_Data *relocations, int index, GElf_Rela *relocation) {
    if (relocations == NULL || relocations->d_type != ELF_T_REL)
        return gelf_getrela(relocations, index, relocation) != NULL;
    GElf_Rel plain;
    if (gelf_getrel(relocations, index, &plain) == NULL)
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

/* Before version 2, addresses are absolute, and in a position-independent file a linker may leave
 * them to dynamic relocations. Those go into a copy of the section. */
static enum tc_status relocate(struct tc_map *map, const char *section,
                               struct tc_sled_section *sleds, struct tc_error *err) {
    Elf *elf = map->binary.elf;
    GElf_Shdr header;
    Elf_Data *relocations = elf_getdata(tc_elf_find_section(elf, section, &header), NULL);
    Elf_Data *symbols = elf_getdata(tc_elf_find_section(elf, ".dynsym", &header), NULL);
    uint8_t *copy = NULL;
    GElf_Rela relocation;
    for (int i = 0; tc_elf_relocation(relocations, i, &relocation); i++) {
        const uint64_t at = relocation.r_offset - sleds->address;
        if (at >= sleds->size || sleds->size - at < sleds->word_bytes)
            continue;
        if (copy == NULL)
            sleds->bytes = copy =
                (uint8_t *)tc_arena_copy(&map->strings, sleds->bytes, sleds->size);
        if (copy == NULL)
            return TC_FAIL_NOMEM(err);
        GElf_Sym symbol = {0};
        gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol);
        const uint64_t value =
            symbol.st_value + (relocations->d_type == ELF_T_REL ? tc_sled_section_word(sleds, at)
                                                                : (uint64_t)relocation.r_addend);
        for (size_t byte = 0; byte < sleds->word_bytes; byte++)
            copy[at + (sleds->big_endian ? sleds->word_bytes - 1 - byte : byte)] =
                (uint8_t)(value >> 8 * byte);
    }
    return TC_OK;
}

enum tc_status tc_elf_read_sleds(struct tc_map *map, const GElf_Ehdr *file, struct tc_error *err) {
    GElf_Shdr header;
    Elf_Scn *section = tc_elf_find_section(map->binary.elf, TC_SLED_SECTION, &header);
    if (section == NULL)
        return TC_FAIL(err, TC_MALFORMED, TC_NO_MAP_MESSAGE);
    if (file->e_type == ET_REL)
        return TC_FAIL(err, TC_MALFORMED, TC_OBJECT_FILE_MESSAGE);
    if (header.sh_type == SHT_NOBITS)
        return TC_FAIL(err, TC_MALFORMED,
                       "this is a debug file, which has symbols but no map; pass the program with "
                       "-m, and this with --debug-file");
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (data == NULL)
        return fail_to_read(err);
    struct tc_sled_section sleds = tc_elf_sled_layout(file);
    sleds.bytes = data->d_buf;
    sleds.size = data->d_size;
    sleds.address = header.sh_addr;
    TC_TRY(relocate(map, ".rela.dyn", &sleds, err));
    TC_TRY(relocate(map, ".rel.dyn", &sleds, err));
    return tc_map_add_section(map, &sleds, err);
}

static enum tc_status visit_table(Elf *elf, const char *table, tc_elf_function_fn *visit,
                                  void *context, struct tc_error *err) {
    GElf_Shdr header;
    Elf_Scn *section = tc_elf_find_section(elf, table, &header);
    if (section == NULL || header.sh_type == SHT_NOBITS)
        return TC_OK;
    Elf_Data *data = elf_getdata(section, NULL);
    if (data == NULL)
        return fail_to_read(err);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != NULL; i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_name == 0)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name != NULL)
            TC_TRY(visit(context, &symbol, name, err));
    }
    return TC_OK;
}

enum tc_status tc_elf_visit_functions(const struct tc_map *map, tc_elf_function_fn *visit,
                                      void *context, struct tc_error *err) {
    TC_TRY(visit_table(map->binary.elf, ".symtab", visit, context, err));
    TC_TRY(visit_table(map->debug.elf, ".symtab", visit, context, err));
    return visit_table(map->binary.elf, ".dynsym", visit, context, err);
}

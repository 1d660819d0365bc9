/* The map of an object file, which has a section of sleds for each function, and leaves their
 * addresses to relocations. Until the functions are named, an address is a section's index above a
 * 32-bit offset, so that functions of different sections stay apart. */
#include "program/elf_file.h"

#include <string.h>

struct object {
    struct tc_map *map;
    struct tc_sled_section layout; /* only its word size and byte order */
    Elf_Data *symbols, *large_indexes;
    size_t symbol_names;
    bool is_mips64el; /* which has the halves of r_info the other way round */
};

/* False past the last symbol. */
static bool read_symbol(const struct object *self, int index, GElf_Sym *symbol, uint64_t *address) {
    Elf32_Word large_index = 0;
    if (gelf_getsymshndx(self->symbols, self->large_indexes, index, symbol, &large_index) == NULL)
        return false;
    const uint64_t section = symbol->st_shndx == SHN_XINDEX ? large_index : symbol->st_shndx;
    *address = section << 32 | (uint32_t)symbol->st_value;
    return true;
}

/* The target of the word at `at`, by the relocations from `*next` on. RISC-V has two for a word:
 * one adds the target, and one subtracts a label of the entry. */
static uint64_t resolve(const struct object *self, const struct tc_sled_section *sleds, size_t at,
                        Elf_Data *relocations, int *next) {
    uint64_t target = 0;
    uint32_t addend = (uint32_t)tc_sled_section_word(sleds, at);
    GElf_Rela relocation;
    for (; tc_elf_relocation(relocations, *next, &relocation) && relocation.r_offset <= at;
         ++*next) {
        GElf_Sym symbol;
        uint64_t address;
        const uint64_t index =
            self->is_mips64el ? GELF_R_TYPE(relocation.r_info) : GELF_R_SYM(relocation.r_info);
        if (relocation.r_offset != at || !read_symbol(self, (int)index, &symbol, &address))
            continue;
        if (target == 0) {
            target = address;
            addend += (uint32_t)relocation.r_addend;
        } else {
            addend += (uint32_t)(at - address - (uint64_t)relocation.r_addend);
        }
    }
    return (target & ~(uint64_t)UINT32_MAX) | (uint32_t)(target + addend);
}

static enum tc_status add_sleds(const struct object *self, const Elf_Data *data,
                                Elf_Data *relocations, struct tc_error *err) {
    struct tc_sled_section sleds = self->layout;
    sleds.bytes = data->d_buf;
    const size_t word = sleds.word_bytes;
    int next = 0;
    for (size_t at = 0; at + 4 * word <= data->d_size; at += 4 * word) {
        const uint64_t address = resolve(self, &sleds, at, relocations, &next);
        const uint64_t function = resolve(self, &sleds, at + word, relocations, &next);
        TC_TRY(tc_map_add_sled(self->map, address, function, &sleds, at, err));
    }
    return TC_OK;
}

static enum tc_status add_sections(const struct object *self, struct tc_error *err) {
    Elf *elf = self->map->binary.elf;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        if (gelf_getshdr(section, &header) == NULL ||
            (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
            continue;
        Elf_Scn *target = elf_getscn(elf, header.sh_info);
        const char *name =
            gelf_getshdr(target, &header) != NULL ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data =
            name != NULL && strcmp(name, TC_SLED_SECTION) == 0 ? elf_rawdata(target, NULL) : NULL;
        if (data != NULL && data->d_buf != NULL)
            TC_TRY(add_sleds(self, data, elf_getdata(section, NULL), err));
    }
    return TC_OK;
}

static void name_functions(const struct object *self) {
    GElf_Sym symbol;
    uint64_t address;
    for (int i = 0; read_symbol(self, i, &symbol, &address); i++) {
        const char *name = elf_strptr(self->map->binary.elf, self->symbol_names, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && name != NULL)
            tc_map_offer_symbol(self->map, address, name, tc_elf_symbol_rank(&symbol));
    }
}

enum tc_status tc_elf_read_object(struct tc_map *map, const GElf_Ehdr *file, struct tc_error *err) {
    Elf *elf = map->binary.elf;
    GElf_Shdr header = {0};
    if (tc_elf_find_section(elf, TC_SLED_SECTION, &header) == NULL)
        return TC_FAIL(err, TC_MALFORMED, TC_NO_MAP_MESSAGE);
    struct object self = {map, .layout = tc_elf_sled_layout(file)};
    self.is_mips64el =
        file->e_machine == EM_MIPS && self.layout.word_bytes == 8 && !self.layout.big_endian;
    self.large_indexes = elf_getdata(tc_elf_find_section(elf, ".symtab_shndx", &header), NULL);
    self.symbols = elf_getdata(tc_elf_find_section(elf, ".symtab", &header), NULL);
    self.symbol_names = header.sh_link;
    TC_TRY(add_sections(&self, err));
    TC_TRY(tc_map_sort_by_address(map, err));
    name_functions(&self);
    for (size_t i = 0; i < map->sleds.count; i++) {
        map->sleds.items[i].address &= UINT32_MAX;
        map->sleds.items[i].function_address &= UINT32_MAX;
    }
    return TC_OK;
}

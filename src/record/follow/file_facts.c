#include "record/follow/file_facts.h"

#include "program/elf_file.h"

#include <string.h>
#include <sys/mman.h>

static const char *const hook_names[] = {"__cyg_profile_func_enter", "__cyg_profile_func_exit"};
static const char *const roving_names[TC_ROVING_COUNT] = {TC_ROVING_FUNCTIONS(TC_NAME_OF)};

/* Returns whether the file names a loader. */
static bool read_segments(Elf *elf, struct tc_file_facts *facts) {
    bool has_loader = false;
    size_t count = 0;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment) != NULL; i++) {
        has_loader |= segment.p_type == PT_INTERP;
        if (segment.p_type != PT_LOAD)
            continue;
        facts->span.start = count == 0 ? segment.p_vaddr : facts->span.start;
        facts->span.size = segment.p_vaddr + segment.p_memsz - facts->span.start;
        if (count < TC_FILE_SEGMENTS)
            facts->segments[count++] =
                (struct tc_file_segment){{segment.p_vaddr, segment.p_memsz},
                                         (segment.p_flags & PF_R ? PROT_READ : 0U) |
                                             (segment.p_flags & PF_W ? PROT_WRITE : 0U) |
                                             (segment.p_flags & PF_X ? PROT_EXEC : 0U)};
    }
    return has_loader;
}

static void find_hook_slot(Elf *elf, const char *table, size_t symbol,
                           struct tc_file_facts *facts) {
    GElf_Shdr header;
    Elf_Data *relocations = elf_getdata(tc_elf_find_section(elf, table, &header), NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation) != NULL; i++)
        if (GELF_R_SYM(relocation.r_info) == symbol)
            facts->hook_slot = relocation.r_offset;
}

static void read_symbols(Elf *elf, const char *table, struct tc_file_facts *facts) {
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(tc_elf_find_section(elf, table, &header), NULL);
    GElf_Sym symbol;
    for (size_t i = 0; symbols != NULL && gelf_getsym(symbols, (int)i, &symbol) != NULL; i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        for (size_t j = 0; name != NULL && symbol.st_shndx != SHN_UNDEF && j < TC_ROVING_COUNT; j++)
            if (strcmp(name, roving_names[j]) == 0)
                facts->roving[j] = symbol.st_value;
        for (size_t hook = 0; name != NULL && hook < TC_COUNT(hook_names); hook++) {
            if (strcmp(name, hook_names[hook]) != 0)
                continue;
            facts->defines_hooks |= symbol.st_shndx != SHN_UNDEF;
            if (symbol.st_shndx == SHN_UNDEF)
                facts->hook_symbols[hook] = header.sh_addr + i * header.sh_entsize;
            if (symbol.st_shndx == SHN_UNDEF && hook == 0) {
                find_hook_slot(elf, ".rela.dyn", i, facts);
                find_hook_slot(elf, ".rela.plt", i, facts);
            }
        }
    }
}

static bool is_by_clang(Elf *elf) {
    GElf_Shdr header;
    const Elf_Data *comment = elf_rawdata(tc_elf_find_section(elf, ".comment", &header), NULL);
    return comment != NULL && comment->d_buf != NULL &&
           memmem(comment->d_buf, comment->d_size, "clang", strlen("clang")) != NULL;
}

struct tc_file_survey tc_read_file_facts(int descriptor, struct tc_file_facts *facts) {
    struct tc_elf_file file = {.input.descriptor = descriptor};
    struct tc_file_survey survey = {0};
    GElf_Ehdr header;
    GElf_Shdr section;
    if (tc_elf_file_begin(&file, &header, &(struct tc_error){0}) == TC_OK) {
        survey.lacks_loader = !read_segments(file.elf, facts);
        const bool is_static =
            survey.lacks_loader && tc_elf_find_section(file.elf, ".gnu.version", &section) == NULL;
        read_symbols(file.elf, is_static ? ".symtab" : ".dynsym", facts);
        if (tc_elf_find_section(file.elf, TC_SLED_SECTION, &section) != NULL &&
            tc_range_holds(facts->span, section.sh_addr))
            facts->sleds = (struct tc_address_range){section.sh_addr, section.sh_size};
        survey.is_instrumented = facts->sleds.size > 0 || facts->hook_symbols[0] != 0 ||
                                 (is_static && facts->defines_hooks);
        survey.is_by_clang = is_by_clang(file.elf);
    }
    elf_end(file.elf);
    return survey;
}

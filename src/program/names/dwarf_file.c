#include "program/names/dwarf_file.h"

#include <gelf.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which Debian 12's headers lack */
    MAX_EXPANSION = 10000,
};

/* elfutils before 0.189 reads only zlib. So libelf's own copy of the section is made a plain one,
 * before libdw looks. A damaged section stays as it is, and libdw passes over it. */
static void decompress(struct tc_dwarf_file *file, Elf_Scn *section) {
    GElf_Chdr compression;
    GElf_Shdr header;
    if (gelf_getchdr(section, &compression) == NULL ||
        compression.ch_type != COMPRESSED_WITH_ZSTD || gelf_getshdr(section, &header) == NULL ||
        compression.ch_size / MAX_EXPANSION > header.sh_size)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    const size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    const size_t size = (size_t)compression.ch_size;
    void *bytes = tc_arena_allocate(&file->sections, size);
    if (bytes == NULL || ZSTD_decompress(bytes, size, (const char *)data->d_buf + skipped,
                                         data->d_size - skipped) != size)
        return;
    data->d_buf = bytes;
    data->d_type = ELF_T_BYTE;
    header.sh_size = data->d_size = size;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

void tc_dwarf_file_init(struct tc_dwarf_file *file, int descriptor, bool copies) {
    *file = (struct tc_dwarf_file){
        .elf = elf_begin(descriptor, copies ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE, NULL)};
    if (file->elf == NULL)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) != NULL;)
        decompress(file, section);
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

void tc_dwarf_file_deinit(struct tc_dwarf_file *file) {
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    tc_arena_deinit(&file->sections);
}

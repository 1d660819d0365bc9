#include "program/code/image.h"

#include <gelf.h>

/* Pages overlap, so that a short read never spans two. */
struct tc_image_page {
    uint64_t offset, size;
    uint8_t bytes[TC_IMAGE_PAGE_BYTES + TC_IMAGE_PEEK_BYTES];
};

enum tc_machine tc_machine_of(const struct tc_map *map) {
    GElf_Ehdr header;
    if (gelf_getehdr(map->binary.elf, &header) == NULL || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_type == ET_REL)
        return TC_MACHINE_OTHER;
    if (header.e_machine == EM_X86_64)
        return TC_MACHINE_X86_64;
    return header.e_machine == EM_AARCH64 ? TC_MACHINE_AARCH64 : TC_MACHINE_OTHER;
}

static enum tc_status list_sections(struct tc_image *image, Elf *elf, size_t names,
                                    struct tc_error *err) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name == NULL || (header.sh_flags & SHF_ALLOC) == 0 || header.sh_type == SHT_NOBITS ||
            header.sh_offset > image->input->size ||
            header.sh_size > image->input->size - header.sh_offset ||
            header.sh_addr > UINT64_MAX / 2)
            continue;
        const struct tc_image_section loaded = {
            name,           header.sh_addr,
            header.sh_size, header.sh_offset,
            header.sh_type, (header.sh_flags & SHF_EXECINSTR) != 0};
        TC_TRY(TC_PUSH(&image->sections, loaded, err));
    }
    return TC_OK;
}

enum tc_status tc_image_init(struct tc_image *image, const struct tc_map *map,
                             struct tc_error *err) {
    *image = (struct tc_image){.input = &map->binary.input};
    GElf_Ehdr header;
    size_t names;
    if (gelf_getehdr(map->binary.elf, &header) == NULL ||
        elf_getshdrstrndx(map->binary.elf, &names) != 0)
        return TC_OK;
    image->machine = tc_machine_of(map);
    image->is_position_independent = header.e_type == ET_DYN;
    if (image->machine == TC_MACHINE_OTHER)
        return TC_OK;
    image->pages = calloc(TC_IMAGE_PAGES, sizeof *image->pages);
    return image->pages != NULL ? list_sections(image, map->binary.elf, names, err)
                                : TC_FAIL_NOMEM(err);
}

void tc_image_deinit(struct tc_image *image) {
    free(image->sections.items);
    free(image->pages);
}

enum tc_status tc_image_check(const struct tc_image *image, struct tc_error *err) {
    if (image->status != TC_OK)
        *err = image->error;
    return image->status;
}

const struct tc_image_section *tc_image_section_at(const struct tc_image *image, uint64_t address) {
    for (size_t i = 0; i < image->sections.count; i++)
        if (address - image->sections.items[i].address < image->sections.items[i].size)
            return &image->sections.items[i];
    return NULL;
}

const struct tc_image_section *tc_image_section_named(const struct tc_image *image,
                                                      const char *name) {
    for (size_t i = 0; i < image->sections.count; i++)
        if (strcmp(image->sections.items[i].name, name) == 0)
            return &image->sections.items[i];
    return NULL;
}

struct tc_span tc_image_peek(struct tc_image *image, uint64_t address) {
    const struct tc_image_section *section = tc_image_section_at(image, address);
    if (section == NULL || image->status != TC_OK)
        return (struct tc_span){0};
    const uint64_t offset = section->offset + (address - section->address);
    const uint64_t within = offset % TC_IMAGE_PAGE_BYTES;
    struct tc_image_page *page = &image->pages[offset / TC_IMAGE_PAGE_BYTES % TC_IMAGE_PAGES];
    if (page->size == 0 || page->offset != offset - within) {
        page->offset = offset - within;
        page->size = tc_min(sizeof page->bytes, image->input->size - page->offset);
        image->status =
            tc_input_read(image->input, page->offset, page->bytes, page->size, &image->error);
        if (image->status != TC_OK)
            return (struct tc_span){0};
    }
    const uint64_t size = tc_min(page->size - within, section->address + section->size - address);
    return (struct tc_span){page->bytes + within, page->bytes + within + size, false};
}

uint64_t tc_image_load(struct tc_image *image, uint64_t address, size_t size) {
    const struct tc_span bytes = tc_image_peek(image, address);
    uint64_t value = 0;
    if (bytes.next != NULL && tc_span_size(bytes) >= size)
        memcpy(&value, bytes.next, size);
    return le64toh(value);
}

#include "program/code/code.h"

#include <elf.h>

/* A word of the global offset table that the dynamic linker fills. */
struct tc_slot {
    uint64_t address;
    struct tc_destination destination;
};

enum tc_status tc_code_init(struct tc_code *code, const struct tc_map *map, struct tc_error *err) {
    *code = (struct tc_code){.decoder.image = &code->image};
    return tc_image_init(&code->image, map, err);
}

void tc_code_deinit(struct tc_code *code) {
    tc_decoder_deinit(&code->decoder);
    tc_image_deinit(&code->image);
    free(code->slots.items);
    free(code->taken.items);
    free(code->references.items);
}

static bool lies_in(const struct tc_image *image, uint64_t address, const char *prefix) {
    const struct tc_image_section *section = tc_image_section_at(image, address);
    return section != NULL && strncmp(section->name, prefix, strlen(prefix)) == 0;
}

#define LOAD_FIELD(image, at, type, field)                                                         \
    tc_image_load(image, (at) + offsetof(type, field), sizeof((type *)NULL)->field)

struct tc_destination tc_code_symbol(struct tc_code *code, uint64_t number) {
    struct tc_image *image = &code->image;
    const struct tc_image_section *symbols = tc_image_section_named(image, ".dynsym");
    const struct tc_image_section *names = tc_image_section_named(image, ".dynstr");
    if (symbols == NULL || names == NULL)
        return (struct tc_destination){0};
    const uint64_t symbol = symbols->address + number * sizeof(Elf64_Sym);
    const bool is_defined = LOAD_FIELD(image, symbol, Elf64_Sym, st_shndx) != SHN_UNDEF;
    return (struct tc_destination){is_defined ? LOAD_FIELD(image, symbol, Elf64_Sym, st_value) : 0,
                                   names->address + LOAD_FIELD(image, symbol, Elf64_Sym, st_name)};
}

static struct tc_destination read_relocation(struct tc_code *code, uint64_t at) {
    const uint64_t number = ELF64_R_SYM(LOAD_FIELD(&code->image, at, Elf64_Rela, r_info));
    return number != 0
               ? tc_code_symbol(code, number)
               : (struct tc_destination){LOAD_FIELD(&code->image, at, Elf64_Rela, r_addend), 0};
}

static int compare_slots(const void *a, const void *b) {
    return tc_compare(((const struct tc_slot *)a)->address, ((const struct tc_slot *)b)->address);
}

static void read_slots(struct tc_code *code) {
    struct tc_image *image = &code->image;
    for (size_t i = 0; i < image->sections.count; i++) {
        const struct tc_image_section *table = &image->sections.items[i];
        for (uint64_t at = table->address;
             table->type == SHT_RELA && at < table->address + table->size;
             at += sizeof(Elf64_Rela)) {
            const uint64_t address = LOAD_FIELD(image, at, Elf64_Rela, r_offset);
            if (!lies_in(image, address, ".got"))
                continue;
            const struct tc_slot slot = {address, read_relocation(code, at)};
            if (TC_PUSH(&code->slots, slot, &image->error) != TC_OK)
                image->status = TC_NOMEM;
        }
    }
    TC_SORT(&code->slots, compare_slots);
    code->has_slots = true;
}

/* A stub jumps through its slot. On aarch64, `adrp` and `ldr` load it first. */
static uint64_t slot_of_stub(struct tc_code *code, uint64_t address) {
    enum { MOST_INSTRUCTIONS = 3 };
    uint64_t page = 0;
    for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
        const struct tc_instruction instruction = tc_decode(&code->decoder, address);
        if (instruction.flow != TC_FLOW_ON)
            return instruction.slot;
        const uint32_t word = (uint32_t)tc_image_load(&code->image, address, sizeof word);
        if (page != 0)
            return page + sizeof(uint64_t) * (word >> 10 & 0xfff);
        page = code->image.machine == TC_MACHINE_AARCH64 ? tc_address_formed(word, address) : 0;
        address += instruction.size;
    }
    return 0;
}

struct tc_destination tc_code_destination(struct tc_code *code, struct tc_instruction instruction) {
    const uint64_t address = lies_in(&code->image, instruction.target, ".plt")
                                 ? slot_of_stub(code, instruction.target)
                                 : instruction.slot;
    if (!lies_in(&code->image, address, ".got"))
        return (struct tc_destination){instruction.target, 0};
    if (!code->has_slots)
        read_slots(code);
    const struct tc_slot *slot =
        code->slots.count == 0 ? NULL
                               : bsearch(&(struct tc_slot){.address = address}, code->slots.items,
                                         code->slots.count, sizeof *slot, compare_slots);
    return slot != NULL
               ? slot->destination
               : (struct tc_destination){tc_image_load(&code->image, address, sizeof address), 0};
}

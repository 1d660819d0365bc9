#include "program/frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct tc_frames tc_frames_open(const struct tc_map *map) {
    GElf_Ehdr header;
    if (gelf_getehdr(map->binary.elf, &header) == NULL)
        return (struct tc_frames){0};
    if (header.e_machine == EM_X86_64)
        return (struct tc_frames){dwarf_getcfi_elf(map->binary.elf), 7, 6};
    if (header.e_machine == EM_AARCH64)
        return (struct tc_frames){dwarf_getcfi_elf(map->binary.elf), 31, 29};
    return (struct tc_frames){0};
}

void tc_frames_close(struct tc_frames *frames) {
    if (frames->table != NULL)
        dwarf_cfi_end(frames->table);
}

struct tc_frame_rule tc_frames_rule(const struct tc_frames *frames, uint64_t site) {
    struct tc_frame_rule rule = {false, sizeof(uint64_t)};
    Dwarf_Frame *frame;
    if (frames->table == NULL || dwarf_cfi_addrframe(frames->table, site - 1, &frame) != 0)
        return rule;
    Dwarf_Op *steps;
    size_t count = 0;
    dwarf_frame_cfa(frame, &steps, &count);
    if (count == 1 && steps->atom == DW_OP_bregx &&
        (steps->number == frames->stack_pointer || steps->number == frames->frame_pointer))
        rule =
            (struct tc_frame_rule){steps->number == frames->frame_pointer, (int32_t)steps->number2};
    else if (count == 2 && steps->atom == DW_OP_breg0 + frames->frame_pointer)
        rule = (struct tc_frame_rule){true, 2 * sizeof(uint64_t)}; /* gcc realigned the stack */
    free(frame);
    return rule;
}

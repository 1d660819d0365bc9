/* Where a function's frame begins, from an ELF file's call-frame information, through libdw. */
#ifndef TC_PROGRAM_FRAMES_H
#define TC_PROGRAM_FRAMES_H

#include "program/map.h"

/* The frame's top, or canonical frame address, is a register plus `offset`. */
struct tc_frame_rule {
    bool uses_frame_pointer; /* rather than the stack pointer */
    int32_t offset;
};

struct tc_frames {
    struct Dwarf_CFI_s *table;             /* NULL if the file has none */
    unsigned stack_pointer, frame_pointer; /* their DWARF numbers */
};

/* The map's binary must stay open. */
struct tc_frames tc_frames_open(const struct tc_map *map);
void tc_frames_close(struct tc_frames *frames);

/* At the call that returns to `site`. Where the file does not tell, the rule gives an address
 * within the frame. */
struct tc_frame_rule tc_frames_rule(const struct tc_frames *frames, uint64_t site);

#endif

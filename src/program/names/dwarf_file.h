/* libdw on a file's debug information, however its sections are compressed. */
#ifndef TC_PROGRAM_NAMES_DWARF_FILE_H
#define TC_PROGRAM_NAMES_DWARF_FILE_H

#include "base/arena.h"

#include <elfutils/libdw.h>

struct tc_dwarf_file {
    Dwarf *dwarf; /* NULL if the file has none that can be read */
    Elf *elf;
    struct tc_arena sections; /* those that were compressed with zstd */
};

/* The descriptor is borrowed. With `copies` the sections are read now, and otherwise mapped. A lack
 * of memory leaves ENOMEM in errno, as it does in libdw. */
void tc_dwarf_file_init(struct tc_dwarf_file *file, int descriptor, bool copies);
void tc_dwarf_file_deinit(struct tc_dwarf_file *file);

#endif

/* Names and source lines, by address, from an ELF file that need have no instrumentation map. */
#ifndef TC_PROGRAM_CODE_FILE_H
#define TC_PROGRAM_CODE_FILE_H

#include "program/lines.h"

struct tc_code_symbol {
    uint64_t address, size;
    const char *name;
    size_t rank; /* of those at one address, the lowest names the function */
};

struct tc_code_file {
    struct tc_map *map; /* with open files, but no functions */
    struct tc_lines *lines;
    /* In hexadecimal. For a file that was linked without one, a hash of its code stands in. */
    const char *build_id;
    TC_VECTOR(struct tc_code_symbol) symbols; /* by address and rank */
};

/* Takes over the descriptor, and reads all that it needs. A file that is no sound ELF file is no
 * failure: it has no symbols, and its build id is "". */
enum tc_status tc_code_file_open(int descriptor, const char *path, struct tc_code_file **file,
                                 struct tc_error *err);
void tc_code_file_close(struct tc_code_file *file);

/* Both give NULL if there is none, and lend the name until the file is closed. */
const char *tc_code_file_symbol_at(const struct tc_code_file *file, uint64_t address);
const char *tc_code_file_symbol_around(const struct tc_code_file *file, uint64_t address);

#endif

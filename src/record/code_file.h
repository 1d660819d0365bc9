/* Names and source lines, by address, from an ELF file that has no instrumentation map. */
#ifndef TC_RECORD_CODE_FILE_H
#define TC_RECORD_CODE_FILE_H

#include "write/packer.h"

struct tc_code_file;

/* A file that cannot be read is no failure: it has no symbols. */
enum tc_status tc_code_file_open(const char *path, struct tc_code_file **file,
                                 struct tc_error *err);
void tc_code_file_close(struct tc_code_file *file);

/* Without a symbol, the name is like "libm.so+0x1f40". Strings are lent until the file is closed.
 */
enum tc_status tc_code_file_describe(struct tc_code_file *file, uint64_t address,
                                     struct tc_symbol *symbol, struct tc_error *err);

#endif

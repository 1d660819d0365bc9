/* Gives ids to the functions and scopes of a recording, and names each to the packer when it is
 * first seen. A function has one id in all processes, wherever its file is loaded. */
#ifndef TC_RECORD_CATALOG_H
#define TC_RECORD_CATALOG_H

#include "base/table.h"
#include "write/packer.h"

/* All zero but `packer` is empty. */
struct tc_catalog {
    struct tc_packer *packer;
    TC_VECTOR(struct tc_code_file *) files;
    struct tc_table file_numbers, function_ids, scope_ids;
    uint32_t last_id;
};

void tc_catalog_deinit(struct tc_catalog *catalog);

/* Numbers the file. If it cannot be read, its functions are named by their addresses. */
enum tc_status tc_catalog_file(struct tc_catalog *catalog, const char *path, size_t *file,
                               struct tc_error *err);
/* `address` is as in the file. */
enum tc_status tc_catalog_function(struct tc_catalog *catalog, size_t file, uint64_t address,
                                   uint32_t *id, struct tc_error *err);
/* `text` is a name, or a name, a NUL and a detail. */
enum tc_status tc_catalog_scope(struct tc_catalog *catalog, const char *text, size_t size,
                                uint32_t *id, struct tc_error *err);

#endif

#include "record/catalog.h"

#include "record/code_file.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

void tc_catalog_deinit(struct tc_catalog *catalog) {
    for (size_t i = 0; i < catalog->files.count; i++)
        tc_code_file_close(catalog->files.items[i]);
    free(catalog->files.items);
    tc_table_deinit(&catalog->file_numbers);
    tc_table_deinit(&catalog->function_ids);
    tc_table_deinit(&catalog->scope_ids);
}

enum tc_status tc_catalog_file(struct tc_catalog *catalog, const char *path, size_t *file,
                               struct tc_error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){0};
    char key[PATH_MAX + 64]; /* a file that is rebuilt meanwhile is another file */
    snprintf(key, sizeof key, "%jd.%ld %s", (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
             path);
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&catalog->file_numbers, key, strlen(key), catalog->files.count, &entry,
                           err));
    *file = entry->value;
    if (*file < catalog->files.count)
        return TC_OK;
    TC_TRY(TC_PUSH(&catalog->files, NULL, err));
    return tc_code_file_open(path, &catalog->files.items[*file], err);
}

enum tc_status tc_catalog_function(struct tc_catalog *catalog, size_t file, uint64_t address,
                                   uint32_t *id, struct tc_error *err) {
    const uint64_t key[] = {file, address};
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&catalog->function_ids, key, sizeof key, catalog->last_id + 1, &entry,
                           err));
    *id = (uint32_t)entry->value;
    if (*id <= catalog->last_id)
        return TC_OK;
    struct tc_symbol symbol;
    TC_TRY(tc_code_file_describe(catalog->files.items[file], address, &symbol, err));
    return tc_packer_function(catalog->packer, ++catalog->last_id, &symbol, err);
}

enum tc_status tc_catalog_scope(struct tc_catalog *catalog, const char *text, size_t size,
                                uint32_t *id, struct tc_error *err) {
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&catalog->scope_ids, text, size, catalog->last_id + 1, &entry, err));
    *id = (uint32_t)entry->value;
    if (*id <= catalog->last_id)
        return TC_OK;
    const size_t name_size = strlen(entry->key);
    const struct tc_symbol symbol = {.name = entry->key,
                                     .detail = name_size < size ? entry->key + name_size + 1 : NULL,
                                     .in_map = true};
    return tc_packer_function(catalog->packer, ++catalog->last_id, &symbol, err);
}

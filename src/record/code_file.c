#include "record/code_file.h"

#include "base/table.h"
#include "symbols/elf_file.h"
#include "symbols/lines.h"

#include <fcntl.h>
#include <inttypes.h>

struct tc_code_file {
    struct tc_map *map; /* with files, but no functions */
    struct tc_lines *lines;
    struct tc_table name_numbers; /* by address */
    TC_VECTOR(const char *) names;
};

/* An undefined symbol with a value counts: that stub is the function's address for everyone. Of
 * several at one address, a global symbol wins. */
static enum tc_status add_symbol(void *context, const GElf_Sym *symbol, const char *name,
                                 struct tc_error *err) {
    struct tc_code_file *file = context;
    if (symbol->st_value == 0)
        return TC_OK;
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&file->name_numbers, &symbol->st_value, sizeof symbol->st_value,
                           file->names.count, &entry, err));
    if (entry->value == file->names.count)
        return TC_PUSH(&file->names, name, err);
    if (GELF_ST_BIND(symbol->st_info) != STB_LOCAL)
        file->names.items[entry->value] = name;
    return TC_OK;
}

static void open_elf_files(struct tc_map *map) {
    struct tc_error ignored;
    GElf_Ehdr header;
    map->binary.input.descriptor = open(map->path, O_RDONLY | O_CLOEXEC);
    if (map->binary.input.descriptor < 0 ||
        tc_elf_file_begin(&map->binary, &header, &ignored) != TC_OK)
        tc_elf_file_close(&map->binary);
    else if (tc_elf_open_debug_file(map, NULL, &ignored) != TC_OK)
        tc_elf_file_close(&map->debug);
}

static enum tc_status read_file(struct tc_code_file *file, const char *path, struct tc_error *err) {
    TC_TRY(tc_map_create(path, &file->map, err));
    struct tc_map *map = file->map;
    open_elf_files(map);
    if (tc_elf_visit_functions(map, add_symbol, file, err) == TC_NOMEM)
        return TC_NOMEM; /* a damaged table costs only names */
    return tc_lines_create(map, &file->lines, err);
}

enum tc_status tc_code_file_open(const char *path, struct tc_code_file **file,
                                 struct tc_error *err) {
    struct tc_code_file *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    const enum tc_status status = read_file(self, path, err);
    if (status == TC_OK)
        *file = self;
    else
        tc_code_file_close(self);
    return status;
}

void tc_code_file_close(struct tc_code_file *file) {
    if (file == NULL)
        return;
    tc_lines_destroy(file->lines);
    tc_map_close(file->map);
    tc_table_deinit(&file->name_numbers);
    free(file->names.items);
    free(file);
}

enum tc_status tc_code_file_describe(struct tc_code_file *file, uint64_t address,
                                     struct tc_symbol *symbol, struct tc_error *err) {
    const struct tc_entry *entry = tc_table_find(&file->name_numbers, &address, sizeof address);
    const char *name = entry != NULL ? file->names.items[entry->value]
                                     : tc_arena_format(&file->map->strings, "%s+0x%" PRIx64,
                                                       basename(file->map->path), address);
    if (name == NULL)
        return TC_FAIL_NOMEM(err);
    *symbol = (struct tc_symbol){.name = name, .in_map = true};
    return tc_lines_find(file->lines, address, &symbol->location, err);
}

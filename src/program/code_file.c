#include "program/code_file.h"

#include "base/digits.h"
#include "program/elf_file.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* An undefined symbol with a value counts: that stub is the function's address for everyone. Of
 * several at one address, the first global one wins. */
static enum tc_status add_symbol(void *context, const GElf_Sym *symbol, const char *name,
                                 struct tc_error *err) {
    struct tc_code_file *file = context;
    const size_t rank =
        file->symbols.count + (GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? SIZE_MAX / 2 : 0);
    const struct tc_code_symbol added = {symbol->st_value, symbol->st_size, name, rank};
    return symbol->st_value == 0 ? TC_OK : TC_PUSH(&file->symbols, added, err);
}

static int compare_symbols(const void *first, const void *second) {
    const struct tc_code_symbol *a = first;
    const struct tc_code_symbol *b = second;
    return a->address != b->address ? tc_compare(a->address, b->address)
                                    : tc_compare(a->rank, b->rank);
}

static void open_elf_files(struct tc_map *map) {
    struct tc_error ignored;
    GElf_Ehdr header;
    if (tc_elf_file_begin(&map->binary, &header, &ignored) != TC_OK)
        tc_elf_file_close(&map->binary);
    else if (tc_elf_open_debug_file(map, NULL, &ignored) != TC_OK)
        tc_elf_file_close(&map->debug);
}

static enum tc_status read_build_id(struct tc_code_file *file, struct tc_error *err) {
    Elf *elf = file->map->binary.elf;
    const void *id = "";
    ssize_t size = elf != NULL ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    GElf_Shdr header;
    const Elf_Data *code =
        size <= 0 ? elf_rawdata(tc_elf_find_section(elf, ".text", &header), NULL) : NULL;
    XXH64_canonical_t hash;
    if (code != NULL && code->d_buf != NULL) {
        XXH64_canonicalFromHash(&hash, XXH3_64bits(code->d_buf, code->d_size));
        id = &hash;
        size = sizeof hash;
    }
    const size_t bytes = size > 0 ? (size_t)size : 0;
    char *text = tc_arena_allocate(&file->map->strings, 2 * bytes + 1);
    if (text == NULL)
        return TC_FAIL_NOMEM(err);
    tc_put_hex(text, id, bytes);
    file->build_id = text;
    return TC_OK;
}

static enum tc_status read_file(struct tc_code_file *file, struct tc_error *err) {
    open_elf_files(file->map);
    if (tc_elf_visit_functions(file->map, add_symbol, file, err) == TC_NOMEM)
        return TC_NOMEM; /* a damaged table costs only names */
    TC_SORT(&file->symbols, compare_symbols);
    TC_TRY(read_build_id(file, err));
    return tc_lines_create(file->map, true, &file->lines, err);
}

enum tc_status tc_code_file_open(int descriptor, const char *path, struct tc_code_file **file,
                                 struct tc_error *err) {
    struct tc_code_file *self = calloc(1, sizeof *self);
    enum tc_status status =
        self != NULL ? tc_map_create(path, &self->map, err) : TC_FAIL_NOMEM(err);
    if (status == TC_OK) {
        struct stat about;
        self->map->binary.input.descriptor = descriptor;
        self->map->binary.input.size = fstat(descriptor, &about) == 0 ? (uint64_t)about.st_size : 0;
        status = read_file(self, err);
    } else {
        close(descriptor);
    }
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
    free(file->symbols.items);
    free(file);
}

static size_t count_below(const struct tc_code_file *file, uint64_t address) {
    size_t low = 0;
    for (size_t high = file->symbols.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (file->symbols.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *tc_code_file_symbol_at(const struct tc_code_file *file, uint64_t address) {
    const size_t index = count_below(file, address);
    return index < file->symbols.count && file->symbols.items[index].address == address
               ? file->symbols.items[index].name
               : NULL;
}

const char *tc_code_file_symbol_around(const struct tc_code_file *file, uint64_t address) {
    const size_t count = count_below(file, address + 1);
    const struct tc_code_symbol *last = count > 0 ? &file->symbols.items[count - 1] : NULL;
    return last != NULL && address - last->address < last->size ? last->name : NULL;
}

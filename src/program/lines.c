#include "program/lines.h"

#include "base/table.h"
#include "program/names/dwarf_file.h"
#include "program/names/scopes.h"

#include <dwarf.h>
#include <errno.h>
#include <setjmp.h>

/* An address range of a compilation unit. libdw would use .debug_aranges, which clang omits. */
struct range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct tc_lines {
    struct tc_dwarf_file file;
    TC_VECTOR(struct range) ranges;
    /* A unit's functions are listed when the first of them is asked for. */
    struct tc_table listed_units;
    TC_VECTOR(Dwarf_Die) functions;
    struct tc_table function_at; /* from an address to an index */
    struct tc_arena paths;
};

/* When memory runs out, libdw either acts as if there were no debug information, which errno gives
 * away, or calls a handler that must not return. The default one exits; ours jumps here. */
static _Thread_local jmp_buf out_of_memory;

__attribute__((noreturn)) static void leave_libdw(void) {
    longjmp(out_of_memory, 1);
}

static int compare_ranges(const void *first, const void *second) {
    const struct range *a = first;
    const struct range *b = second;
    return tc_compare(a->start, b->start);
}

static int compare_to_range(const void *key, const void *element) {
    const uint64_t address = *(const uint64_t *)key;
    const struct range *range = element;
    return (address >= range->end) - (address < range->start);
}

static enum tc_status list_ranges(struct tc_lines *self, struct tc_error *err) {
    if (setjmp(out_of_memory) != 0)
        return TC_FAIL_NOMEM(err);
    dwarf_new_oom_handler(self->file.dwarf, leave_libdw);
    struct range range;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(self->file.dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
        Dwarf_Addr base;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;)
            if (range.start != 0) /* or the linker dropped the code */
                TC_TRY(TC_PUSH(&self->ranges, range, err));
    }
    TC_SORT(&self->ranges, compare_ranges);
    return TC_OK;
}

enum tc_status tc_lines_create(const struct tc_map *map, bool copies, struct tc_lines **lines,
                               struct tc_error *err) {
    struct tc_lines *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    const struct tc_elf_file *file = map->debug.input.descriptor >= 0 ? &map->debug : &map->binary;
    errno = 0;
    if (file->elf != NULL)
        tc_dwarf_file_init(&self->file, file->input.descriptor, copies);
    enum tc_status status = self->file.dwarf != NULL ? list_ranges(self, err) : TC_OK;
    if (errno == ENOMEM)
        status = TC_FAIL_NOMEM(err);
    if (status == TC_OK)
        *lines = self;
    else
        tc_lines_destroy(self);
    return status;
}

void tc_lines_destroy(struct tc_lines *lines) {
    if (lines == NULL)
        return;
    tc_dwarf_file_deinit(&lines->file);
    free(lines->ranges.items);
    tc_table_deinit(&lines->listed_units);
    free(lines->functions.items);
    tc_table_deinit(&lines->function_at);
    tc_arena_deinit(&lines->paths);
    free(lines);
}

static uint64_t address_of(Dwarf_Lines *rows, size_t index) {
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

static struct range *range_of(const struct tc_lines *lines, uint64_t address) {
    return lines->ranges.count == 0 ? NULL
                                    : bsearch(&address, lines->ranges.items, lines->ranges.count,
                                              sizeof *lines->ranges.items, compare_to_range);
}

/* The first row from the address on that has a line: a prologue's often has none. */
static struct tc_location first_row(struct range *range, uint64_t address) {
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(&range->unit, &rows, &count) != 0)
        return (struct tc_location){0};
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (address_of(rows, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && address_of(rows, low) < range->end; low++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, low);
        int line = 0;
        int column = 0;
        bool ends_sequence = true;
        dwarf_lineno(row, &line);
        dwarf_linecol(row, &column);
        dwarf_lineendsequence(row, &ends_sequence);
        if (line != 0 && !ends_sequence)
            return (struct tc_location){dwarf_linesrc(row, NULL, NULL), (uint32_t)line,
                                        (uint32_t)column};
    }
    return (struct tc_location){0};
}

static enum tc_status list_function(struct tc_lines *self, Dwarf_Die *function,
                                    struct tc_error *err) {
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
        struct tc_entry *entry;
        TC_TRY(TC_PUSH(&self->functions, *function, err));
        TC_TRY(tc_table_intern(&self->function_at, &start, sizeof start, self->functions.count - 1,
                               &entry, err));
    }
    return TC_OK;
}

static enum tc_status list_functions(struct tc_lines *self, Dwarf_Die unit, struct tc_error *err) {
    struct tc_entry *listed;
    TC_TRY(tc_table_intern(&self->listed_units, &unit.addr, sizeof unit.addr, false, &listed, err));
    if (listed->value)
        return TC_OK;
    listed->value = true;
    Dwarf_Die scope = tc_scope_of_unit(unit);
    struct tc_scope_walk walk;
    for (Dwarf_Die *entry = tc_scope_first(&walk, &scope); entry != NULL;
         entry = tc_scope_next(&walk))
        if (dwarf_tag(entry) == DW_TAG_subprogram)
            TC_TRY(list_function(self, entry, err));
    return TC_OK;
}

/* With line tables alone there is no declaration. Then the function's own first line stands in,
 * which is that of a call if it starts with inlined code. */
static struct tc_location place_of(const struct tc_lines *self, struct range *range,
                                   uint64_t address) {
    const struct tc_entry *entry = tc_table_find(&self->function_at, &address, sizeof address);
    struct tc_location place = {0};
    if (entry != NULL) {
        Dwarf_Die scope = self->functions.items[entry->value];
        place = tc_scope_declaration(&scope);
        if (place.file == NULL && tc_scope_descend(&scope, address))
            place = tc_scope_call_site(&scope);
    }
    return place.file != NULL ? place : first_row(range, address);
}

/* Paths in DWARF 4, and those outside the unit's directory in DWARF 5, are relative to it. */
static enum tc_status add_directory(struct tc_lines *self, Dwarf_Die *unit, const char **path,
                                    struct tc_error *err) {
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (*path == NULL || **path == '/' || directory == NULL || *directory != '/')
        return TC_OK;
    *path = tc_arena_format(&self->paths, "%s/%s", directory, *path);
    return *path != NULL ? TC_OK : TC_FAIL_NOMEM(err);
}

static enum tc_status find(struct tc_lines *self, uint64_t address, struct tc_location *location,
                           struct tc_error *err) {
    *location = (struct tc_location){0};
    struct range *range = range_of(self, address);
    if (range == NULL)
        return TC_OK;
    TC_TRY(list_functions(self, range->unit, err));
    *location = place_of(self, range, address);
    return add_directory(self, &range->unit, &location->file, err);
}

enum tc_status tc_lines_find(struct tc_lines *lines, uint64_t address, struct tc_location *location,
                             struct tc_error *err) {
    if (setjmp(out_of_memory) != 0)
        return TC_FAIL_NOMEM(err);
    errno = 0;
    TC_TRY(find(lines, address, location, err));
    return errno == ENOMEM ? TC_FAIL_NOMEM(err) : TC_OK;
}

static enum tc_inlining find_inlining(const struct tc_lines *lines, uint64_t inlined,
                                      uint64_t address) {
    const struct range *range = range_of(lines, inlined);
    if (range == NULL)
        return TC_INLINING_UNKNOWN;
    enum tc_inlining found = TC_INLINING_UNKNOWN;
    Dwarf_Die scope = tc_scope_of_unit(range->unit);
    while (tc_scope_descend(&scope, inlined)) {
        const bool holds = dwarf_haspc(&scope, address) > 0;
        if (dwarf_tag(&scope) == DW_TAG_subprogram && !holds)
            return TC_IN_ANOTHER_FUNCTION;
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            found = holds ? TC_INLINED_CALL_HOLDS : TC_INLINED_CALL_LACKS;
    }
    return found;
}

enum tc_status tc_lines_inlining(const struct tc_lines *lines, uint64_t inlined, uint64_t address,
                                 enum tc_inlining *inlining, struct tc_error *err) {
    if (setjmp(out_of_memory) != 0)
        return TC_FAIL_NOMEM(err);
    *inlining = find_inlining(lines, inlined, address);
    return TC_OK;
}

#include "program/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <setjmp.h>

/* An address range of a compilation unit. libdw would use .debug_aranges, which clang omits. */
struct range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct tc_lines {
    Dwarf *dwarf;
    TC_VECTOR(struct range) ranges;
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
    dwarf_new_oom_handler(self->dwarf, leave_libdw);
    struct range range;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(self->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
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
    const struct tc_elf_file *file = map->debug.elf != NULL ? &map->debug : &map->binary;
    errno = 0;
    if (file->elf != NULL)
        self->dwarf = copies ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
                             : dwarf_begin(file->input.descriptor, DWARF_C_READ);
    enum tc_status status = self->dwarf != NULL ? list_ranges(self, err) : TC_OK;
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
    dwarf_end(lines->dwarf);
    free(lines->ranges.items);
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
static struct tc_location find(const struct tc_lines *lines, uint64_t address) {
    struct range *range = range_of(lines, address);
    Dwarf_Lines *rows;
    size_t count;
    if (range == NULL || dwarf_getsrclines(&range->unit, &rows, &count) != 0)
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

enum tc_status tc_lines_find(const struct tc_lines *lines, uint64_t address,
                             struct tc_location *location, struct tc_error *err) {
    if (setjmp(out_of_memory) != 0)
        return TC_FAIL_NOMEM(err);
    errno = 0;
    *location = find(lines, address);
    return errno == ENOMEM ? TC_FAIL_NOMEM(err) : TC_OK;
}

/* Moves `scope` to the one directly in it that has code at `address`. libdw's own search passes
 * over namespaces, where clang puts functions. */
static bool descend(Dwarf_Die *scope, uint64_t address) {
    enum { MOST_NAMESPACES = 32 };
    Dwarf_Die path[MOST_NAMESPACES];
    size_t depth = 0;
    bool has_next = dwarf_child(scope, path) == 0;
    while (has_next || depth > 0) {
        if (has_next && dwarf_haspc(&path[depth], address) > 0) {
            *scope = path[depth];
            return true;
        }
        if (has_next && dwarf_tag(&path[depth]) == DW_TAG_namespace &&
            depth + 1 < MOST_NAMESPACES && dwarf_child(&path[depth], &path[depth + 1]) == 0) {
            depth++;
            continue;
        }
        depth -= !has_next;
        has_next = dwarf_siblingof(&path[depth], &path[depth]) == 0;
    }
    return false;
}

static enum tc_inlining find_inlining(const struct tc_lines *lines, uint64_t inlined,
                                      uint64_t address) {
    const struct range *range = range_of(lines, inlined);
    if (range == NULL)
        return TC_INLINING_UNKNOWN;
    enum tc_inlining found = TC_INLINING_UNKNOWN;
    Dwarf_Die scope = range->unit;
    Dwarf_Die split = {0};
    if (dwarf_cu_info(scope.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
        split.addr != NULL)
        scope = split;
    while (descend(&scope, inlined)) {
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

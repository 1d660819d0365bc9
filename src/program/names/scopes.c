#include "program/names/scopes.h"

#include <dwarf.h>

Dwarf_Die *tc_scope_first(struct tc_scope_walk *walk, Dwarf_Die *scope) {
    walk->depth = 0;
    return dwarf_child(scope, walk->path) == 0 ? walk->path : NULL;
}

Dwarf_Die *tc_scope_next(struct tc_scope_walk *walk) {
    Dwarf_Die *entry = &walk->path[walk->depth];
    if (dwarf_tag(entry) == DW_TAG_namespace && walk->depth + 1 < TC_MOST_NAMESPACES &&
        dwarf_child(entry, entry + 1) == 0)
        return &walk->path[++walk->depth];
    for (; dwarf_siblingof(entry, entry) != 0; entry--, walk->depth--)
        if (walk->depth == 0)
            return NULL;
    return entry;
}

Dwarf_Die tc_scope_of_unit(Dwarf_Die unit) {
    Dwarf_Die split = {0};
    return dwarf_cu_info(unit.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
                   split.addr != NULL
               ? split
               : unit;
}

bool tc_scope_descend(Dwarf_Die *scope, uint64_t address) {
    struct tc_scope_walk walk;
    Dwarf_Die *entry = tc_scope_first(&walk, scope);
    while (entry != NULL && dwarf_haspc(entry, address) <= 0)
        entry = tc_scope_next(&walk);
    if (entry != NULL)
        *scope = *entry;
    return entry != NULL;
}

static uint32_t read_number(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number);
    return (uint32_t)number;
}

/* libdw's dwarf_decl_file takes file 0 for none, but from DWARF 5 that is the unit's main file. */
static const char *read_file(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &index) != 0 ||
        dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) == NULL ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static struct tc_location read_place(Dwarf_Die *entry, unsigned file, unsigned line,
                                     unsigned column) {
    const struct tc_location place = {read_file(entry, file), read_number(entry, line),
                                      read_number(entry, column)};
    return place.file != NULL && place.line != 0 ? place : (struct tc_location){0};
}

struct tc_location tc_scope_declaration(Dwarf_Die *function) {
    return read_place(function, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column);
}

struct tc_location tc_scope_call_site(Dwarf_Die *call) {
    return read_place(call, DW_AT_call_file, DW_AT_call_line, DW_AT_call_column);
}

/* The functions and inlined calls of a compilation unit, and where the source has them. */
#ifndef TC_PROGRAM_NAMES_SCOPES_H
#define TC_PROGRAM_NAMES_SCOPES_H

#include <elfutils/libdw.h>
#include <trieconv/profile.h>

enum { TC_MOST_NAMESPACES = 32 };

/* Visits what is directly in a scope or in its namespaces. libdw's own search passes over those,
 * though clang puts functions there. */
struct tc_scope_walk {
    Dwarf_Die path[TC_MOST_NAMESPACES];
    size_t depth;
};

/* Both give NULL at the end, and lend the entry until the next call. */
Dwarf_Die *tc_scope_first(struct tc_scope_walk *walk, Dwarf_Die *scope);
Dwarf_Die *tc_scope_next(struct tc_scope_walk *walk);

/* The scope that holds a unit's functions: under -gsplit-dwarf, that of its .dwo file. */
Dwarf_Die tc_scope_of_unit(Dwarf_Die unit);
/* Moves `scope` to the one directly in it that has code at `address`. */
bool tc_scope_descend(Dwarf_Die *scope, uint64_t address);

/* Where a function is declared, and where an inlined call is made. The file is NULL if unknown, and
 * may be relative to the unit's directory. */
struct tc_location tc_scope_declaration(Dwarf_Die *function);
struct tc_location tc_scope_call_site(Dwarf_Die *call);

#endif

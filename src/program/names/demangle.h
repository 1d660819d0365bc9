/* C++ and Rust symbols as their authors wrote them. */
#ifndef TC_PROGRAM_NAMES_DEMANGLE_H
#define TC_PROGRAM_NAMES_DEMANGLE_H

#include "io/output.h"

#include <trieconv/profile.h>

/* Appends the name to a memory output. A symbol that does not demangle is taken for a name. Unless
 * the style is mangled, a compiler's copy of a function gets the name of the original. */
void tc_demangle(const char *symbol, enum tc_names style, struct tc_output *name);
/* Likewise, for what is known to be a binary's symbol. There helper.12 is a copy too, whereas
 * elsewhere it may be any name. */
void tc_demangle_linked(const char *symbol, enum tc_names style, struct tc_output *name);

/* Copies the symbol without .llvm.123, .constprop.0 and the like. `original` has room for all. */
void tc_drop_copy_suffixes(const char *symbol, bool drops_bare_number, char *original);

/* Drops the return type, template arguments, parameters and ABI tags from a demangled name, in
 * place. Returns the new size. */
size_t tc_shorten_name(char *name, size_t size);

#endif

/* C++ and Rust symbols as their authors wrote them. */
#ifndef TC_PROGRAM_NAMES_DEMANGLE_H
#define TC_PROGRAM_NAMES_DEMANGLE_H

#include "io/output.h"

#include <trieconv/profile.h>

/* Appends the name to a memory output. A symbol that does not demangle is taken for a name. */
void tc_demangle(const char *symbol, enum tc_names style, struct tc_output *name);

/* Drops the return type, template arguments, parameters and ABI tags from a demangled name, in
 * place. Returns the new size. */
size_t tc_shorten_name(char *name, size_t size);

#endif

/* libc++abi's C++ demangler, confined to memory that the caller lends. It takes no lock and cannot
 * abort the process. */
#ifndef TC_PROGRAM_NAMES_CXXABI_H
#define TC_PROGRAM_NAMES_CXXABI_H

#include "base/bounds.h"
#include "base/common.h"

/* The name, and then the parse tree. */
enum { TC_CXXABI_ROOM_BYTES = 2 * TC_MAX_NAME_BYTES };

/* Puts the name at the start of `room`, and returns its size: 0 if the symbol is not valid, or if
 * either half of the room is too small. */
size_t tc_cxxabi_demangle(const char *symbol, char room[TC_CXXABI_ROOM_BYTES]);

#endif

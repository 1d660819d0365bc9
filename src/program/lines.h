/* From a function's address to its place in the source, through libdw. */
#ifndef TC_PROGRAM_LINES_H
#define TC_PROGRAM_LINES_H

#include "program/map.h"

#include <trieconv/profile.h>

struct tc_lines;

/* A map without debug information gives lines that know nothing. With `copies`, all of it is read
 * now, so that the file may then be overwritten. */
enum tc_status tc_lines_create(const struct tc_map *map, bool copies, struct tc_lines **lines,
                               struct tc_error *err);
void tc_lines_destroy(struct tc_lines *lines);

/* Where the function at `address` is declared. The file is NULL if unknown; otherwise it is lent
 * until `lines` is destroyed. After a failure, `lines` is fit only to destroy. */
enum tc_status tc_lines_find(struct tc_lines *lines, uint64_t address, struct tc_location *location,
                             struct tc_error *err);

enum tc_inlining {
    TC_INLINING_UNKNOWN,
    TC_INLINED_CALL_HOLDS, /* the address */
    TC_INLINED_CALL_LACKS, /* it, though the function that the call is inlined into has it */
    TC_IN_ANOTHER_FUNCTION,
};

/* How `address` stands to the innermost inlined call whose code is at `inlined`. */
enum tc_status tc_lines_inlining(const struct tc_lines *lines, uint64_t inlined, uint64_t address,
                                 enum tc_inlining *inlining, struct tc_error *err);

#endif

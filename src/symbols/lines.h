/* From a function's address to its place in the source, through libdw. */
#ifndef TC_SYMBOLS_LINES_H
#define TC_SYMBOLS_LINES_H

#include "symbols/map.h"

#include <trieconv/profile.h>

struct tc_lines;

/* A map without debug information gives lines that know nothing. */
enum tc_status tc_lines_create(const struct tc_map *map, struct tc_lines **lines,
                               struct tc_error *err);
void tc_lines_destroy(struct tc_lines *lines);

/* The file is NULL if unknown; otherwise it is lent until `lines` is destroyed. After a failure,
 * `lines` is fit only to destroy. */
enum tc_status tc_lines_find(const struct tc_lines *lines, uint64_t address,
                             struct tc_location *location, struct tc_error *err);

#endif

/* The built-in formats. Only the registry knows them all, so no layer depends on a format. */
#ifndef TC_REGISTRY_H
#define TC_REGISTRY_H

#include "event/reader.h"

extern const struct tc_reader tc_basic_reader, tc_fdr_reader, tc_packed_reader, tc_profiling_reader,
    tc_yaml_reader, tc_json_reader, tc_folded_reader;

/* In the order in which they are tried; ends with NULL. */
extern const struct tc_reader *const tc_readers[];

#endif

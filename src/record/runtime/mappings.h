/* Where the process has which files. Each thread copies this into its stream before its next note,
 * so a note's addresses hold however soon a file is unloaded or the process ends.
 *
 * Only the loader's thread writes, under the loader's lock, and then renews the process's epoch. A
 * thread that read an entry as it changed thus reads all again. */
#ifndef TC_RECORD_RUNTIME_MAPPINGS_H
#define TC_RECORD_RUNTIME_MAPPINGS_H

#include "record/runtime/session.h"

#include <link.h>

enum { TC_MAX_MAPPINGS = 1 << 13 };

struct tc_mapping {
    const struct tc_file_facts *_Atomic file; /* NULL if unknown, or if the entry is free */
    uint64_t bias;
    const struct link_map *object; /* NULL if the entry is free */
    bool is_loaded;                /* scratch, while the loader's lists are walked */
};

struct tc_mappings {
    _Atomic uint32_t count;
    struct tc_mapping items[TC_MAX_MAPPINGS];
};

extern TC_HIDDEN struct tc_mappings tc_mappings;

/* `address` is as in the file. NULL if no segment has it. */
static inline const struct tc_file_segment *tc_segment_of(const struct tc_file_facts *file,
                                                          uint64_t address) {
    for (size_t i = 0; i < TC_FILE_SEGMENTS; i++)
        if (tc_range_holds(file->segments[i].range, address))
            return &file->segments[i];
    return NULL;
}

#endif

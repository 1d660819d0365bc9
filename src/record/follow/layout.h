/* Which files a thread's process has where, as of the thread's latest note. All zero is empty. */
#ifndef TC_RECORD_FOLLOW_LAYOUT_H
#define TC_RECORD_FOLLOW_LAYOUT_H

#include "record/follow/catalog.h"

struct tc_mapped_file {
    struct tc_address_range range;
    uint64_t bias;
    uint32_t file;
};

struct tc_layout {
    TC_VECTOR(struct tc_mapped_file) files;
    uint64_t hash; /* the same for threads with the same files, which thus share cached sites */
};

static inline void tc_layout_clear(struct tc_layout *layout) {
    layout->files.count = layout->hash = 0;
}

static inline enum tc_status tc_layout_add(struct tc_layout *layout, struct tc_mapped_file file,
                                           struct tc_error *err) {
    layout->hash = tc_scatter((layout->hash ^ layout->hash >> 32) + file.bias);
    layout->hash = tc_scatter((layout->hash ^ layout->hash >> 32) + file.file);
    return TC_PUSH(&layout->files, file, err);
}

static inline struct tc_code_address tc_layout_find(const struct tc_layout *layout,
                                                    uint64_t address) {
    for (size_t i = 0; i < layout->files.count; i++) {
        const struct tc_mapped_file *mapped = &layout->files.items[i];
        if (tc_range_holds(mapped->range, address))
            return (struct tc_code_address){mapped->file, address - mapped->bias};
    }
    return (struct tc_code_address){0, address};
}

#endif

/* Tells the collector which file a function is in, before the thread's first note about it. Since
 * that travels in the ring, it holds however soon the file is unloaded or the process ends. */
#ifndef TC_RECORD_RUNTIME_MAPPINGS_H
#define TC_RECORD_RUNTIME_MAPPINGS_H

#include "record/runtime/writer.h"

enum { TC_REPORTED_RANGES = 32 };

struct tc_reported {
    uint64_t unloads; /* tc_unloads when the ranges were found */
    size_t latest, added;
    struct tc_range {
        uint64_t start, size;
    } ranges[TC_REPORTED_RANGES];
};

extern TC_THREAD_LOCAL struct tc_reported tc_reported;
extern _Atomic uint64_t tc_unloads;

/* Opens the writer too. False if the thread is not recorded. */
bool tc_report_mapping(uint64_t address);
void tc_forget_mappings(void);

/* Whether it is where the previous function was. If so, the writer is open. */
TC_INLINE bool tc_is_reported(uint64_t address) {
    const struct tc_range *range = &tc_reported.ranges[tc_reported.latest];
    return address - range->start < range->size &&
           tc_reported.unloads == atomic_load_explicit(&tc_unloads, memory_order_relaxed);
}

#endif

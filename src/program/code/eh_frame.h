/* A function's extent and landing pads, from the tables that the C++ unwinder reads: .eh_frame and
 * the function's language-specific data area. libdw decodes neither's pointers. */
#ifndef TC_PROGRAM_CODE_EH_FRAME_H
#define TC_PROGRAM_CODE_EH_FRAME_H

#include "program/code/image.h"

/* The calls in [start, end) may throw. */
struct tc_throwing_range {
    uint64_t start, end;
    uint64_t landing_pad; /* 0 if an exception passes by */
    bool has_catch;       /* so the pad may be only for some types */
};

struct tc_unwind_entry {
    uint64_t end; /* of the function; 0 if none starts at the address */
    TC_VECTOR(struct tc_throwing_range) ranges; /* in order */
};

/* Fills an entry that is all zero. Free its ranges' items even on failure. */
enum tc_status tc_unwind_entry_read(struct tc_image *image, uint64_t function,
                                    struct tc_unwind_entry *entry, struct tc_error *err);

/* The start of the last function at or before the address, or 0. */
uint64_t tc_function_around(struct tc_image *image, uint64_t address);

#endif

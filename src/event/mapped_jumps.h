/* A marker for the ids of XRay's logs, which judges by the code of the programs that map them. */
#ifndef TC_EVENT_MAPPED_JUMPS_H
#define TC_EVENT_MAPPED_JUMPS_H

#include "event/jump_marks.h"
#include "program/symbols.h"

struct tc_mapped_jumps {
    const struct tc_symbols *symbols;
    struct tc_tail_calls *tail_calls;
    struct tc_jump_marker *marker; /* NULL if there is no code to read */
};

/* The symbols are borrowed, and the struct must not move. End it even on failure, or if all zero.
 */
enum tc_status tc_mapped_jumps_init(struct tc_mapped_jumps *jumps, const struct tc_symbols *symbols,
                                    struct tc_error *err);
void tc_mapped_jumps_deinit(struct tc_mapped_jumps *jumps);

#endif

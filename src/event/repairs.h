/* The count of what was wrong with a log. All zero is a clean one. */
#ifndef TC_EVENT_REPAIRS_H
#define TC_EVENT_REPAIRS_H

#include "io/output.h"

#include <trieconv/profile.h>

struct tc_repairs {
    uint64_t counts[TC_REPAIR_KINDS];
    uint64_t first_damage; /* byte offset of the first damage or cut; 0 if none is known */
    /* What damage took, where a log says what it held: */
    uint64_t lost_events, lost_ns; /* the time is summed over threads */
    uint64_t lost_facts;           /* packets of names and the like */
    bool has_instants;
    bool has_short_buffers; /* typed events in FDR version 5 */
};

/* Counts TC_REPAIR_DAMAGE or TC_REPAIR_CUT_SHORT. */
void tc_repairs_note(struct tc_repairs *repairs, enum tc_repair kind, uint64_t offset);
void tc_repairs_add(struct tc_repairs *into, const struct tc_repairs *from);

/* Whether any repair from `first` on was made. */
bool tc_repairs_any(const struct tc_repairs *repairs, enum tc_repair first);
/* Writes "2 stray exits ignored", and so on for each kind that occurred. */
void tc_repairs_describe(const struct tc_repairs *repairs, const char *separator,
                         struct tc_output *out);

#endif

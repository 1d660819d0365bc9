/* What a track's first batch of events tells of how it was logged. */
#ifndef TC_TRACE_FIRST_EVENTS_H
#define TC_TRACE_FIRST_EVENTS_H

#include "event/clock.h"
#include "event/event.h"
#include "program/symbols.h"

struct tc_first_events {
    uint64_t impossible;    /* events that the map has no sled for */
    uint64_t leaves;        /* whole calls that made none */
    bool lacks_short_calls; /* as under XRay's duration threshold */
};

struct tc_first_events tc_study_first_events(const struct tc_batch *batch,
                                             const struct tc_clock *clock,
                                             const struct tc_symbols *symbols);

#endif

/* Joins an XRay log with what was learned while it was written, as one packed log. */
#ifndef TC_RECORD_XRAY_PACK_H
#define TC_RECORD_XRAY_PACK_H

#include "record/xray_notes.h"
#include "write/packer.h"

struct tc_xray_recording {
    const char *log; /* NULL if the program wrote none */
    struct tc_map_file maps[TC_OBJECT_COUNT];
    size_t map_count;
    struct tc_xray_notes notes;
    struct tc_packed_clock counter; /* as measured; it counts only if the log is in its ticks */
    uint64_t granularity_ns;
};

/* Sets `has_events`. */
enum tc_status tc_xray_pack(const struct tc_xray_recording *recording, struct tc_output *out,
                            bool *has_events, struct tc_error *err);

#endif

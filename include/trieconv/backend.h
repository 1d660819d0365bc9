/* A backend is an output format: a constant that says what profile it needs, and a function that
 * writes it. Your own backend needs no registration; pass it to tc_profile_create. */
#ifndef TRIECONV_BACKEND_H
#define TRIECONV_BACKEND_H

#include <trieconv/profile.h>

enum tc_backend_trait {
    TC_WRITES_TIMELINE = 1 << 0, /* so it takes a granularity and a size, and no input of sums */
    TC_KEEPS_THREADS = 1 << 1,   /* wants a trie per thread unless the options merge them */
    TC_OFFERS_THREADS = 1 << 2,  /* wants a trie per thread if the options say `per_thread` */
    TC_KEEPS_IDS = 1 << 3, /* within one log, ids of one name merge only if of one source line */
    TC_WANTS_LOCATIONS = 1 << 4,
    TC_WANTS_TICKS = 1 << 5,    /* every "ns" value is in the logs' own ticks */
    TC_WRITES_RECORDS = 1 << 6, /* needs events, so inputs of sums are refused, as for a timeline */
    TC_WRITES_BINARY = 1 << 7,  /* unfit for a terminal */
    TC_DROPS_INSTANTS = 1 << 8, /* is given none, and the user is told */
    /* Only ever sums its payloads by function, so a call may be added to any node of its function.
     * That takes fewer of them. */
    TC_POOLS_PAYLOADS = 1 << 9,
    /* Its payloads may miss calls unless a granularity or size is set, which is quicker. */
    TC_PAYLOADS_FOR_GRANULARITY = 1 << 10,
};

struct tc_backend {
    const char *name, *summary;
    unsigned traits; /* of enum tc_backend_trait */
    struct {
        uint64_t bytes;
        uint32_t depth;
    } viewer; /* past these, the format's viewers fail; 0 for no limit */
    const struct tc_payload_ops *payload; /* NULL for none */
    tc_escape_fn *escape;                 /* makes each function's label; NULL for tc_escape_text */
    /* Need not check `out` at the end; long loops should, to stop early. */
    enum tc_status (*write)(const struct tc_profile *profile, struct tc_output *out,
                            struct tc_error *err);
    TC_ROOM_TO_GROW(8);
};

/* The built-in backends. Both give NULL if there is no such one. */
TC_API const struct tc_backend *tc_backend_find(const char *name);
TC_API const struct tc_backend *tc_backend_at(size_t index);

#endif

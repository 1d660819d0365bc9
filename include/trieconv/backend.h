/* A backend is an output format: a constant that says what profile it needs, and a function that
 * writes it. Your own backend needs no registration; pass it to tc_profile_create. */
#ifndef TRIECONV_BACKEND_H
#define TRIECONV_BACKEND_H

#include <trieconv/profile.h>

enum tc_backend_trait {
    TC_WRITES_TIMELINE = 1 << 0, /* calls tc_timeline_write; excludes TC_KEEPS_THREADS */
    TC_KEEPS_THREADS = 1 << 1,   /* wants a trie per thread unless the options merge them */
};

struct tc_backend {
    const char *name, *summary;
    unsigned traits;                      /* of enum tc_backend_trait */
    const struct tc_payload_ops *payload; /* NULL for none */
    tc_escape_fn *escape;                 /* makes each function's label; NULL for tc_escape_text */
    /* Need not check `out` at the end; long loops should, to stop early. */
    enum tc_status (*write)(const struct tc_profile *profile, struct tc_output *out,
                            struct tc_error *err);
};

/* The built-in backends. Both give NULL if there is no such one. */
TC_API const struct tc_backend *tc_backend_find(const char *name);
TC_API const struct tc_backend *tc_backend_at(size_t index);

#endif

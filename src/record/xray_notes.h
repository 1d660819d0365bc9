/* What the preloaded library noted about an XRay program (runtime/xray_protocol.h). */
#ifndef TC_RECORD_XRAY_NOTES_H
#define TC_RECORD_XRAY_NOTES_H

#include "base/arena.h"
#include "read/log.h"
#include "symbols/symbols.h"

struct tc_xray_thread_name {
    struct tc_thread_id id;
    size_t order; /* among the notes */
    const char *name;
};

/* All zero is empty. */
struct tc_xray_notes {
    /* Paths by object number: NULL if unused; "" if unknown, or if forked processes disagree. */
    const char *objects[TC_OBJECT_COUNT];
    TC_VECTOR(struct tc_xray_thread_name) threads; /* by id, each with its last name */
    struct tc_arena strings;
};

/* A missing file has no notes, and a cut one has those before the cut. Deinit even on failure. */
enum tc_status tc_xray_notes_read(struct tc_xray_notes *notes, const char *path,
                                  struct tc_error *err);
void tc_xray_notes_deinit(struct tc_xray_notes *notes);

/* `otherwise` if the thread's name was not noted. */
const char *tc_xray_notes_name(const struct tc_xray_notes *notes, struct tc_thread_id thread,
                               const char *otherwise);

#endif

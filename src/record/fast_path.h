/* The collector's inner loop, for the notes that are nearly all: an entry at a known site, right
 * inside the innermost call, and the exit of that call. It does just what track.h would. */
#ifndef TC_RECORD_FAST_PATH_H
#define TC_RECORD_FAST_PATH_H

#include "record/sites.h"
#include "record/stream.h"
#include "record/track.h"

TC_INLINE struct tc_open_call tc_sled_call(uint64_t top, const struct tc_site *site) {
    return (struct tc_open_call){.top = top, .mark = top, .id = site->id};
}

/* `notes` are those of an entry hook, and `address` their value. */
TC_INLINE struct tc_open_call tc_hook_call(const struct tc_note *notes, uint64_t address,
                                           const struct tc_site *site) {
    const uint64_t base = site->rule.uses_frame_pointer ? notes[1].words[0] : notes->stack;
    const uint64_t top = base + (uint64_t)(int64_t)site->rule.offset;
    return (struct tc_open_call){
        .top = top,
        .mark = tc_word_value(atomic_load_explicit(&notes[1].word, memory_order_relaxed)),
        .site = address,
        .id = site->id,
        .caller = (uint32_t)notes[1].words[1],
        .size = (uint32_t)(top - notes->stack)};
}

/* Takes such notes, of no later than `until`, while the track has room. Returns the first other. */
struct tc_note *tc_take_usual_notes(struct tc_track *track, const struct tc_sites *sites,
                                    uint64_t layout_hash, struct tc_note *note,
                                    const struct tc_note *end, uint64_t until);

#endif

/* The collector's inner loop, for the notes that are nearly all: an entry at a known site, right
 * inside the innermost call, and the exit of that call. It does just what track.h would. */
#ifndef TC_RECORD_FOLLOW_FAST_PATH_H
#define TC_RECORD_FOLLOW_FAST_PATH_H

#include "record/follow/sites.h"
#include "record/follow/stream.h"
#include "record/follow/track.h"

/* These two fill a call in place, field by field: compilers copy a whole one slowly. */

TC_INLINE void tc_fill_sled_call(struct tc_open_call *call, uint64_t top,
                                 const struct tc_site *site) {
    call->top = call->mark = top;
    call->site = 0;
    call->id = site->id;
    call->doubt = TC_CERTAIN;
}

/* `notes` are those of an entry hook, and `address` their value. */
TC_INLINE void tc_fill_hook_call(struct tc_open_call *call, const struct tc_note *notes,
                                 uint64_t address, const struct tc_site *site) {
    const uint64_t frame_pointer = notes[1].words[0];
    const uint64_t stack = notes->stack;
    call->top = (site->rule.uses_frame_pointer ? frame_pointer : stack) +
                (uint64_t)(int64_t)site->rule.offset;
    call->mark = tc_word_value(atomic_load_explicit(&notes[1].word, memory_order_relaxed));
    call->site = address;
    call->id = site->id;
    call->doubt = TC_CERTAIN;
    call->caller = (uint32_t)notes[1].words[1];
    call->size = (uint32_t)(call->top - stack);
}

/* Takes such notes, of no later than `until`, while the track has room. Returns the first other. */
struct tc_note *tc_take_fast_notes(struct tc_live_track *track, const struct tc_sites *sites,
                                   uint64_t layout_hash, struct tc_note *note,
                                   const struct tc_note *end, uint64_t until);

#endif

#include "record/follow/fast_path.h"

#include "base/bounds.h"

enum { PREFETCH_BYTES = 1024 };

/* The track, as the loop has it in registers. */
struct state {
    struct tc_open_call *top;
    const struct tc_open_call *last; /* that there is room for */
    struct tc_event *event;
    struct tc_sites sites;
    uint64_t layout_hash, lowest;
};

/* Each of these gives false, and keeps nothing, for a note that is not a usual one. */

TC_INLINE bool take_sled(struct state *at, const struct tc_note *note, uint64_t word,
                         uint64_t ticks) {
    const uint64_t stack = note->stack;
    const unsigned exit_kind = (uint8_t)word - (unsigned)TC_NOTE_SLED_ENTER;
    _Static_assert(TC_NOTE_SLED_TAIL_EXIT - TC_NOTE_SLED_ENTER == TC_EVENT_TAIL_EXIT,
                   "kinds in one order");
    if (exit_kind != 0) {
        if (TC_UNLIKELY(exit_kind > TC_EVENT_TAIL_EXIT || at->top->mark != stack))
            return false;
        tc_event_store(at->event++, ticks, at->top->id, 0, (uint8_t)exit_kind);
        at->top--;
        return true;
    }
    const struct tc_site *site =
        tc_sites_cached(&at->sites, tc_site_key(at->layout_hash, tc_word_value(word), 0));
    if (TC_UNLIKELY(site == NULL || at->top >= at->last || stack >= at->top->top ||
                    stack <= at->lowest || at->top->doubt != TC_CERTAIN))
        return false;
    tc_fill_sled_call(++at->top, stack, site);
    tc_event_store(at->event++, ticks, at->top->id, 0, TC_EVENT_ENTER);
    return true;
}

TC_INLINE bool take_hook_entry(struct state *at, const struct tc_note *note, uint64_t word,
                               uint64_t ticks) {
    const uint64_t function =
        tc_word_value(atomic_load_explicit(&note[1].word, memory_order_relaxed));
    const struct tc_site *site =
        tc_sites_cached(&at->sites, tc_site_key(at->layout_hash, tc_word_value(word), function));
    const struct tc_open_call *host = at->top;
    struct tc_open_call *call = at->top + 1;
    if (TC_UNLIKELY(site == NULL || host >= at->last || host->doubt != TC_CERTAIN))
        return false;
    tc_event_store(at->event, ticks, site->id, 0, TC_EVENT_ENTER);
    tc_fill_hook_call(call, note, tc_word_value(word), site);
    const bool may_be_inlined =
        (call->caller == host->caller) & (site->host == (uint32_t)host->site);
    if (TC_UNLIKELY(call->top - may_be_inlined >= host->top || call->top <= at->lowest))
        return false;
    at->top = call;
    at->event++;
    return true;
}

/* A tail-called hook has the frame's top, and any other an address below it. */
TC_INLINE bool take_hook_exit(struct state *at, const struct tc_note *note, uint64_t word,
                              uint64_t ticks) {
    const unsigned is_tail = (uint8_t)word - (unsigned)TC_NOTE_HOOK_EXIT;
    if (TC_UNLIKELY(is_tail > 1 || at->top->mark != tc_word_value(word) ||
                    note->stack - is_tail >= at->top->top || note->stack <= at->lowest))
        return false;
    tc_event_store(at->event++, ticks, at->top->id, 0, TC_EVENT_EXIT);
    at->top--;
    return true;
}

TC_INLINE struct tc_note *take(struct tc_live_track *track, const struct tc_sites *sites,
                               uint64_t layout_hash, struct tc_note *note,
                               const struct tc_note *end, uint64_t until, bool takes_sleds) {
    struct state at = {tc_live_track_top(track),
                       track->calls.items + tc_min(track->calls.capacity, TC_MAX_DEPTH) - 1,
                       track->lane.events.items + track->lane.events.count,
                       *sites,
                       layout_hash,
                       track->stack.start};
    const size_t room = track->lane.events.capacity - track->lane.events.count;
    uint64_t now = track->ticks;
    if (note < end && room < (size_t)(end - note))
        end = note + room;
    /* Meanwhile the call that stands for none keeps out the addresses above the stack. */
    track->calls.items->top = track->stack.start + track->stack.size + 1;
    for (; note < end; note = tc_consume(note, 1)) {
        __builtin_prefetch((const char *)note + PREFETCH_BYTES, 1);
        const uint64_t word = atomic_load_explicit(&note->word, memory_order_acquire);
        const uint64_t ticks = note->ticks;
        if (TC_UNLIKELY(ticks < now || ticks > until))
            break;
        if (takes_sleds) {
            if (!take_sled(&at, note, word, ticks))
                break;
        } else if (tc_word_kind(word) == TC_NOTE_HOOK_ENTER) {
            if (!take_hook_entry(&at, note, word, ticks))
                break;
            note = tc_consume(note, 1);
        } else if (!take_hook_exit(&at, note, word, ticks)) {
            break;
        }
        now = ticks;
    }
    track->calls.items->top = UINT64_MAX;
    track->calls.count = (size_t)(at.top - track->calls.items) + 1;
    track->lane.events.count = (size_t)(at.event - track->lane.events.items);
    track->ticks = now;
    return note;
}

/* Each loop is a function of its own, so that it has the registers to itself. */
#define SPECIALIZE(name, takes_sleds)                                                              \
    __attribute__((noinline)) static struct tc_note *name(                                         \
        struct tc_live_track *track, const struct tc_sites *sites, uint64_t layout_hash,           \
        struct tc_note *note, const struct tc_note *end, uint64_t until) {                         \
        return take(track, sites, layout_hash, note, end, until, takes_sleds);                     \
    }

SPECIALIZE(take_sleds, true)
SPECIALIZE(take_hooks, false)

struct tc_note *tc_take_fast_notes(struct tc_live_track *track, const struct tc_sites *sites,
                                   uint64_t layout_hash, struct tc_note *note,
                                   const struct tc_note *end, uint64_t until) {
    for (const struct tc_note *before = NULL; note < end && note != before;) {
        before = note;
        note = (tc_word_kind(note->word) <= TC_NOTE_SLED_TAIL_EXIT ? take_sleds : take_hooks)(
            track, sites, layout_hash, note, end, until);
    }
    return note;
}

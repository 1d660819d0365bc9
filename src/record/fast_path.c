#include "record/fast_path.h"

#include "base/bounds.h"

enum { PREFETCH_BYTES = 1024 };

TC_INLINE bool nests(const struct tc_open_call *top, uint64_t stack,
                     struct tc_address_range range) {
    return stack < top->top && tc_range_holds(range, stack - 1) && top->doubt == TC_CERTAIN;
}

TC_INLINE bool is_inlined_again(const struct tc_open_call *top, const struct tc_open_call *call,
                                const struct tc_site *site) {
    return call->top == top->top && call->caller == top->caller &&
           site->host == (uint32_t)top->site && top->doubt == TC_CERTAIN;
}

struct tc_note *tc_take_usual_notes(struct tc_track *track, const struct tc_sites *sites,
                                    uint64_t layout_hash, struct tc_note *note,
                                    const struct tc_note *end, uint64_t until) {
    struct tc_site *const slots = sites->slots;
    const size_t mask = sites->mask;
    const struct tc_address_range range = track->stack;
    struct tc_open_call *top = tc_track_top(track);
    const struct tc_open_call *last =
        track->calls.items + tc_min(track->calls.capacity, TC_MAX_DEPTH) - 1;
    struct tc_event *event = track->lane.events.items + track->lane.events.count;
    const size_t room = track->lane.events.capacity - track->lane.events.count;
    uint64_t now = track->ticks;
    if (note < end && room < (size_t)(end - note))
        end = note + room;
    while (note < end) {
        __builtin_prefetch((const char *)note + PREFETCH_BYTES, 1);
        const uint64_t word = atomic_load_explicit(&note->word, memory_order_acquire);
        const enum tc_note_kind kind = tc_word_kind(word);
        if (TC_UNLIKELY(word == 0))
            break;
        const uint64_t ticks = note->ticks;
        const uint64_t stack = note->stack;
        if (TC_UNLIKELY(ticks < now || ticks > until))
            break;
        if (kind == TC_NOTE_SLED_ENTER) {
            const struct tc_site *site =
                tc_site_slot(slots, mask, tc_site_key(layout_hash, tc_word_value(word), 0));
            if (TC_UNLIKELY(site->key == 0 || top >= last || !nests(top, stack, range)))
                break;
            *++top = tc_sled_call(stack, site);
            tc_event_store(event++, ticks, site->id, 0, TC_EVENT_ENTER);
        } else if (kind <= TC_NOTE_SLED_TAIL_EXIT) {
            if (TC_UNLIKELY(top->mark != stack))
                break;
            tc_event_store(event++, ticks, top--->id, 0,
                           (uint8_t)(kind - TC_NOTE_SLED_EXIT + TC_EVENT_EXIT));
        } else if (kind == TC_NOTE_HOOK_ENTER) {
            const uint64_t function =
                tc_word_value(atomic_load_explicit(&note[1].word, memory_order_relaxed));
            const struct tc_site *site =
                tc_site_slot(slots, mask, tc_site_key(layout_hash, tc_word_value(word), function));
            const struct tc_open_call call = tc_hook_call(note, tc_word_value(word), site);
            if (TC_UNLIKELY(site->key == 0 || top >= last) ||
                !(nests(top, call.top, range) || is_inlined_again(top, &call, site)))
                break;
            *++top = call;
            tc_event_store(event++, ticks, site->id, 0, TC_EVENT_ENTER);
            note = tc_consume(note, 1);
        } else {
            /* A tail-called hook has the frame's top, and any other an address below it. */
            if (TC_UNLIKELY(kind - TC_NOTE_HOOK_EXIT > 1U || top->mark != tc_word_value(word) ||
                            stack - (kind - TC_NOTE_HOOK_EXIT) >= top->top || stack <= range.start))
                break;
            tc_event_store(event++, ticks, top--->id, 0, TC_EVENT_EXIT);
        }
        note = tc_consume(note, 1);
        now = ticks;
    }
    track->calls.count = (size_t)(top - track->calls.items) + 1;
    track->lane.events.count = (size_t)(event - track->lane.events.items);
    track->ticks = now;
    return note;
}

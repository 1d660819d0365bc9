#include "record/follower.h"

#include "record/open_calls.h"

enum { CACHE_BITS = 10, HELD_EVENTS = 1024, PREFETCH_NOTES = 32 };

struct mapping {
    uint64_t start, size, bias;
    size_t file;
};

struct tc_follower {
    struct tc_ring *ring;
    const struct tc_note *notes;
    struct tc_catalog *catalog;
    struct tc_thread_id thread;
    uint64_t position, ticks;
    uint64_t signal_stack, signal_stack_size;
    tc_open_calls calls;
    TC_VECTOR(struct mapping) mappings; /* where they overlap, the later stands */
    struct cached_id {
        uint64_t address;
        uint32_t id;
    } cache[1 << CACHE_BITS];
    size_t event_count;
    struct tc_event events[HELD_EVENTS];
};

struct tc_follower *tc_follower_create(struct tc_ring *ring, const struct tc_note *notes,
                                       struct tc_catalog *catalog) {
    struct tc_follower *self = malloc(sizeof *self);
    if (self != NULL)
        *self = (struct tc_follower){.ring = ring,
                                     .notes = notes,
                                     .catalog = catalog,
                                     .thread = {ring->pid, ring->tid},
                                     .position = ring->tail};
    return self;
}

void tc_follower_destroy(struct tc_follower *follower) {
    if (follower == NULL)
        return;
    free(follower->calls.items);
    free(follower->mappings.items);
    free(follower);
}

/* Also gives the notes so far back to the thread. */
static enum tc_status pack_events(struct tc_follower *self, const struct tc_instant *instant,
                                  struct tc_error *err) {
    const size_t count = self->event_count;
    self->event_count = 0;
    atomic_store_explicit(&self->ring->tail, self->position, memory_order_release);
    if (count == 0)
        return TC_OK;
    return tc_packer_events(self->catalog->packer, self->thread, self->events, count, instant, err);
}

TC_INLINE enum tc_status add_event(struct tc_follower *self, uint8_t kind, uint32_t id,
                                   struct tc_error *err) {
    if (TC_UNLIKELY(self->event_count == HELD_EVENTS))
        TC_TRY(pack_events(self, NULL, err));
    tc_event_store(&self->events[self->event_count++], self->ticks, id, 0, kind);
    return TC_OK;
}

TC_INLINE enum tc_status open_call(struct tc_follower *self, struct tc_open_call call,
                                   struct tc_error *err) {
    TC_TRY(TC_PUSH(&self->calls, call, err));
    return add_event(self, TC_EVENT_ENTER, call.id, err);
}

TC_INLINE enum tc_status close_calls(struct tc_follower *self, size_t depth, struct tc_error *err) {
    while (self->calls.count > depth)
        TC_TRY(add_event(self, TC_EVENT_EXIT, self->calls.items[--self->calls.count].id, err));
    return TC_OK;
}

static enum tc_status look_up_id(struct tc_follower *self, uint64_t address, uint32_t *id,
                                 struct tc_error *err) {
    for (size_t i = self->mappings.count; i-- > 0;) {
        const struct mapping *mapping = &self->mappings.items[i];
        if (address - mapping->start < mapping->size)
            return tc_catalog_function(self->catalog, mapping->file, address - mapping->bias, id,
                                       err);
    }
    size_t nameless;
    TC_TRY(tc_catalog_file(self->catalog, "", &nameless, err));
    return tc_catalog_function(self->catalog, nameless, address, id, err);
}

TC_INLINE enum tc_status find_id(struct tc_follower *self, uint64_t address, uint32_t *id,
                                 struct tc_error *err) {
    struct cached_id *cached = &self->cache[tc_scatter(address) >> (64 - CACHE_BITS)];
    if (TC_UNLIKELY(cached->address != address)) {
        TC_TRY(look_up_id(self, address, &cached->id, err));
        cached->address = address;
    }
    *id = cached->id;
    return TC_OK;
}

TC_INLINE enum tc_status enter(struct tc_follower *self, uint64_t address, struct tc_place place,
                               struct tc_error *err) {
    uint32_t id;
    TC_TRY(find_id(self, address, &id, err));
    TC_TRY(close_calls(self, tc_calls_open_at_entry(&self->calls, place), err));
    return open_call(self, (struct tc_open_call){place, address, id}, err);
}

/* A child of fork returns from calls that it never entered. Readers repair that from the exits. */
static enum tc_status leave_inherited(struct tc_follower *self, uint64_t address,
                                      struct tc_error *err) {
    uint32_t id;
    TC_TRY(find_id(self, address, &id, err));
    return add_event(self, TC_EVENT_EXIT, id, err);
}

TC_INLINE enum tc_status leave(struct tc_follower *self, uint64_t address, uint64_t stack,
                               bool frame_is_gone, struct tc_error *err) {
    if (TC_UNLIKELY(self->calls.count == 0))
        return leave_inherited(self, address, err);
    return close_calls(self,
                       frame_is_gone ? tc_calls_open_at(&self->calls, stack)
                                     : tc_calls_open_after_exit(&self->calls, address, stack),
                       err);
}

static enum tc_status begin_scope(struct tc_follower *self, const char *text, size_t size,
                                  struct tc_error *err) {
    struct tc_open_call scope = {.place.stack = UINT64_MAX};
    if (self->calls.count > 0)
        scope.place = self->calls.items[self->calls.count - 1].place;
    TC_TRY(tc_catalog_scope(self->catalog, text, size, &scope.id, err));
    return open_call(self, scope, err);
}

static enum tc_status end_scope(struct tc_follower *self, uint64_t stack, struct tc_error *err) {
    const size_t depth = tc_calls_open_at(&self->calls, stack);
    const bool in_scope = depth > 0 && self->calls.items[depth - 1].address == 0;
    return close_calls(self, in_scope ? depth - 1 : depth, err);
}

static enum tc_status add_mapping(struct tc_follower *self, const struct tc_mapping_text *text,
                                  struct tc_error *err) {
    struct mapping mapping = {.start = text->start, .size = text->size, .bias = text->bias};
    TC_TRY(tc_catalog_file(self->catalog, text->path, &mapping.file, err));
    size_t kept = 0;
    for (size_t i = 0; i < self->mappings.count; i++)
        if (self->mappings.items[i].start != mapping.start)
            self->mappings.items[kept++] = self->mappings.items[i];
    self->mappings.count = kept;
    memset(self->cache, 0, sizeof self->cache);
    return TC_PUSH(&self->mappings, mapping, err);
}

static enum tc_status take_text(struct tc_follower *self, enum tc_note_kind kind, uint64_t size,
                                uint64_t stack, struct tc_error *err) {
    union {
        struct tc_mapping_text mapping;
        char bytes[sizeof(struct tc_mapping_text) + TC_NOTE_TEXT_BYTES];
    } text;
    if (size >= sizeof text.mapping ||
        (kind == TC_NOTE_MAPPING && size < offsetof(struct tc_mapping_text, path)))
        return TC_FAIL(err, TC_MALFORMED, "the program wrote over the recorder's memory");
    for (size_t done = 0; done < size; done += TC_NOTE_TEXT_BYTES)
        memcpy(text.bytes + done, self->notes[self->position++ % TC_RING_NOTES].text,
               TC_NOTE_TEXT_BYTES);
    text.bytes[size] = '\0';
    if (kind == TC_NOTE_MAPPING)
        return add_mapping(self, &text.mapping, err);
    TC_TRY(close_calls(self, tc_calls_open_at(&self->calls, stack), err));
    if (kind == TC_NOTE_BEGIN)
        return begin_scope(self, text.bytes, size, err);
    TC_TRY(add_event(self, TC_EVENT_INSTANT, 0, err));
    return pack_events(self, &(struct tc_instant){.data = text.bytes, .size = size}, err);
}

TC_INLINE enum tc_status take_note(struct tc_follower *self, uint64_t word,
                                   const struct tc_note *note, struct tc_error *err) {
    const enum tc_note_kind kind = tc_word_kind(word);
    const uint64_t value = tc_word_value(word);
    if (TC_UNLIKELY(kind == TC_NOTE_TEXT)) /* whose first note was skipped */
        return TC_OK;
    self->ticks = tc_max(self->ticks, note->ticks); /* a handler's notes may be out of order */
    struct tc_place place = note->place;
    if (TC_UNLIKELY(place.stack - self->signal_stack < self->signal_stack_size))
        place.stack -= self->signal_stack; /* now deeper than all of the ordinary stack */
    if (kind == TC_NOTE_ENTER)
        return enter(self, value, place, err);
    if (TC_LIKELY(kind <= TC_NOTE_TAIL_EXIT))
        return leave(self, value, place.stack, kind == TC_NOTE_TAIL_EXIT, err);
    if (kind == TC_NOTE_END)
        return end_scope(self, place.stack, err);
    if (kind != TC_NOTE_SIGNAL_STACK)
        return take_text(self, kind, value, place.stack, err);
    self->signal_stack = note->place.stack;
    self->signal_stack_size = value;
    return TC_OK;
}

/* A signal handler may have jumped out of the hook, which then never finishes its note. */
static bool is_abandoned(const struct tc_follower *self, bool last) {
    const uint64_t head = self->ring->head;
    const uint64_t word = self->notes[self->position % TC_RING_NOTES].word; /* after `head` */
    return head > self->position + (last ? 0 : TC_RING_NOTES / 2) &&
           !tc_word_is_finished(word, self->position) &&
           (last || self->ring->tail == self->position);
}

enum tc_status tc_follower_drain(struct tc_follower *follower, bool last, uint64_t *taken,
                                 struct tc_error *err) {
    const uint64_t start = follower->position;
    while (follower->position - start < TC_RING_NOTES) {
        const uint64_t position = follower->position;
        const struct tc_note *note = &follower->notes[position % TC_RING_NOTES];
        __builtin_prefetch(&follower->notes[(position + PREFETCH_NOTES) % TC_RING_NOTES]);
        const uint64_t word = atomic_load_explicit(&note->word, memory_order_acquire);
        const bool finished = tc_word_is_finished(word, position);
        if (TC_UNLIKELY(!finished) && !is_abandoned(follower, last))
            break;
        follower->position++;
        if (finished)
            TC_TRY(take_note(follower, word, note, err));
    }
    *taken += follower->position - start;
    return pack_events(follower, NULL, err);
}

#include "record/follow/follower.h"

#include "base/bounds.h"
#include "record/follow/fast_path.h"

enum { LEAST_ROOM = 32 };

#define RECORDER_FRAME "[recorder]"

/* One note on its way to a track. */
struct taking {
    struct tc_follower *follower;
    struct tc_workbench *bench;
    struct tc_fibres *fibres;
    struct tc_code_view code;
    struct tc_note *note;
    enum tc_note_kind kind;
    uint64_t value;
    size_t count; /* of the notes that it is made of */
    struct tc_live_track *track;
    struct tc_position position;
    uint64_t shift; /* takes an address on the signal stack below all of the track's own */
};

enum tc_status tc_follower_init(struct tc_follower *follower, struct tc_segments *segments,
                                struct tc_page *first, struct tc_error *err) {
    *follower =
        (struct tc_follower){.thread = first->thread, .last_stack = first->thread.stack.start};
    struct tc_thread_header *thread = &follower->thread;
    thread->name[TC_TASK_NAME_BYTES - 1] = thread->process_name[TC_TASK_NAME_BYTES - 1] = '\0';
    tc_stream_init(&follower->stream, segments, first);
    return tc_live_track_init(&follower->own, (struct tc_thread_id){thread->pid, thread->tid},
                              thread->stack, err);
}

void tc_follower_deinit(struct tc_follower *follower) {
    tc_live_track_deinit(&follower->own);
    free(follower->layout.files.items);
    free(follower->carved.items);
    free(follower->text.items);
}

static bool overlap(struct tc_address_range a, struct tc_address_range b) {
    return tc_range_holds(a, b.start) || (b.size > 0 && tc_range_holds(b, a.start));
}

/* Leaves the track NULL if it takes the fibres to tell. A signal handler's calls nest in those that
 * it interrupts. */
static enum tc_status find_track(struct taking *self, uint64_t address, struct tc_error *err) {
    struct tc_follower *follower = self->follower;
    if (tc_range_holds(follower->signal_stack, address))
        self->shift = follower->signal_stack.start;
    else
        follower->last_stack = address;
    address = follower->last_stack;
    struct tc_fibre *fibre = self->fibres != NULL ? tc_fibres_find(self->fibres, address) : NULL;
    if (fibre == NULL && tc_range_holds(follower->own.stack, address))
        self->track = &follower->own;
    else if (fibre == NULL && self->fibres != NULL)
        TC_TRY(tc_fibres_guess(self->fibres, address, &fibre, err));
    if (fibre != NULL)
        self->track = &fibre->track;
    return TC_OK;
}

/* Appends the note's text to the follower's, and a NUL that is not counted. */
static enum tc_status take_text(struct taking *self, struct tc_error *err) {
    struct tc_follower *follower = self->follower;
    const uint64_t size = tc_word_value(self->note[1].word);
    if (size > TC_MOST_TEXT_BYTES || follower->text.count + size > TC_MAX_PAYLOAD_BYTES)
        return TC_FAIL(err, TC_MALFORMED, "the program wrote over the recorder's memory");
    TC_TRY(TC_RESERVE(&follower->text, size + TC_NOTE_TEXT_BYTES + 1, err));
    char *at = follower->text.items + follower->text.count;
    self->count = 1 + tc_text_notes(size);
    for (size_t i = 1; i < self->count; i++)
        memcpy(at + (i - 1) * TC_NOTE_TEXT_BYTES, self->note[i].text, TC_NOTE_TEXT_BYTES);
    at[size] = '\0';
    follower->text.count += size;
    return TC_OK;
}

static enum tc_status find_site(const struct taking *self, uint64_t site, uint64_t function,
                                struct tc_site **found, struct tc_error *err) {
    return tc_sites_find(&self->bench->sites, self->code.catalog, self->code.layout, site, function,
                         found, err);
}

static const struct tc_position *position_of(struct taking *self, uint64_t site) {
    self->position.ticks = self->note->ticks;
    self->position.stack = self->note->stack - self->shift;
    self->position.site = site;
    return &self->position;
}

static enum tc_status enter_sled(struct taking *self, struct tc_error *err) {
    const bool has_argument = self->kind == TC_NOTE_SLED_ARGUMENT;
    struct tc_site *site;
    TC_TRY(find_site(self, self->value, 0, &site, err));
    const struct tc_position *at = position_of(self, 0);
    struct tc_open_call call = {0};
    tc_fill_sled_call(&call, at->stack, site);
    TC_TRY(tc_live_track_enter(self->track, self->code, call, 0, at->ticks,
                               has_argument ? TC_EVENT_ENTER_WITH_ARGUMENTS : TC_EVENT_ENTER, err));
    if (!has_argument)
        return TC_OK;
    self->count = 2;
    const struct tc_event argument = {.position = 1,
                                      .kind = TC_EVENT_ARGUMENT,
                                      .function = site->id,
                                      .value = self->note[1].words[0]};
    return TC_PUSH(&self->track->lane.events, argument, err);
}

static enum tc_status enter_hook(struct taking *self, struct tc_error *err) {
    struct tc_site *site;
    TC_TRY(find_site(self, self->value, tc_word_value(self->note[1].word), &site, err));
    struct tc_open_call call;
    tc_fill_hook_call(&call, self->note, self->value, site);
    call.top -= self->shift;
    self->count = 2;
    TC_TRY(tc_live_track_enter(self->track, self->code, call, self->note[1].words[1],
                               self->note->ticks, TC_EVENT_ENTER, err));
    const struct tc_open_call *top = tc_live_track_top(self->track);
    if (top->site == call.site && top[-1].top == call.top)
        site->host = (uint32_t)top[-1].site;
    return TC_OK;
}

static enum tc_status take_exit(struct taking *self, struct tc_error *err) {
    const bool is_sled = self->kind == TC_NOTE_SLED_EXIT || self->kind == TC_NOTE_SLED_TAIL_EXIT;
    const struct tc_position *at = position_of(self, 0);
    struct tc_site *site;
    TC_TRY(find_site(self, self->value, is_sled ? 0 : self->value, &site, err));
    const struct tc_open_call call = {.mark = is_sled ? at->stack : self->value, .id = site->id};
    return tc_live_track_exit(
        self->track, call, at, self->kind != TC_NOTE_HOOK_EXIT,
        self->kind == TC_NOTE_SLED_TAIL_EXIT ? TC_EVENT_TAIL_EXIT : TC_EVENT_EXIT, err);
}

/* For the track's last event. */
static enum tc_status attach_text(const struct taking *self, struct tc_instant text,
                                  struct tc_error *err) {
    struct tc_lane *lane = &self->track->lane;
    return tc_lane_add_text(lane, &lane->events.items[lane->events.count - 1], text, err);
}

static enum tc_status begin_scope(struct taking *self, struct tc_error *err) {
    TC_TRY(take_text(self, err));
    const char *name = self->follower->text.items;
    const size_t name_size = strlen(name) + 1;
    const size_t size = self->follower->text.count;
    uint32_t id;
    TC_TRY(tc_catalog_scope(self->code.catalog, name, &id, err));
    TC_TRY(tc_live_track_reach(self->track, self->code, position_of(self, self->value), err));
    if (name_size >= size)
        return tc_live_track_begin_scope(self->track, id, self->note->ticks, TC_EVENT_ENTER, err);
    TC_TRY(tc_live_track_begin_scope(self->track, id, self->note->ticks, TC_EVENT_ENTER_WITH_DETAIL,
                                     err));
    return attach_text(self, (struct tc_instant){name + name_size, .size = size - name_size}, err);
}

static enum tc_status add_instant(struct taking *self, struct tc_error *err) {
    TC_TRY(take_text(self, err));
    TC_TRY(tc_live_track_reach(self->track, self->code, position_of(self, 0), err));
    TC_TRY(tc_live_track_add_event(self->track, TC_EVENT_INSTANT, 0, self->note->ticks, err));
    return attach_text(self,
                       (struct tc_instant){self->follower->text.items, self->follower->text.count,
                                           self->value > 0, (uint16_t)(self->value - 1)},
                       err);
}

static enum tc_status add_wait(struct taking *self, struct tc_error *err) {
    const uint64_t start = self->note->stack;
    uint32_t id;
    self->bench->waits += self->value;
    self->bench->waited_ticks += self->value * (self->note->ticks - start);
    TC_TRY(tc_catalog_scope(self->code.catalog, RECORDER_FRAME, &id, err));
    TC_TRY(tc_live_track_add_event(self->track, TC_EVENT_ENTER, id, start, err));
    return tc_live_track_add_event(self->track, TC_EVENT_EXIT, id, self->note->ticks, err);
}

static enum tc_status take_on_track(struct taking *self, struct tc_error *err) {
    switch (self->kind) {
    case TC_NOTE_SLED_ENTER:
    case TC_NOTE_SLED_ARGUMENT:
        return enter_sled(self, err);
    case TC_NOTE_HOOK_ENTER:
        return enter_hook(self, err);
    case TC_NOTE_UNWOUND:
    case TC_NOTE_JUMPED:
        return tc_live_track_land(self->track, self->code, position_of(self, 0),
                                  self->kind == TC_NOTE_JUMPED, err);
    case TC_NOTE_SCOPE_BEGIN:
        return begin_scope(self, err);
    case TC_NOTE_SCOPE_END:
        TC_TRY(tc_live_track_reach(self->track, self->code, position_of(self, 0), err));
        return tc_live_track_end_scope(self->track, self->note->ticks, err);
    case TC_NOTE_INSTANT:
        return add_instant(self, err);
    case TC_NOTE_WAITED:
        return add_wait(self, err);
    default:
        return take_exit(self, err);
    }
}

static enum tc_status add_fibre(struct taking *self, struct tc_error *err) {
    struct tc_follower *follower = self->follower;
    const struct tc_address_range stack = {self->note->stack, self->value};
    if (stack.size == 0 || stack.start + stack.size < stack.start)
        return TC_OK;
    struct tc_fibre *fibre;
    TC_TRY(tc_fibres_end(self->fibres, stack, self->bench->writer, err));
    TC_TRY(tc_fibres_add(self->fibres, stack, &fibre, err));
    if (!overlap(follower->own.stack, stack))
        return TC_OK;
    struct tc_carved_stack carved = {stack, 0};
    const struct tc_open_call *calls = follower->own.calls.items;
    for (size_t i = 1; i < follower->own.calls.count && calls[i].top > stack.start; i++)
        carved.host = calls[i].top != calls[i - 1].top ? i : carved.host;
    for (size_t i = 0; i < follower->carved.count; i++)
        if (overlap(follower->carved.items[i].stack, stack))
            follower->carved.items[i--] = follower->carved.items[--follower->carved.count];
    return TC_PUSH(&follower->carved, carved, err);
}

static enum tc_status end_carved_stacks(const struct taking *self, struct tc_error *err) {
    struct tc_follower *follower = self->follower;
    for (size_t i = 0; i < follower->carved.count; i++) {
        struct tc_carved_stack *carved = &follower->carved.items[i];
        if (carved->host < follower->own.calls.count)
            continue;
        TC_TRY(tc_fibres_end(self->fibres, carved->stack, self->bench->writer, err));
        follower->carved.items[i--] = follower->carved.items[--follower->carved.count];
    }
    return TC_OK;
}

static enum tc_status name_thread(struct taking *self, struct tc_error *err) {
    const struct tc_thread_header *thread = &self->follower->thread;
    TC_TRY(take_text(self, err));
    const char *name = self->follower->text.items;
    return tc_packer_thread(self->bench->writer.packer,
                            (struct tc_thread_id){thread->pid, (uint32_t)self->value}, name,
                            self->value == thread->pid ? name : thread->process_name, err);
}

/* Sets `needs_fibres`, and changes nothing else, if it cannot do without them. */
static enum tc_status take(struct taking *self, struct tc_error *err) {
    struct tc_follower *follower = self->follower;
    const struct tc_note *note = self->note;
    switch (self->kind) {
    case TC_NOTE_LAYOUT:
        follower->signal_stack = (struct tc_address_range){note->stack, self->value};
        tc_layout_clear(&follower->layout);
        return TC_OK;
    case TC_NOTE_MAPPING:
        self->count = 2;
        return tc_layout_add(&follower->layout,
                             (struct tc_mapped_file){{note[1].words[0], note[1].words[1]},
                                                     note->stack,
                                                     (uint32_t)self->value},
                             err);
    case TC_NOTE_NAME:
        return name_thread(self, err);
    case TC_NOTE_ENDING:
        follower->ending_ticks = self->value != 0 ? note->ticks : 0;
        return TC_OK;
    case TC_NOTE_PIECE:
        return take_text(self, err);
    case TC_NOTE_FIBRE:
        follower->needs_fibres = self->fibres == NULL;
        return follower->needs_fibres ? TC_OK : add_fibre(self, err);
    default:
        /* A frame's top may be the end of its stack. */
        TC_TRY(find_track(
            self, self->kind == TC_NOTE_WAITED ? follower->last_stack : note->stack - 1, err));
        follower->needs_fibres = self->track == NULL;
        if (follower->needs_fibres)
            return TC_OK;
        TC_TRY(take_on_track(self, err));
        return self->track == &follower->own ? end_carved_stacks(self, err) : TC_OK;
    }
}

/* Goes on along the track of a note that was just taken, if every address in the track's stack is
 * sure to be its own. */
static enum tc_status hurry(const struct taking *self, uint64_t until, struct tc_error *err) {
    struct tc_follower *follower = self->follower;
    struct tc_live_track *track = self->track;
    if (track == NULL || self->shift != 0 ||
        tc_word_kind(follower->stream.next->word) > TC_NOTE_HOOK_TAIL_EXIT ||
        self->bench->sites.slots == NULL || overlap(track->stack, follower->signal_stack) ||
        (track == &follower->own && follower->carved.count > 0))
        return TC_OK;
    TC_TRY(TC_RESERVE(&track->calls, LEAST_ROOM, err));
    TC_TRY(TC_RESERVE(&track->lane.events, LEAST_ROOM, err));
    follower->stream.next =
        tc_take_fast_notes(track, &self->bench->sites, follower->layout.hash, follower->stream.next,
                           tc_stream_page_end(&follower->stream), until);
    return TC_OK;
}

enum tc_status tc_follow(struct tc_follower *follower, struct tc_workbench *bench,
                         struct tc_fibres *fibres, uint64_t until, struct tc_error *err) {
    struct tc_stream *stream = &follower->stream;
    for (struct tc_note *note; stream->next < tc_stream_page_end(stream) &&
                               (note = tc_stream_peek(stream)) != NULL && note->ticks <= until;) {
        const uint64_t word = note->word;
        struct taking taking = {follower,
                                bench,
                                fibres,
                                {bench->catalog, &follower->layout},
                                note,
                                tc_word_kind(word),
                                tc_word_value(word),
                                .count = 1};
        TC_TRY(take(&taking, err));
        if (follower->needs_fibres)
            break;
        if (taking.kind != TC_NOTE_PIECE)
            follower->text.count = 0;
        stream->next = tc_consume(note, taking.count);
        TC_TRY(hurry(&taking, until, err));
        if (fibres != NULL && taking.track != &follower->own)
            fibres->unwritten_notes += (size_t)(stream->next - note);
    }
    return TC_OK;
}

enum tc_status tc_follower_end(struct tc_follower *follower, uint64_t seen_ticks,
                               struct tc_lane_writer writer, struct tc_error *err) {
    struct tc_live_track *own = &follower->own;
    const uint64_t ticks = tc_max(follower->ending_ticks, seen_ticks);
    if (own->calls.count > 1 && ticks > own->ticks)
        TC_TRY(tc_live_track_add_event(own, TC_EVENT_LAST_SEEN, 0, ticks, err));
    return tc_live_track_write(own, writer, true, err);
}

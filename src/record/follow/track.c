#include "record/follow/track.h"

#include "base/bounds.h"

enum tc_status tc_live_track_init(struct tc_live_track *track, struct tc_thread_id id,
                                  struct tc_address_range stack, struct tc_error *err) {
    *track = (struct tc_live_track){stack, .lane = {id, .flags = TC_PACKET_AFTER_BREAK}};
    return TC_PUSH(&track->calls, ((struct tc_open_call){.top = UINT64_MAX}), err);
}

void tc_live_track_deinit(struct tc_live_track *track) {
    free(track->calls.items);
    tc_lane_release(&track->lane);
}

enum tc_status tc_live_track_write(struct tc_live_track *track, struct tc_lane_writer writer,
                                   bool is_last, struct tc_error *err) {
    struct tc_lane *lane = &track->lane;
    if (track->held.function != 0) {
        TC_TRY(TC_RESERVE(&lane->events, 1, err));
        memmove(lane->events.items + 1, lane->events.items,
                lane->events.count++ * sizeof track->held);
        lane->events.items[0] = track->held;
        track->held = (struct tc_event){0};
    }
    if (!is_last && lane->events.count > 0 &&
        tc_may_jump(writer.marker, &lane->events.items[lane->events.count - 1]))
        track->held = lane->events.items[--lane->events.count];
    TC_TRY(tc_mark_jumps(writer.marker, lane->events.items, lane->events.count, NULL, err));
    return tc_packer_write_lane(writer.packer, writer.encoder, lane, err);
}

/* A signal handler's notes may be out of order with the one that it interrupted. */
enum tc_status tc_live_track_add_event(struct tc_live_track *track, enum tc_event_kind kind,
                                       uint32_t id, uint64_t ticks, struct tc_error *err) {
    TC_TRY(TC_RESERVE(&track->lane.events, 1, err));
    track->ticks = tc_max(track->ticks, ticks);
    tc_event_store(&track->lane.events.items[track->lane.events.count++], track->ticks, id, 0,
                   (uint8_t)kind);
    return TC_OK;
}

TC_INLINE enum tc_status open_call(struct tc_live_track *self, struct tc_open_call call,
                                   uint64_t ticks, enum tc_event_kind kind, struct tc_error *err) {
    if (self->calls.count > TC_MAX_DEPTH)
        return TC_FAIL(err, TC_LIMIT, "a thread has more than %d calls open at once", TC_MAX_DEPTH);
    TC_TRY(TC_PUSH(&self->calls, call, err));
    return tc_live_track_add_event(self, kind, call.id, ticks, err);
}

/* Here and below, a depth is a count of calls, so it is the index of the first one past them. */
static enum tc_status end_calls(struct tc_live_track *self, size_t depth, uint64_t ticks,
                                enum tc_event_kind kind, struct tc_error *err) {
    while (self->calls.count > depth)
        TC_TRY(tc_live_track_add_event(self, kind, self->calls.items[--self->calls.count].id, ticks,
                                       err));
    return TC_OK;
}

/* Of a call that went without an exit. Its end is known if the landing was seen. */
static enum tc_event_kind lost_exit_kind(const struct tc_open_call *call) {
    return call->doubt == TC_LIKELY_OPEN || call->doubt == TC_LIKELY_OVER ? TC_EVENT_EXIT
                                                                          : TC_EVENT_INFERRED_EXIT;
}

static enum tc_status end_lost_calls(struct tc_live_track *self, size_t depth,
                                     struct tc_error *err) {
    while (self->calls.count > depth)
        TC_TRY(end_calls(self, self->calls.count - 1, self->ticks,
                         lost_exit_kind(tc_live_track_top(self)), err));
    return TC_OK;
}

static size_t depth_above(const struct tc_live_track *self, uint64_t address) {
    size_t depth = self->calls.count;
    while (depth > 1 && self->calls.items[depth - 1].top <= address)
        depth--;
    return depth;
}

/* The depth below the innermost frame: its first call, and those inlined into that, are past it. */
static size_t depth_below_frame(const struct tc_live_track *self) {
    return depth_above(self, tc_live_track_top(self)->top);
}

static bool is_scope(const struct tc_open_call *call) {
    return call->mark == 0;
}

/* The index of the first call that is inlined into the innermost frame, or else the depth. */
static size_t first_inlined(const struct tc_live_track *self) {
    size_t index = tc_min(depth_below_frame(self) + 1, self->calls.count);
    while (index < self->calls.count && is_scope(&self->calls.items[index]))
        index++;
    return index;
}

static void cast_doubt(struct tc_live_track *self, enum tc_doubt doubt) {
    for (size_t i = first_inlined(self); i < self->calls.count; i++)
        self->calls.items[i].doubt = doubt;
}

/* Frames whose top is not above the address were left by a jump that was not seen. */
static enum tc_status end_lost_frames(struct tc_live_track *self, uint64_t address,
                                      struct tc_error *err) {
    const size_t depth = depth_above(self, address);
    if (depth == self->calls.count)
        return TC_OK;
    TC_TRY(end_lost_calls(self, depth, err));
    cast_doubt(self, TC_LANDING_UNSEEN);
    return TC_OK;
}

/* The innermost frame makes a call that returns to `site`. The debug information says which of the
 * frame's inlined calls that is in. Without it, the likelier case is taken, as a guess. */
static enum tc_status settle_doubt(struct tc_live_track *self, struct tc_code_view code,
                                   uint64_t site, struct tc_error *err) {
    if (tc_live_track_top(self)->doubt == TC_CERTAIN || site == 0)
        return TC_OK;
    for (size_t i = depth_below_frame(self); i < self->calls.count; i++) {
        struct tc_open_call *call = &self->calls.items[i];
        if (call->doubt == TC_CERTAIN || is_scope(call))
            continue;
        enum tc_inlining inlining;
        TC_TRY(tc_catalog_inlining(code.catalog, tc_layout_find(code.layout, call->site),
                                   tc_layout_find(code.layout, site), &inlining, err));
        if (inlining == TC_INLINED_CALL_LACKS)
            return end_lost_calls(self, i, err);
        if (inlining == TC_INLINING_UNKNOWN && call->doubt == TC_LIKELY_OVER)
            return end_calls(self, i, self->ticks, TC_EVENT_INFERRED_EXIT, err);
        if (inlining == TC_INLINING_UNKNOWN)
            call->doubt = TC_CERTAIN;
    }
    return TC_OK;
}

/* A hook with the top of the innermost frame is of a call inlined there, unless it shows that the
 * frame is another one now: by its return address, or by running a second time. */
static size_t depth_at_inlined_entry(const struct tc_live_track *self,
                                     const struct tc_open_call *entry) {
    for (size_t i = depth_below_frame(self); i < self->calls.count; i++) {
        const struct tc_open_call *call = &self->calls.items[i];
        if (call->site != 0 && call->caller != entry->caller)
            return depth_below_frame(self);
        if (call->site == entry->site)
            return i;
    }
    return self->calls.count;
}

static enum tc_status end_replaced_calls(struct tc_live_track *self,
                                         const struct tc_open_call *entry, struct tc_error *err) {
    const size_t depth = depth_at_inlined_entry(self, entry);
    return depth == depth_below_frame(self) ? end_lost_frames(self, entry->top, err)
                                            : end_lost_calls(self, depth, err);
}

enum tc_status tc_live_track_enter(struct tc_live_track *track, struct tc_code_view code,
                                   struct tc_open_call call, uint64_t caller, uint64_t ticks,
                                   enum tc_event_kind kind, struct tc_error *err) {
    const bool is_hook = call.site != 0;
    TC_TRY(end_lost_frames(track, call.top - is_hook, err));
    if (tc_live_track_top(track)->top == call.top)
        TC_TRY(end_replaced_calls(track, &call, err));
    const struct tc_open_call *host = tc_live_track_top(track);
    if (host->mark == call.top && host->id == call.id)
        return TC_OK;
    TC_TRY(settle_doubt(track, code, host->top == call.top ? call.site : caller, err));
    return open_call(track, call, ticks, kind, err);
}

/* The index of the call that exits, or 0. */
static size_t find_exiting(const struct tc_live_track *self, uint64_t mark, uint64_t stack,
                           bool frame_is_gone) {
    const struct tc_open_call *calls = self->calls.items;
    const size_t depth = depth_above(self, stack);
    for (size_t i = depth; frame_is_gone && i < self->calls.count; i++)
        if (calls[i].mark == mark)
            return i;
    /* gcc may split a function, and leave its exit to the part that it calls. */
    for (size_t i = depth - 1; i > 0 && calls[i].top == calls[depth - 1].top; i--)
        if (calls[i].mark == mark)
            return i;
    return 0;
}

/* A fork's child returns from calls that it never entered. Readers repair that from the exits. But
 * an exit hook that is tail-called comes after the function's sled has logged the exit. */
static enum tc_status exit_unknown(struct tc_live_track *self, uint32_t id, uint64_t ticks,
                                   enum tc_event_kind kind, struct tc_error *err) {
    const struct tc_lane *lane = &self->lane;
    const struct tc_event *last =
        lane->events.count > 0 ? &lane->events.items[lane->events.count - 1] : NULL;
    if (self->calls.count > 1 || (last != NULL && kind == TC_EVENT_EXIT &&
                                  last->kind == TC_EVENT_TAIL_EXIT && last->function == id))
        return TC_OK;
    return tc_live_track_add_event(self, kind, id, ticks, err);
}

enum tc_status tc_live_track_exit(struct tc_live_track *track, struct tc_open_call call,
                                  const struct tc_position *at, bool frame_is_gone,
                                  enum tc_event_kind kind, struct tc_error *err) {
    const size_t index = find_exiting(track, call.mark, at->stack, frame_is_gone);
    if (index == 0) {
        TC_TRY(end_lost_frames(track, at->stack, err));
        return exit_unknown(track, call.id, at->ticks, kind, err);
    }
    size_t depth = index + 1;
    while (depth < track->calls.count && is_scope(&track->calls.items[depth]))
        depth++;
    TC_TRY(end_lost_calls(track, depth, err));
    TC_TRY(end_calls(track, index + 1, at->ticks, TC_EVENT_EXIT, err));
    return end_calls(track, index, at->ticks, kind, err);
}

/* No call of setjmp is inlined, so a longjmp to a frame leaves all of its inlined calls. An
 * exception may land within one. The frame may also be only the caller of where either lands. */
enum tc_status tc_live_track_land(struct tc_live_track *track, struct tc_code_view code,
                                  const struct tc_position *at, bool is_longjmp,
                                  struct tc_error *err) {
    TC_TRY(end_calls(track, depth_above(track, at->stack), at->ticks, TC_EVENT_EXIT, err));
    const size_t inlined = first_inlined(track);
    if (inlined >= track->calls.count)
        return TC_OK;
    const struct tc_open_call *first = &track->calls.items[inlined];
    const bool lands_here = at->stack >= first->top - first->size;
    if (lands_here && is_longjmp)
        return end_calls(track, inlined, at->ticks, TC_EVENT_EXIT, err);
    const bool is_likely_over =
        lands_here &&
        tc_catalog_unwinds_silently(code.catalog, tc_layout_find(code.layout, first->site).file);
    cast_doubt(track, is_likely_over ? TC_LIKELY_OVER : TC_LIKELY_OPEN);
    track->ticks = tc_max(track->ticks, at->ticks);
    return TC_OK;
}

enum tc_status tc_live_track_reach(struct tc_live_track *track, struct tc_code_view code,
                                   const struct tc_position *at, struct tc_error *err) {
    TC_TRY(end_lost_frames(track, at->stack, err));
    return settle_doubt(track, code, at->site, err);
}

enum tc_status tc_live_track_begin_scope(struct tc_live_track *track, uint32_t id, uint64_t ticks,
                                         enum tc_event_kind kind, struct tc_error *err) {
    return open_call(track, (struct tc_open_call){.top = tc_live_track_top(track)->top, .id = id},
                     ticks, kind, err);
}

enum tc_status tc_live_track_end_scope(struct tc_live_track *track, uint64_t ticks,
                                       struct tc_error *err) {
    size_t index = track->calls.count - 1;
    while (index > 0 && !is_scope(&track->calls.items[index]) &&
           track->calls.items[index].doubt != TC_CERTAIN)
        index--;
    if (index == 0 || !is_scope(&track->calls.items[index]))
        return TC_OK;
    TC_TRY(end_lost_calls(track, index + 1, err));
    return end_calls(track, index, ticks, TC_EVENT_EXIT, err);
}

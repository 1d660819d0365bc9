/* The calls on one stack, a thread's or a fibre's, as balanced events.
 *
 * A call is known by the top of its frame, so an address says which calls are over: those whose
 * top is not above it. Calls that are inlined share the top of their host, and scopes that of the
 * call around them. Where an exception or a longjmp was seen to land, the calls that it left end
 * there. Any other call found to be over ends at the track's last event, as a guess. */
#ifndef TC_RECORD_FOLLOW_TRACK_H
#define TC_RECORD_FOLLOW_TRACK_H

#include "record/follow/layout.h"

/* After a landing in a frame, addresses cannot tell which of its inlined calls are over. */
enum tc_doubt { TC_CERTAIN, TC_LIKELY_OPEN, TC_LIKELY_OVER, TC_LANDING_UNSEEN };

struct tc_open_call {
    uint64_t top;
    uint64_t
        mark; /* what its exit gives: the top for a sled, the function for a hook; 0 if a scope */
    uint64_t site; /* where its hook returned to, or 0 */
    uint32_t id;
    uint32_t doubt; /* enum tc_doubt */
    /* For a hook: */
    uint32_t caller; /* low bits of the frame's return address */
    uint32_t size;   /* from the stack pointer to the top */
};

struct tc_live_track {
    struct tc_address_range stack;
    TC_VECTOR(struct tc_open_call) calls; /* the first stands for none, and is above all */
    uint64_t ticks;                       /* of the last event */
    struct tc_lane lane;
    struct tc_event held; /* a tail exit that comes before the lane's events; or all zero */
};

/* Where events go. */
struct tc_lane_writer {
    struct tc_packer *packer;
    struct tc_block_encoder *encoder;
    struct tc_jump_marker *marker;
};

/* What the code at an address is. */
struct tc_code_view {
    struct tc_catalog *catalog;
    const struct tc_layout *layout;
};

/* Deinit it even after a failure. */
enum tc_status tc_live_track_init(struct tc_live_track *track, struct tc_thread_id id,
                                  struct tc_address_range stack, struct tc_error *err);
void tc_live_track_deinit(struct tc_live_track *track);

/* Marks the lane's tail calls, and writes it. Unless this `is_last` of the track's writings, a tail
 * exit at its end is held back, since its mark depends on the next event. */
enum tc_status tc_live_track_write(struct tc_live_track *track, struct tc_lane_writer writer,
                                   bool is_last, struct tc_error *err);

static inline struct tc_open_call *tc_live_track_top(const struct tc_live_track *track) {
    return &track->calls.items[track->calls.count - 1];
}

/* `stack` is a stack pointer, and `site` the return address of a call made with it, or 0. */
struct tc_position {
    uint64_t ticks, stack, site;
};

/* `caller` is the frame's return address, or 0 if that is unknown. `kind` is that of the event,
 * which is not added if a sled has logged this call already. */
enum tc_status tc_live_track_enter(struct tc_live_track *track, struct tc_code_view code,
                                   struct tc_open_call call, uint64_t caller, uint64_t ticks,
                                   enum tc_event_kind kind, struct tc_error *err);
/* A call that is about to return. Of `call`, only `mark` and `id` matter. With `frame_is_gone`, the
 * position's stack is its top. */
enum tc_status tc_live_track_exit(struct tc_live_track *track, struct tc_open_call call,
                                  const struct tc_position *at, bool frame_is_gone,
                                  enum tc_event_kind kind, struct tc_error *err);
enum tc_status tc_live_track_land(struct tc_live_track *track, struct tc_code_view code,
                                  const struct tc_position *at, bool is_longjmp,
                                  struct tc_error *err);

/* Ends the calls that are over at the position, before a scope or an instant there. */
enum tc_status tc_live_track_reach(struct tc_live_track *track, struct tc_code_view code,
                                   const struct tc_position *at, struct tc_error *err);
enum tc_status tc_live_track_begin_scope(struct tc_live_track *track, uint32_t id, uint64_t ticks,
                                         enum tc_event_kind kind, struct tc_error *err);
enum tc_status tc_live_track_end_scope(struct tc_live_track *track, uint64_t ticks,
                                       struct tc_error *err);

/* An event that opens no call and ends none, or whose pair the caller sees to. */
enum tc_status tc_live_track_add_event(struct tc_live_track *track, enum tc_event_kind kind,
                                       uint32_t id, uint64_t ticks, struct tc_error *err);

#endif

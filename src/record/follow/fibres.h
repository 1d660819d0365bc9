/* The stacks of one process that are no thread's own, each with a track. A fibre may move from
 * thread to thread. Its stack is known from makecontext or Boost.Context; failing that, addresses
 * that lie close together are guessed to be of one stack. All zero is empty. */
#ifndef TC_RECORD_FOLLOW_FIBRES_H
#define TC_RECORD_FOLLOW_FIBRES_H

#include "record/follow/track.h"

struct tc_fibre {
    struct tc_live_track track; /* first, since it starts with the tree's key */
    bool is_guessed;
    bool is_named; /* to the packer */
};

struct tc_fibres {
    void *tree; /* of tsearch, by stack */
    uint32_t count_so_far;
    uint32_t pid;
    size_t unwritten_notes; /* about as many as their lanes have events */
};

/* Unwritten events are dropped. */
void tc_fibres_deinit(struct tc_fibres *fibres);

/* NULL if there is none. A fibre is lent until the next call that changes them. */
struct tc_fibre *tc_fibres_find(const struct tc_fibres *fibres, uint64_t address);
/* For an address in no known stack: the guessed one that it extends, or else a new one. */
enum tc_status tc_fibres_guess(struct tc_fibres *fibres, uint64_t address, struct tc_fibre **fibre,
                               struct tc_error *err);
/* Ends those whose stacks overlap the range, as it has another use now. */
enum tc_status tc_fibres_end(struct tc_fibres *fibres, struct tc_address_range range,
                             struct tc_lane_writer writer, struct tc_error *err);
/* The stack must overlap no other. */
enum tc_status tc_fibres_add(struct tc_fibres *fibres, struct tc_address_range stack,
                             struct tc_fibre **fibre, struct tc_error *err);

/* Writes the events that wait in their lanes. `is_last` is as for tc_live_track_write. */
enum tc_status tc_fibres_write(struct tc_fibres *fibres, struct tc_lane_writer writer, bool is_last,
                               struct tc_error *err);

#endif

/* A thread's skeleton: its events, with each call that holds no doubt shrunk to one item.
 *
 *     events     +main  +a +b -b -a  +a       +b       +log -log  -main
 *     skeleton   OPENS  WHOLE        SKIPPED  SKIPPED  WHOLE      CLOSES
 *
 * Whether main, a or b called log is in doubt.
 */
#ifndef TC_UNWIND_SKELETON_H
#define TC_UNWIND_SKELETON_H

#include "unwind/call_model.h"
#include "unwind/unwind.h"

enum tc_item_kind {
    TC_ITEM_WHOLE,   /* a call with its exit and no doubt inside */
    TC_ITEM_SKIPPED, /* the entry of a call that gets no exit */
    TC_ITEM_OPENS,   /* the entry of a call that gets an exit but is not whole */
    TC_ITEM_CLOSES,  /* the exit of such a call */
    TC_ITEM_STRAY,   /* an exit that matches no open frame, in a log that starts in mid-stack */
    TC_ITEM_BREAK,   /* a gap, or the thread's end */
};

struct tc_item {
    uint64_t event;
    uint32_t function;
    uint16_t pause; /* since the event before, in ticks, at most UINT16_MAX */
    uint8_t kind;
    uint8_t unused;
};

/* All zero is empty. */
struct tc_skeleton {
    struct tc_spill items;
    struct tc_call_model model;
    uint64_t event_count, stretch_count;
    /* Frames entered before this event surely ended: a frame older than the log exits there. */
    uint64_t proven_events;
    bool has_doubt;      /* if not, the other repairs suffice and nothing is inferred */
    uint64_t long_pause; /* in ticks: the shortest pause that may be the unwinder */
};

/* `thread` is as for tc_unwind_infer. The model gets the calls made inside whole calls. */
enum tc_status tc_skeleton_draw(struct tc_skeleton *skeleton,
                                const struct tc_divided_thread *thread, struct tc_error *err);
void tc_skeleton_deinit(struct tc_skeleton *skeleton);

/* Sets `*enough` to stop the reading. */
typedef enum tc_status tc_take_items_fn(void *context, const struct tc_item *items, size_t count,
                                        bool *enough, struct tc_error *err);
enum tc_status tc_skeleton_read(const struct tc_skeleton *skeleton, tc_take_items_fn *take,
                                void *context, struct tc_error *err);

#endif

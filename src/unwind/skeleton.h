/* A thread's skeleton: its events, with each call that holds no doubt shrunk to one item.
 *
 *     events     +main  +a +b -b -a  +a       +b       +log -log  -main
 *     skeleton   OPENS  WHOLE        ENTERS   ENTERS   WHOLE      CLOSES
 *
 * Whether main, a or b called log is in doubt. So is whose exit it is, when a function that is open
 * twice exits. Only the program's code can tell that; without it, the inner frame is taken to exit.
 */
#ifndef TC_UNWIND_SKELETON_H
#define TC_UNWIND_SKELETON_H

#include "unwind/call_model.h"
#include "unwind/unwind.h"

enum tc_item_kind {
    TC_ITEM_WHOLE,  /* a call with its exit and no doubt inside */
    TC_ITEM_OPENS,  /* the entry of a call that surely gets an exit but is not whole */
    TC_ITEM_RECURS, /* the entry of such a call, if every exit is of the innermost frame that fits
                     */
    TC_ITEM_ENTERS, /* the entry of a call that would then get no exit */
    TC_ITEM_CLOSES, /* the exit of the innermost call that OPENS */
    TC_ITEM_EXITS,  /* the exit of some call that RECURS or ENTERS */
    TC_ITEM_STRAY,  /* an exit that matches no open frame, in a log that starts in mid-stack */
    TC_ITEM_BREAK,  /* a gap, or the thread's end */
};

struct tc_item {
    uint64_t event;
    uint32_t function;
    uint32_t pause; /* since the event before, in ticks */
    uint32_t kind;
    uint32_t span; /* for the drawing: how many items a call takes that has ended cleanly */
};

static inline bool tc_item_is_exit(const struct tc_item *item) {
    return item->kind >= TC_ITEM_CLOSES;
}

/* All zero is empty. */
struct tc_skeleton {
    struct tc_spill items;
    struct tc_call_model *model;
    uint64_t event_count;
    /* Frames entered before this event surely ended: a frame older than the log exits there. */
    uint64_t proven_events;
    uint64_t piled_frames; /* the most that a stretch leaves open, with some function twice */
    bool has_doubt;        /* if not, the other repairs suffice and nothing is inferred */
    uint64_t long_pause;   /* in ticks: the shortest pause that may be the unwinder */
};

/* `thread` is as for tc_unwind_infer. The model gets the calls made inside whole calls. */
enum tc_status tc_skeleton_draw(struct tc_skeleton *skeleton,
                                const struct tc_divided_thread *thread, struct tc_error *err);
void tc_skeleton_deinit(struct tc_skeleton *skeleton);

typedef enum tc_status tc_take_items_fn(void *context, const struct tc_item *items, size_t count,
                                        struct tc_error *err);
enum tc_status tc_skeleton_read(const struct tc_skeleton *skeleton, tc_take_items_fn *take,
                                void *context, struct tc_error *err);

#endif

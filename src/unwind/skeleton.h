/* A thread's outline: its events, with each call that holds no doubt shrunk to one item.
 *
 *     events     +main  +a +b -b -a  +a       +b       +log -log  -main
 *     outline    OPENS  WHOLE        SKIPPED  SKIPPED  WHOLE      CLOSES
 *
 * Whether main, a or b called log is in doubt.
 */
#ifndef TC_UNWIND_SKELETON_H
#define TC_UNWIND_SKELETON_H

#include "unwind/call_model.h"
#include "unwind/unwind.h"

enum tc_item_kind {
    TC_ITEM_WHOLE,   /* a call */
    TC_ITEM_SKIPPED, /* the entry of one that gets no exit */
    TC_ITEM_OPENS,   /* the entry of one that does, */
    TC_ITEM_CLOSES,  /* and that exit */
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
struct tc_outline {
    struct tc_spill items;
    struct tc_habits habits;
    uint64_t event_count, stretch_count;
    uint64_t proven_events; /* an older frame's exit comes after these, and ends all that they left
                               open */
    bool has_doubt;         /* or else the plain rules stand */
    uint64_t long_pause;    /* in ticks: the least that the unwinder takes */
};

/* `parts` is as for tc_unwind_infer. The habits are those shown inside whole calls. */
enum tc_status tc_outline_draw(struct tc_outline *outline, struct tc_part *parts,
                               struct tc_error *err);
void tc_outline_deinit(struct tc_outline *outline);

/* Sets `*enough` to stop the reading. */
typedef enum tc_status tc_take_items_fn(void *context, const struct tc_item *items, size_t count,
                                        bool *enough, struct tc_error *err);
enum tc_status tc_outline_read(const struct tc_outline *outline, tc_take_items_fn *take,
                               void *context, struct tc_error *err);

#endif

/* What the replay that resolves a track leaves for later ones: what they cannot see coming, and
 * places to start from.
 *
 *     events        +main +a | -a +b +c | -c -b -main -init        (| is a checkpoint)
 *     checkpoints   opens main, a;   ends 1, opens b, c
 *     endings       of main, a, b and c, since each outlasts its batch
 *     older calls   init
 *
 * A checkpoint holds only how the stack differs from the one before, so a deep stack is stored
 * once.
 */
#ifndef TC_REPLAY_HISTORY_H
#define TC_REPLAY_HISTORY_H

#include "event/cursor.h"

/* A timeline gives a call's duration with its begin. For a call that ends within the same batch the
 * replay fills that in when it gets there; for the few others it reads this. */
struct tc_ending {
    uint64_t end_ns : 63;
    uint64_t partial : 1;
};

/* A call that began before the log, or before a gap's end, and shows only by its exit. A later
 * shard also lists, with function 0, the end of any calls that wait below it. */
struct tc_older_call {
    uint64_t end_ticks;
    uint32_t function;
    uint32_t exit_kind : 4;      /* enum tc_event_kind */
    uint32_t jump : 2;           /* enum tc_jump */
    uint32_t stretch : 25;       /* how many gaps come before it */
    uint32_t is_first_event : 1; /* of its stretch, instants aside */
};

struct tc_open_call {
    uint64_t start_ns;
    uint32_t function;
    uint32_t ending; /* an index */
    uint8_t wait;    /* as in its frame, when it was first checkpointed */
};

/* The arguments, or else the detail, of the open call that has this ending. */
struct tc_call_extras {
    uint32_t ending, argument_count;
    void *data;
};

/* See set_back.h. */
struct tc_set_back {
    uint64_t ticks;    /* of all steps so far */
    size_t open_calls; /* the outermost that were open at the last step and still are, older ones
                          aside */
};

struct tc_checkpoint {
    struct tc_cursor_position position;
    uint64_t event;          /* the next one's number; see struct tc_range */
    uint64_t batches, bytes; /* that come before it */
    uint64_t ticks, stretch_start_ticks;
    struct tc_set_back set_back;
    size_t ended; /* of the calls open at the checkpoint before, older ones included */
    size_t open_call_count, ending_count, older_call_count; /* in the history so far */
    uint32_t stretch;
    uint8_t wait; /* with which the innermost of the others has begun to wait, or 0 */
    bool in_stretch, just_entered;
};

/* All zero is empty. */
struct tc_history {
    TC_VECTOR(struct tc_checkpoint) checkpoints;
    TC_VECTOR(struct tc_older_call) older_calls; /* in order of end; the others in order of begin */
    TC_VECTOR(struct tc_ending) endings;
    TC_VECTOR(struct tc_open_call) open_calls;
    TC_VECTOR(struct tc_call_extras) extras;
};

static inline void tc_history_deinit(struct tc_history *history) {
    for (size_t i = 0; i < history->extras.count; i++)
        free(history->extras.items[i].data);
    free(history->checkpoints.items);
    free(history->older_calls.items);
    free(history->endings.items);
    free(history->open_calls.items);
    free(history->extras.items);
}

#endif

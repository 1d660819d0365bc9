/* Rule 7: where the frames that an exception or longjmp skipped really ended. docs/unwinding.md has
 * the method. This module reads one thread's events and yields the exits that they lack, which the
 * replay then takes. */
#ifndef TC_UNWIND_UNWIND_H
#define TC_UNWIND_UNWIND_H

#include "event/event.h"
#include "io/spill.h"

struct tc_part;

/* It comes before the thread's event of this number, from 0. */
struct tc_missing_exit {
    uint64_t event;
    uint32_t function;
    uint32_t kind; /* TC_EVENT_SKIPPED_EXIT or TC_EVENT_INFERRED_EXIT */
};

/* `parts` is the thread's first, and each is given its `first_event`. `exits` is an empty spill
 * buffer, and gets them in order. */
enum tc_status tc_unwind_infer(struct tc_part *parts, struct tc_spill *exits, struct tc_error *err);

/* Reads such a spill buffer. All zero but the spill buffer is ready for tc_exit_reader_seek. */
struct tc_exit_reader {
    const struct tc_spill *spill;
    uint64_t offset; /* of what follows the block */
    TC_VECTOR(struct tc_missing_exit) block;
    size_t next;
};

/* Goes to the first exit that comes before `event` or later. */
enum tc_status tc_exit_reader_seek(struct tc_exit_reader *reader, uint64_t event,
                                   struct tc_error *err);
/* Takes the next exit if its event is below `end_event`, or else sets NULL. */
enum tc_status tc_exit_reader_next(struct tc_exit_reader *reader, uint64_t end_event,
                                   const struct tc_missing_exit **exit, struct tc_error *err);

#endif

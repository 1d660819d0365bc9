/* Where the frames that an exception or longjmp skipped really ended. docs/unwinding.md has the
 * method. This module reads one thread's events and yields the exits that they lack. */
#ifndef TC_UNWIND_UNWIND_H
#define TC_UNWIND_UNWIND_H

#include "event/cursor.h"
#include "program/code/call_facts.h"
#include "unwind/exits.h"

/* A thread, as ranges that cover it in order. */
struct tc_divided_thread {
    const struct tc_log *log;
    const struct tc_log_thread *events;
    struct tc_range *ranges;
    size_t range_count;
    struct tc_call_facts *facts; /* of the program that it ran, or NULL */
    bool lacks_short_calls;      /* so any call may have been made unseen */
};

struct tc_inference {
    uint64_t events_judged_by_code; /* all of the thread's, now or when it was packed; or 0 */
    uint64_t
        piled_frames; /* that stay open for want of the code, although they may have been skipped */
};

/* Fills the empty `exits`, and gives each range its `first_event`. */
enum tc_status tc_unwind_infer(const struct tc_divided_thread *thread, struct tc_spill *exits,
                               struct tc_inference *inference, struct tc_error *err);

#endif

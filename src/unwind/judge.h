/* What it costs for one frame to explain the next event. A cost is about ten times the negative log
 * of a likelihood. There are two judges: by the program's code, and by the habits that the log
 * shows.
 */
#ifndef TC_UNWIND_JUDGE_H
#define TC_UNWIND_JUDGE_H

#include "program/code/call_facts.h"
#include "unwind/call_model.h"

enum {
    TC_IDLE_PAUSE = 15,    /* that is not the unwinder's */
    TC_INEXPLICABLE = 100, /* what the innermost frame pays at most, as for a signal handler */
    TC_RULED_OUT = 10000,
};

/* How control comes to a frame from its last callee, or leaves it for its caller. */
enum tc_transfer { TC_BY_RETURN, TC_BY_THROW, TC_BY_LONGJMP, TC_TRANSFERS };

struct tc_question {
    uint32_t function;   /* 0 for what lies under the log's outermost frame */
    uint32_t place;      /* where the frame stood at its last call; 0 before the first */
    uint32_t callee;     /* of the next event, or TC_RETURNS */
    uint16_t arrival;    /* an enum tc_transfer */
    uint16_t has_paused; /* for as long as the C++ unwinder takes */
};

struct tc_answer {
    uint32_t place; /* after the event */
    /* Of causing the event, and then of being left without one, by each kind of jump. */
    uint16_t costs[TC_TRANSFERS];
};

/* A doomed frame gets no exit, although a caller does. */
struct tc_answer tc_judge_by_habits(const struct tc_call_model *model, struct tc_question question,
                                    bool is_doomed);

struct tc_verdict {
    struct tc_question question;
    struct tc_answer answer;
};

/* All zero, but for the first three, is ready. */
struct tc_code_judge {
    struct tc_call_facts *facts;
    const struct tc_call_model *model;
    bool lacks_short_calls; /* so any call may have been made unseen */
    struct tc_table verdict_numbers, place_numbers;
    TC_VECTOR(struct tc_verdict) verdicts;
    uint32_t
        recent[1 << 12]; /* by hash, a verdict's number, which spares the table's slower search */
    TC_VECTOR(const void *) places;
};

void tc_code_judge_deinit(struct tc_code_judge *judge);
enum tc_status tc_judge_by_code(struct tc_code_judge *judge, struct tc_question question,
                                struct tc_answer *answer, struct tc_error *err);

#endif

/* Judges a frame by the calls that its function made elsewhere in the log. The costs were tuned on
 * the `tune` programs of tests/real/unwinding. */
#include "unwind/judge.h"

enum {
    NEW_CALL = 40,     /* that the model lacks */
    HANDLER_CALL = 30, /* likewise, but a handler or a cleanup may make it */
    SURVIVAL = 20,     /* of a frame that a later throw must skip */
    JUMP_AT_ONCE = 38,
    RAISER_JUMP = 15, /* likewise with no pause, out of a function that has never returned */
};

struct tc_answer tc_judge_by_habits(const struct tc_call_model *model, struct tc_question question,
                                    bool is_doomed) {
    const bool resumes = question.arrival != TC_BY_RETURN;
    const bool has_returned = tc_ever_calls(model, question.function, TC_RETURNS);
    /* A function that ran once, until a throw, has had no chance to show its habits. */
    const bool ran_once = !has_returned &&
                          !tc_ever_calls(model, question.function, TC_SKIPPED_AGAIN) &&
                          tc_ever_calls(model, question.function, TC_SKIPPED);
    unsigned causing = 0;
    unsigned leaving = 0;
    if (question.callee != TC_RETURNS && !ran_once &&
        !tc_ever_calls(model, question.function, question.callee))
        causing = is_doomed && !resumes ? NEW_CALL : HANDLER_CALL;
    if (resumes)
        causing += is_doomed ? SURVIVAL : 0;
    else if (question.has_paused)
        causing += ran_once ? 0 : TC_IDLE_PAUSE;
    else
        leaving = has_returned ? JUMP_AT_ONCE : RAISER_JUMP;
    leaving += ran_once && !resumes ? SURVIVAL : 0;
    return (struct tc_answer){0, {(uint16_t)causing, (uint16_t)leaving, TC_RULED_OUT}};
}

/* Judges a frame by the calls that its function made elsewhere in the log. A place is the last
 * callee.
 */
#include "unwind/judge.h"

enum {
    OUT_OF_ORDER = 15,
    NEW_CALL = 40,
    IDLE_PAUSE = 15,
    JUMP_AT_ONCE = 30,
};

struct tc_answer tc_judge_by_habits(const struct tc_call_model *model,
                                    struct tc_question question) {
    struct tc_answer answer = {question.callee, {0, 0, TC_RULED_OUT}};
    uint16_t *costs = answer.costs;
    if (question.callee != TC_RETURNS &&
        !tc_model_has(model, question.function, question.place, question.callee))
        costs[TC_BY_RETURN] =
            tc_ever_calls(model, question.function, question.callee) ? OUT_OF_ORDER : NEW_CALL;
    if (question.arrival == TC_BY_RETURN && question.has_paused)
        costs[TC_BY_RETURN] += IDLE_PAUSE;
    else if (question.arrival == TC_BY_RETURN)
        costs[TC_BY_THROW] = JUMP_AT_ONCE;
    return answer;
}

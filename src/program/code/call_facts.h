/* What a program's code allows its logged functions to do: whom they call, in what order, and where
 * they can throw, jump and resume. Each fact is read when first asked for, and lent until the end.
 */
#ifndef TC_PROGRAM_CODE_CALL_FACTS_H
#define TC_PROGRAM_CODE_CALL_FACTS_H

#include "base/table.h"
#include "program/code/flow_graph.h"
#include "program/symbols.h"

#include <pthread.h>

enum tc_ability {
    TC_CAN_RETURN = 1 << 0,
    TC_CAN_THROW = 1 << 1,
    TC_CAN_LONGJMP = 1 << 2,
    TC_CAN_CATCH = 1 << 3,
    TC_CAN_SETJMP = 1 << 4,
    TC_IS_SETJMP = 1 << 5,
    TC_CAN_CALL_INDIRECTLY = 1 << 6,
    TC_CAN_LEAVE_FILE = 1 << 7, /* for code that may do any of these, though it seldom does */
    TC_CAN_CALL_ANY = 1 << 8,   /* its code was not read */
};

/* What a call may do outside the frames of logged functions: all of an unlogged function's work,
 * and what a logged one goes on to by tail calls. */
struct tc_effect {
    unsigned abilities;
    TC_VECTOR(uint32_t) callees; /* the logged functions that it enters directly */
};

static inline bool tc_effect_calls(const struct tc_effect *effect, uint32_t callee) {
    for (size_t i = 0; i < effect->callees.count; i++)
        if (effect->callees.items[i] == callee)
            return true;
    return false;
}

struct tc_call_facts {
    const struct tc_symbols *symbols;
    pthread_mutex_t lock; /* hold it to ask */
    struct tc_object_facts *objects[TC_OBJECT_COUNT];
};

void tc_call_facts_init(struct tc_call_facts *facts, const struct tc_symbols *symbols);
void tc_call_facts_deinit(struct tc_call_facts *facts);

/* Whether the program itself was given, for a machine whose code we read. Needs no lock. */
bool tc_call_facts_exist(const struct tc_call_facts *facts);

/* Gives NULL if the function's code cannot be read. */
enum tc_status tc_call_facts_graph(struct tc_call_facts *facts, uint32_t id,
                                   const struct tc_flow_graph **graph, struct tc_error *err);

/* Of a call in the graph of `caller`. */
enum tc_status tc_call_facts_effect(struct tc_call_facts *facts, uint32_t caller,
                                    const struct tc_flow_node *call,
                                    const struct tc_effect **effect, struct tc_error *err);

/* Whether an indirect call or another file may lead to the function: its address is taken, an
 * unlogged function calls it, or any tail-calls it. True also where nothing is known. */
enum tc_status tc_call_facts_is_exposed(struct tc_call_facts *facts, uint32_t id, bool *is_exposed,
                                        struct tc_error *err);

/* False only if no path leads from the one function's code to the other's entry without logging. */
enum tc_status tc_call_facts_may_call(struct tc_call_facts *facts, uint32_t caller, uint32_t callee,
                                      bool *may_call, struct tc_error *err);

#endif

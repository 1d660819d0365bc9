/* Judges a frame by the cheapest path through its function's flow graph that logs nothing before
 * the event in question. A place is the set of calls in that graph at which the frame may stand. */
#include "unwind/judge.h"

/* The code allows each of these, but they are rarer than the steps that cost nothing. */
enum {
    JUMP = 4,           /* a throw or a longjmp that the code spells out */
    PASSED_HANDLER = 4, /* it is for another type, or another buffer */
    FOREIGN_THROW = 8,  /* from code that is not at hand, as are the next two */
    FOREIGN_LONGJMP = 35,
    FOREIGN_CATCH = 45,
    NEW_INDIRECT_CALL = 20, /* that the call model lacks, as for the next */
    NEW_CALLBACK = 60,
    UNLOGGED_CALLS = 40, /* one or more, where only some functions are patched */
    THROW_AT_ONCE = 50,
    PLACE_MARGIN = 25, /* a place holds no call that costs this much more than its best */
};

/* Code that is not at hand may do these. */
enum { UNSEEN = TC_CAN_CALL_INDIRECTLY | TC_CAN_LEAVE_FILE | TC_CAN_CALL_ANY };

/* A place is an array of these, which ends with TC_NOWHERE. */
struct stand {
    uint32_t node, cost;
};

struct position {
    uint32_t node;
    bool is_inside; /* the node's call, though in no logged frame; or else before the node */
    bool has_thrown;
};

struct node_costs {
    uint16_t at[2][2]; /* by `is_inside` and `has_thrown` */
    uint16_t calling;  /* the question's callee */
};

struct paths {
    const struct tc_code_judge *judge;
    struct tc_question question;
    const struct tc_flow_graph *graph;
    struct node_costs *nodes;
    TC_VECTOR(struct position) pending;
    uint16_t costs[TC_TRANSFERS];
    enum tc_status status; /* of `pending` */
    struct tc_error *err;
};

static void lower(uint16_t *cost, uint64_t offer) {
    *cost = (uint16_t)tc_min(*cost, offer);
}

static void reach(struct paths *self, struct position position, uint64_t cost) {
    if (position.node == TC_NOWHERE || self->status != TC_OK)
        return;
    uint16_t *known = &self->nodes[position.node].at[position.is_inside][position.has_thrown];
    if (cost < *known) {
        *known = (uint16_t)cost;
        self->status = TC_PUSH(&self->pending, position, self->err);
    }
}

/* Adds what the pause says of a path that is complete. A longjmp needs none. */
static uint64_t timed(const struct tc_question *question, bool has_thrown, uint64_t cost) {
    if (question->arrival != TC_BY_RETURN || has_thrown == question->has_paused)
        return cost;
    return cost + (has_thrown ? THROW_AT_ONCE : TC_IDLE_PAUSE);
}

static void throw_from(struct paths *self, const struct tc_flow_node *call, uint64_t cost) {
    reach(self, (struct position){call->other, false, true}, cost);
    if (call->lets_pass)
        lower(
            &self->costs[TC_BY_THROW],
            timed(&self->question, true, cost + (call->other != TC_NOWHERE ? PASSED_HANDLER : 0)));
}

static void jump(struct paths *self, bool has_thrown, uint64_t cost) {
    uint64_t passing = cost;
    for (size_t i = 0; i < self->graph->nodes.count && self->graph->calls_setjmp; i++) {
        if ((self->graph->nodes.items[i].abilities & TC_IS_SETJMP) != 0) {
            reach(self, (struct position){self->graph->nodes.items[i].next, false, has_thrown},
                  cost);
            passing = cost + PASSED_HANDLER;
        }
    }
    lower(&self->costs[TC_BY_LONGJMP], timed(&self->question, has_thrown, passing));
}

/* The cost of code with these abilities making the call, although it does not name the callee. */
static enum tc_status cost_of_unseen_call(const struct tc_code_judge *judge,
                                          const struct tc_question *question, unsigned abilities,
                                          uint64_t *cost, struct tc_error *err) {
    bool is_possible = (abilities & TC_CAN_CALL_ANY) != 0;
    if (!is_possible && (abilities & UNSEEN) != 0)
        TC_TRY(tc_call_facts_is_exposed(judge->facts, question->callee, &is_possible, err));
    if (!is_possible)
        *cost = TC_RULED_OUT;
    else if (tc_ever_calls(judge->model, question->function, question->callee))
        *cost = JUMP;
    else
        *cost = (abilities & UNSEEN) == TC_CAN_LEAVE_FILE ? NEW_CALLBACK : NEW_INDIRECT_CALL;
    return TC_OK;
}

static enum tc_status go_on_inside(struct paths *self, struct position at, uint64_t cost) {
    const struct tc_flow_node *call = &self->graph->nodes.items[at.node];
    const struct tc_effect *effect;
    TC_TRY(tc_call_facts_effect(self->judge->facts, self->question.function, call, &effect,
                                self->err));
    const unsigned can = effect->abilities;
    uint64_t calling = tc_effect_calls(effect, self->question.callee) ? 0 : TC_RULED_OUT;
    if (calling != 0 && self->question.callee != TC_RETURNS)
        TC_TRY(cost_of_unseen_call(self->judge, &self->question, can, &calling, self->err));
    lower(&self->nodes[at.node].calling, timed(&self->question, at.has_thrown, cost + calling));
    if ((can & TC_CAN_RETURN) != 0)
        reach(self, (struct position){call->next, false, at.has_thrown}, cost);
    if ((can & TC_CAN_THROW) != 0) /* a cleanup's end only resumes the throw */
        throw_from(self, call, cost + (at.has_thrown ? 0 : JUMP));
    else if ((can & UNSEEN) != 0)
        throw_from(self, call, cost + FOREIGN_THROW);
    const uint64_t jumping = cost + ((can & TC_CAN_LONGJMP) != 0 ? JUMP : FOREIGN_LONGJMP);
    if ((can & (TC_CAN_LONGJMP | UNSEEN)) != 0 && jumping < self->costs[TC_BY_LONGJMP])
        jump(self, at.has_thrown, jumping);
    return TC_OK;
}

static void go_on_before(struct paths *self, struct position at, uint64_t cost) {
    const struct tc_flow_node *nodes = self->graph->nodes.items;
    const struct tc_flow_node *node = &nodes[at.node];
    const uint64_t whole = timed(&self->question, at.has_thrown, cost);
    switch (node->kind) {
    case TC_NODE_CALL:
        if (node->callee == self->question.callee)
            lower(&self->nodes[at.node].calling, whole);
        reach(self, (struct position){at.node, true, at.has_thrown},
              node->callee == 0 || self->judge->lacks_short_calls ? cost
                                                                  : tc_max(cost, UNLOGGED_CALLS));
        return;
    case TC_NODE_SWITCH:
        for (uint32_t i = 0; i < self->graph->nodes.count; i++)
            if (nodes[i].is_for_exceptions == node->is_for_exceptions)
                reach(self, (struct position){i, false, at.has_thrown}, cost);
        return;
    case TC_NODE_FORK:
        reach(self, (struct position){node->other, false, at.has_thrown}, cost);
        break;
    default:
        if (self->question.callee == TC_RETURNS)
            lower(&self->costs[TC_BY_RETURN], whole);
    }
    reach(self, (struct position){node->next, false, at.has_thrown}, cost);
}

/* Unlogged code between the frame and its callee may stop a throw or a jump. */
static enum tc_status arrive_at(struct paths *self, struct stand stand) {
    const struct tc_flow_node *call = &self->graph->nodes.items[stand.node];
    const struct position inside = {stand.node, true, self->question.arrival == TC_BY_THROW};
    const struct tc_effect *effect;
    TC_TRY(tc_call_facts_effect(self->judge->facts, self->question.function, call, &effect,
                                self->err));
    const unsigned stops = inside.has_thrown ? TC_CAN_CATCH : TC_CAN_SETJMP;
    if (self->question.arrival == TC_BY_RETURN || (effect->abilities & stops) != 0)
        reach(self, inside, stand.cost);
    else if ((effect->abilities & UNSEEN) != 0)
        reach(self, inside, stand.cost + FOREIGN_CATCH);
    if (self->question.arrival == TC_BY_THROW)
        throw_from(self, call, stand.cost);
    else if (self->question.arrival == TC_BY_LONGJMP)
        jump(self, false, stand.cost);
    return TC_OK;
}

static enum tc_status explore(struct paths *self) {
    const uint32_t place = self->question.place;
    if (place == 0)
        reach(self, (struct position){0}, 0);
    for (const struct stand *stand = place != 0 ? self->judge->places.items[place - 1] : NULL;
         stand != NULL && stand->node != TC_NOWHERE; stand++)
        TC_TRY(arrive_at(self, *stand));
    for (size_t i = 0; i < self->pending.count; i++) {
        const struct position at = self->pending.items[i];
        const uint64_t cost = self->nodes[at.node].at[at.is_inside][at.has_thrown];
        if (at.is_inside)
            TC_TRY(go_on_inside(self, at, cost));
        else
            go_on_before(self, at, cost);
    }
    return self->status;
}

/* `stands` has room for each node, and one more. */
static enum tc_status conclude(struct tc_code_judge *judge, struct paths *paths,
                               struct stand *stands, struct tc_answer *answer) {
    const size_t node_count = paths->graph->nodes.count;
    size_t count = 0;
    for (size_t i = 0; i < node_count; i++)
        lower(&paths->costs[TC_BY_RETURN], paths->nodes[i].calling);
    const uint32_t best = paths->costs[TC_BY_RETURN];
    memcpy(answer->costs, paths->costs, sizeof answer->costs);
    if (paths->question.callee == TC_RETURNS ||
        (best == TC_RULED_OUT && paths->question.arrival != TC_BY_RETURN))
        return TC_OK;
    for (uint32_t i = 0; i < node_count; i++) {
        if (best >= TC_INEXPLICABLE && paths->graph->nodes.items[i].kind == TC_NODE_CALL)
            stands[count++] = (struct stand){i, 0}; /* the frame may be anywhere */
        else if (best < TC_INEXPLICABLE && paths->nodes[i].calling < best + PLACE_MARGIN)
            stands[count++] = (struct stand){i, paths->nodes[i].calling - best};
    }
    stands[count++] = (struct stand){TC_NOWHERE, 0};
    struct tc_entry *place;
    TC_TRY(tc_table_intern(&judge->place_numbers, stands, count * sizeof *stands,
                           judge->places.count + 1, &place, paths->err));
    answer->place = (uint32_t)place->value;
    return place->value > judge->places.count ? TC_PUSH(&judge->places, place->key, paths->err)
                                              : TC_OK;
}

static enum tc_status answer_unread(const struct tc_code_judge *judge, struct tc_question question,
                                    struct tc_answer *answer, struct tc_error *err) {
    uint64_t cost = 0;
    if (question.callee != TC_RETURNS)
        TC_TRY(cost_of_unseen_call(judge, &question, TC_CAN_CALL_ANY, &cost, err));
    const bool is_innermost = question.arrival == TC_BY_RETURN;
    lower(&answer->costs[TC_BY_RETURN],
          is_innermost ? timed(&question, false, cost) : cost + FOREIGN_CATCH);
    lower(&answer->costs[TC_BY_THROW], timed(&question, true, FOREIGN_THROW));
    lower(&answer->costs[TC_BY_LONGJMP], FOREIGN_LONGJMP);
    if (!is_innermost)
        answer->costs[question.arrival] = 0;
    return TC_OK;
}

/* Nothing outside `main` catches. The function is in the map. */
static bool is_main(const struct tc_code_judge *judge, uint32_t function) {
    const char *symbol = tc_symbols_find(judge->facts->symbols, function)->symbol;
    return symbol != NULL && strcmp(symbol, "main") == 0;
}

static enum tc_status work_out(struct tc_code_judge *judge, struct tc_question question,
                               struct tc_answer *answer, struct tc_error *err) {
    struct paths paths = {judge, question, .costs = {TC_RULED_OUT, TC_RULED_OUT, TC_RULED_OUT},
                          .err = err};
    *answer = (struct tc_answer){question.place, {TC_RULED_OUT, TC_RULED_OUT, TC_RULED_OUT}};
    TC_TRY(tc_call_facts_graph(judge->facts, question.function, &paths.graph, err));
    if (paths.graph == NULL)
        return answer_unread(judge, question, answer, err);
    const size_t count = paths.graph->nodes.count;
    struct stand *stands = malloc((count + 1) * sizeof *stands);
    paths.nodes = malloc(count * sizeof *paths.nodes);
    enum tc_status status = stands != NULL && paths.nodes != NULL ? TC_OK : TC_FAIL_NOMEM(err);
    if (status == TC_OK) {
        memset(paths.nodes, UINT8_MAX, count * sizeof *paths.nodes);
        status = explore(&paths);
    }
    if (status == TC_OK)
        status = conclude(judge, &paths, stands, answer);
    if (is_main(judge, question.function))
        answer->costs[TC_BY_THROW] = answer->costs[TC_BY_LONGJMP] = TC_RULED_OUT;
    free(stands);
    free(paths.nodes);
    free(paths.pending.items);
    return status;
}

static enum tc_status find_verdict(struct tc_code_judge *judge, struct tc_question question,
                                   uint32_t *number, struct tc_error *err) {
    struct tc_entry *known;
    TC_TRY(tc_table_intern(&judge->verdict_numbers, &question, sizeof question,
                           judge->verdicts.count + 1, &known, err));
    *number = (uint32_t)known->value;
    if (known->value <= judge->verdicts.count)
        return TC_OK;
    struct tc_verdict verdict = {.question = question};
    pthread_mutex_lock(&judge->facts->lock);
    const enum tc_status status = work_out(judge, question, &verdict.answer, err);
    pthread_mutex_unlock(&judge->facts->lock);
    return status == TC_OK ? TC_PUSH(&judge->verdicts, verdict, err) : status;
}

enum tc_status tc_judge_by_code(struct tc_code_judge *judge, struct tc_question question,
                                struct tc_answer *answer, struct tc_error *err) {
    const uint32_t hash = tc_hash_pair(question.function << 16 ^ question.callee, question.place) +
                          2U * question.arrival + question.has_paused;
    uint32_t *number = &judge->recent[hash % TC_COUNT(judge->recent)];
    if (*number == 0 ||
        memcmp(&judge->verdicts.items[*number - 1].question, &question, sizeof question) != 0)
        TC_TRY(find_verdict(judge, question, number, err));
    *answer = judge->verdicts.items[*number - 1].answer;
    return TC_OK;
}

void tc_code_judge_deinit(struct tc_code_judge *judge) {
    tc_table_deinit(&judge->verdict_numbers);
    tc_table_deinit(&judge->place_numbers);
    free(judge->verdicts.items);
    free(judge->places.items);
}

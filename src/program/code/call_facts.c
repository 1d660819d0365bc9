#include "program/code/call_facts.h"

#include "program/code/eh_frame.h"
#include "program/elf_file.h"

#include <fnmatch.h>

enum { MOST_FUNCTIONS_OF_EFFECT = 256 };

struct tc_object_facts {
    const struct tc_map *map;
    uint32_t first_id;
    struct tc_code code;
    struct tc_table runtime;        /* address to abilities, for a runtime that is linked in */
    struct tc_table graph_numbers;  /* by address */
    struct tc_table exposures;      /* by id */
    struct tc_table effect_numbers; /* by destination */
    TC_VECTOR(struct tc_flow_graph *) graphs;
    TC_VECTOR(struct tc_effect *) effects;
};

/* 0 for any other function than those that throw, jump or end the program. */
static unsigned abilities_of_runtime(const char *name) {
    static const struct {
        const char *pattern;
        unsigned abilities;
    } known[] = {
        {"?(_|sig|__sig)setjmp", TC_CAN_RETURN | TC_IS_SETJMP},
        {"?(_|__|sig)longjmp?(_chk)", TC_CAN_LONGJMP},
        {"__cxa_?(re)throw", TC_CAN_THROW},
        {"_Unwind_@(Resume|RaiseException)", TC_CAN_THROW},
        {"_ZSt+([0-9])@(__throw_|rethrow_exception)*", TC_CAN_THROW},
        {"@(abort|exit|__assert_fail|__stack_chk_fail|_ZSt9terminatev)", TC_CAN_LEAVE_FILE},
    };
    for (size_t i = 0; i < TC_COUNT(known); i++)
        if (fnmatch(known[i].pattern, name, FNM_EXTMATCH) == 0)
            return known[i].abilities;
    return 0;
}

static enum tc_status note_runtime(void *context, const GElf_Sym *symbol, const char *name,
                                   struct tc_error *err) {
    struct tc_object_facts *object = context;
    struct tc_entry *entry;
    /* Patterns are slow, and these few tests rule out most names. */
    const bool may_match =
        name[0] == '_' ? strncmp(name, "_ZN", 3) != 0 : strstr(name, "jmp") != NULL;
    const unsigned abilities = may_match && symbol->st_value != 0 ? abilities_of_runtime(name) : 0;
    return abilities == 0 ? TC_OK
                          : tc_table_intern(&object->runtime, &symbol->st_value,
                                            sizeof symbol->st_value, abilities, &entry, err);
}

void tc_call_facts_init(struct tc_call_facts *facts, const struct tc_symbols *symbols) {
    *facts = (struct tc_call_facts){symbols, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void destroy_object(struct tc_object_facts *object) {
    for (size_t i = 0; i < object->graphs.count; i++) {
        free(object->graphs.items[i]->nodes.items);
        free(object->graphs.items[i]);
    }
    for (size_t i = 0; i < object->effects.count; i++) {
        free(object->effects.items[i]->callees.items);
        free(object->effects.items[i]);
    }
    free(object->graphs.items);
    free(object->effects.items);
    tc_table_deinit(&object->runtime);
    tc_table_deinit(&object->exposures);
    tc_table_deinit(&object->graph_numbers);
    tc_table_deinit(&object->effect_numbers);
    tc_code_deinit(&object->code);
    free(object);
}

void tc_call_facts_deinit(struct tc_call_facts *facts) {
    for (size_t i = 0; i < TC_OBJECT_COUNT; i++)
        if (facts->objects[i] != NULL)
            destroy_object(facts->objects[i]);
    pthread_mutex_destroy(&facts->lock);
}

bool tc_call_facts_exist(const struct tc_call_facts *facts) {
    const struct tc_map *program = facts->symbols->objects[0];
    return program != NULL && tc_machine_of(program) != TC_MACHINE_OTHER;
}

/* The id's object has a map. */
static enum tc_status open_object(struct tc_call_facts *facts, uint32_t id,
                                  struct tc_object_facts **opened, struct tc_error *err) {
    if ((*opened = facts->objects[tc_object_of(id)]) != NULL)
        return TC_OK;
    struct tc_object_facts *object = calloc(1, sizeof *object);
    if (object == NULL)
        return TC_FAIL_NOMEM(err);
    *opened = facts->objects[tc_object_of(id)] = object;
    object->map = facts->symbols->objects[tc_object_of(id)];
    object->first_id = id - tc_number_in_object(id);
    TC_TRY(tc_code_init(&object->code, object->map, err));
    return tc_elf_visit_functions(object->map, note_runtime, object, err);
}

/* 0 if only the destination's code can tell. */
static unsigned abilities_of(struct tc_object_facts *object, struct tc_destination destination) {
    if (destination.address != 0) {
        const struct tc_entry *known =
            tc_table_find(&object->runtime, &destination.address, sizeof destination.address);
        return known != NULL ? (unsigned)known->value : 0;
    }
    if (destination.name == 0)
        return TC_CAN_RETURN | TC_CAN_CALL_INDIRECTLY;
    char name[TC_IMAGE_PEEK_BYTES + 1] = "";
    const struct tc_span text = tc_image_peek(&object->code.image, destination.name);
    if (text.next != NULL)
        memcpy(name, text.next, tc_min(tc_span_size(text), TC_IMAGE_PEEK_BYTES));
    const unsigned abilities = abilities_of_runtime(name);
    return abilities != 0 ? abilities : TC_CAN_RETURN | TC_CAN_LEAVE_FILE;
}

/* 0 if no logged function starts there. */
static uint32_t id_at(const struct tc_object_facts *object, uint64_t address) {
    const struct tc_map_function *function = tc_map_function_at(object->map, address);
    return function != NULL ? object->first_id + function->id : 0;
}

static void identify_callees(struct tc_object_facts *object, struct tc_flow_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct tc_flow_node *node = &graph->nodes.items[i];
        node->callee = id_at(object, node->destination.address);
        if (node->callee == 0 && node->kind != TC_NODE_FORK && node->kind != TC_NODE_RETURN)
            node->abilities = (uint16_t)abilities_of(object, node->destination);
        graph->calls_setjmp |= (node->abilities & TC_IS_SETJMP) != 0;
    }
}

static enum tc_status graph_at(struct tc_object_facts *object, uint64_t address,
                               const struct tc_flow_graph **graph, struct tc_error *err) {
    struct tc_entry *number = tc_table_find(&object->graph_numbers, &address, sizeof address);
    if (number == NULL) {
        TC_TRY(TC_RESERVE(&object->graphs, 1, err));
        struct tc_flow_graph *fresh = calloc(1, sizeof *fresh);
        if (fresh == NULL)
            return TC_FAIL_NOMEM(err);
        object->graphs.items[object->graphs.count++] = fresh;
        TC_TRY(tc_flow_graph_read(&object->code, address, fresh, err));
        identify_callees(object, fresh);
        TC_TRY(tc_table_intern(&object->graph_numbers, &address, sizeof address,
                               object->graphs.count - 1, &number, err));
    }
    *graph = object->graphs.items[number->value]->nodes.count > 0
                 ? object->graphs.items[number->value]
                 : NULL;
    return TC_OK;
}

enum tc_status tc_call_facts_graph(struct tc_call_facts *facts, uint32_t id,
                                   const struct tc_flow_graph **graph, struct tc_error *err) {
    const struct tc_map_function *function = tc_symbols_find(facts->symbols, id);
    struct tc_object_facts *object;
    *graph = NULL;
    if (function == NULL)
        return TC_OK;
    TC_TRY(open_object(facts, id, &object, err));
    return graph_at(object, function->address, graph, err);
}

/* A walk from one call through all the code that runs outside logged frames. */
struct survey {
    struct tc_object_facts *object;
    struct tc_effect *effect;
    const struct tc_flow_node *calls[MOST_FUNCTIONS_OF_EFFECT]; /* each to another function */
    size_t call_count;
};

static enum tc_status add_call(struct survey *self, const struct tc_flow_node *call,
                               struct tc_error *err) {
    unsigned *abilities = &self->effect->abilities;
    *abilities |= call->abilities & ~(unsigned)(TC_CAN_RETURN | TC_IS_SETJMP);
    *abilities |= (call->abilities & TC_IS_SETJMP) != 0 ? TC_CAN_SETJMP : 0;
    if (call->abilities != 0)
        return TC_OK;
    size_t known = 0;
    while (known < self->call_count &&
           self->calls[known]->destination.address != call->destination.address)
        known++;
    if (known == MOST_FUNCTIONS_OF_EFFECT)
        *abilities |= TC_CAN_CALL_ANY;
    else if (known == self->call_count)
        self->calls[self->call_count++] = call;
    return call->callee != 0 && !tc_effect_calls(self->effect, call->callee)
               ? TC_PUSH(&self->effect->callees, call->callee, err)
               : TC_OK;
}

static enum tc_status survey_callee(struct survey *self, const struct tc_flow_node *call,
                                    struct tc_error *err) {
    const struct tc_flow_graph *graph;
    unsigned *abilities = &self->effect->abilities;
    TC_TRY(graph_at(self->object, call->destination.address, &graph, err));
    if (graph == NULL) {
        *abilities |= TC_CAN_RETURN | TC_CAN_CALL_ANY;
        return TC_OK;
    }
    *abilities |= call->callee == 0 && graph->has_catch ? TC_CAN_CATCH : 0;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct tc_flow_node *node = &graph->nodes.items[i];
        if (node->kind == TC_NODE_FORK)
            continue;
        *abilities |= call == self->calls[0] && node->kind != TC_NODE_CALL ? TC_CAN_RETURN : 0;
        if (node->kind == TC_NODE_TAIL_CALL || (call->callee == 0 && node->kind != TC_NODE_RETURN))
            TC_TRY(add_call(self, node, err));
    }
    return TC_OK;
}

enum tc_status tc_call_facts_effect(struct tc_call_facts *facts, uint32_t caller,
                                    const struct tc_flow_node *call,
                                    const struct tc_effect **effect, struct tc_error *err) {
    struct tc_object_facts *object = facts->objects[tc_object_of(caller)];
    const struct tc_destination *key = &call->destination;
    struct tc_entry *number = tc_table_find(&object->effect_numbers, key, sizeof *key);
    if (number == NULL) {
        TC_TRY(TC_RESERVE(&object->effects, 1, err));
        struct survey survey = {object, calloc(1, sizeof **effect), {call}, call->abilities == 0};
        if (survey.effect == NULL)
            return TC_FAIL_NOMEM(err);
        object->effects.items[object->effects.count++] = survey.effect;
        survey.effect->abilities = call->abilities;
        for (size_t i = 0; i < survey.call_count; i++)
            TC_TRY(survey_callee(&survey, survey.calls[i], err));
        TC_TRY(tc_image_check(&object->code.image, err));
        TC_TRY(tc_table_intern(&object->effect_numbers, key, sizeof *key, object->effects.count - 1,
                               &number, err));
    }
    *effect = object->effects.items[number->value];
    return TC_OK;
}

static bool find_exposure(struct tc_object_facts *object, uint64_t address) {
    size_t count;
    const struct tc_reference *calls = tc_code_references(&object->code, address, &count);
    bool is_exposed = object->code.image.machine == TC_MACHINE_OTHER ||
                      tc_code_is_address_taken(&object->code, address);
    for (size_t i = 0; i < count && !is_exposed; i++)
        is_exposed = id_at(object, tc_function_around(&object->code.image, calls[i].source)) == 0 ||
                     tc_decode(&object->code.decoder, calls[i].source).flow == TC_FLOW_JUMP;
    return is_exposed;
}

enum tc_status tc_call_facts_is_exposed(struct tc_call_facts *facts, uint32_t id, bool *is_exposed,
                                        struct tc_error *err) {
    const struct tc_map_function *function = tc_symbols_find(facts->symbols, id);
    struct tc_object_facts *object;
    *is_exposed = true;
    if (function == NULL)
        return TC_OK;
    TC_TRY(open_object(facts, id, &object, err));
    struct tc_entry *known = tc_table_find(&object->exposures, &id, sizeof id);
    if (known == NULL)
        TC_TRY(tc_table_intern(&object->exposures, &id, sizeof id,
                               find_exposure(object, function->address), &known, err));
    *is_exposed = known->value != 0;
    return tc_image_check(&object->code.image, err);
}

/* In order of effort. */
enum tc_status tc_call_facts_may_call(struct tc_call_facts *facts, uint32_t caller, uint32_t callee,
                                      bool *may_call, struct tc_error *err) {
    const struct tc_flow_graph *graph;
    TC_TRY(tc_call_facts_graph(facts, caller, &graph, err));
    *may_call = graph == NULL;
    for (size_t i = 0; !*may_call && i < graph->nodes.count; i++)
        *may_call = graph->nodes.items[i].callee == callee;
    if (!*may_call)
        TC_TRY(tc_call_facts_is_exposed(facts, callee, may_call, err));
    for (size_t i = 0; !*may_call && i < graph->nodes.count; i++) {
        const struct tc_effect *effect;
        if (graph->nodes.items[i].callee == 0)
            continue;
        TC_TRY(tc_call_facts_effect(facts, caller, &graph->nodes.items[i], &effect, err));
        *may_call = tc_effect_calls(effect, callee);
    }
    return TC_OK;
}

#include "profile/functions.h"

#include "program/names/demangle.h"

#include <string.h>

/* The value of an id that is claimed and not yet added. */
static const size_t unspelled = SIZE_MAX;

void tc_functions_deinit(struct tc_functions *functions) {
    tc_details_destroy(functions->details);
    free(functions->list.items);
    free(functions->ids.items);
    tc_table_deinit(&functions->by_id);
    free(functions->by_number);
    tc_table_deinit(&functions->by_label);
    tc_table_deinit(&functions->by_place);
    tc_table_deinit(&functions->files);
    tc_functions_close_lines(functions);
    tc_arena_deinit(&functions->strings);
}

void tc_spelled_id_deinit(struct tc_spelled_id *spelled) {
    tc_output_destroy(spelled->name);
    tc_output_destroy(spelled->label);
}

static struct tc_entry *find_id(const struct tc_functions *self, struct tc_qualified_id id) {
    if (id.space != TC_SPACE_STORE)
        return tc_table_find(&self->by_id, &id, sizeof id);
    return self->by_number != NULL && self->by_number[id.id].key != NULL ? &self->by_number[id.id]
                                                                         : NULL;
}

static enum tc_status intern_id(struct tc_functions *self, struct tc_qualified_id id,
                                struct tc_entry **entry, struct tc_error *err) {
    if (id.space != TC_SPACE_STORE)
        return tc_table_intern(&self->by_id, &id, sizeof id, unspelled, entry, err);
    if (self->by_number == NULL)
        self->by_number = tc_allocate_table(self->trace->store.symbols.count + 1, sizeof **entry);
    if (self->by_number == NULL)
        return TC_FAIL_NOMEM(err);
    *entry = &self->by_number[id.id];
    if ((*entry)->key == NULL)
        **entry = (struct tc_entry){"", unspelled};
    return TC_OK;
}

enum tc_status tc_functions_claim(struct tc_functions *functions, struct tc_qualified_id id,
                                  bool *is_first, struct tc_error *err) {
    struct tc_entry *entry = find_id(functions, id);
    *is_first = entry == NULL;
    return *is_first ? intern_id(functions, id, &entry, err) : TC_OK;
}

enum tc_status tc_functions_spell(const struct tc_functions *functions, struct tc_qualified_id id,
                                  struct tc_spelled_id *spelled, struct tc_error *err) {
    spelled->key = id;
    const char *detail = functions->with_details ? tc_id_detail(functions->trace, id) : NULL;
    if (functions->details != NULL && tc_id_space_is_recording(functions->trace, id.space))
        tc_details_resolve(functions->details, &id.id, &detail);
    spelled->id = id;
    if (spelled->name == NULL)
        TC_TRY(tc_output_create_memory(&spelled->name, err));
    if (spelled->label == NULL)
        TC_TRY(tc_output_create_memory(&spelled->label, err));
    struct tc_output *name = spelled->name;
    tc_id_name(functions->trace, id, functions->style, name);
    if (detail != NULL) {
        tc_output_string(name, ": ");
        tc_demangle(detail, functions->style, name);
    }
    TC_TRY(tc_output_check(name, err));
    tc_output_truncate(spelled->label, 0);
    functions->escape(spelled->label, name->begin, tc_output_buffered(name));
    return tc_output_check(spelled->label, err);
}

/* `*index` is that of the function with this label and the id's place. One that is new keeps the
 * index given. */
static enum tc_status intern_place(struct tc_functions *self, struct tc_output *label,
                                   struct tc_qualified_id id, size_t *index, struct tc_error *err) {
    const size_t label_size = tc_output_buffered(label);
    TC_TRY(tc_functions_write_place(self, id, label, err));
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&self->by_place, label->begin, tc_output_buffered(label), *index, &entry,
                           err));
    tc_output_truncate(label, label_size);
    *index = entry->value;
    return TC_OK;
}

/* The index of the id's function, which is added if it is new. Places cost a look at the debug
 * information, so they are found only once a second id has the label. */
static enum tc_status intern_function(struct tc_functions *self, struct tc_spelled_id *spelled,
                                      size_t *index, struct tc_error *err) {
    size_t label_size;
    const char *label = tc_output_text(spelled->label, &label_size);
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&self->by_label, label, label_size, self->list.count, &entry, err));
    *index = entry->value;
    if (self->keeps_ids && *index < self->list.count) {
        const struct tc_qualified_id first = {spelled->id.space, self->list.items[*index].id};
        TC_TRY(intern_place(self, spelled->label, first, index, err));
        *index = self->list.count;
        TC_TRY(intern_place(self, spelled->label, spelled->id, index, err));
    }
    const struct tc_function function = {
        .label = entry->key, .label_size = label_size, .id = spelled->id.id};
    return *index == self->list.count ? TC_PUSH(&self->list, function, err) : TC_OK;
}

/* Names that differ can escape to one label. The least stands, whichever is met first. */
static enum tc_status name_function(struct tc_functions *self, const struct tc_spelled_id *spelled,
                                    struct tc_function *function, struct tc_error *err) {
    size_t size;
    const char *name = tc_output_text(spelled->name, &size);
    function->id = (uint32_t)tc_min(function->id, spelled->id.id);
    function->named |= tc_id_symbol(self->trace, spelled->id) != NULL;
    if (function->name != NULL && strcmp(function->name, name) <= 0)
        return TC_OK;
    function->name = strcmp(name, function->label) == 0 ? function->label
                                                        : tc_arena_copy(&self->strings, name, size);
    return function->name == NULL ? TC_FAIL_NOMEM(err)
                                  : tc_call_filter_mark(self->filter, function, err);
}

enum tc_status tc_functions_add(struct tc_functions *functions, struct tc_spelled_id *spelled,
                                struct tc_error *err) {
    const struct tc_qualified_id id = spelled->id;
    struct tc_entry *entry;
    TC_TRY(intern_id(functions, spelled->key, &entry, err));
    if (entry->value != unspelled)
        return TC_OK;
    size_t index;
    TC_TRY(intern_function(functions, spelled, &index, err));
    TC_TRY(name_function(functions, spelled, &functions->list.items[index], err));
    entry->value = index;
    const struct tc_trace *trace = functions->trace;
    const struct tc_logged_id about = {id.id, .symbol = tc_id_symbol(trace, id),
                                       .detail = tc_id_detail(trace, id),
                                       .is_stripped = tc_id_is_stripped(trace, id)};
    return TC_PUSH(&functions->ids, ((struct tc_known_id){about, id.space, entry}), err);
}

bool tc_functions_find(const struct tc_functions *functions, struct tc_qualified_id id,
                       uint32_t *index) {
    const struct tc_entry *entry = find_id(functions, id);
    if (entry == NULL || entry->value == unspelled)
        return false;
    *index = (uint32_t)entry->value;
    return true;
}

struct numbered_function {
    struct tc_function function;
    uint32_t old_index;
};

static int compare_labels(const void *first, const void *second) {
    const struct tc_function *a = &((const struct numbered_function *)first)->function;
    const struct tc_function *b = &((const struct numbered_function *)second)->function;
    const int order = strcmp(a->label, b->label);
    return order != 0 ? order : tc_compare(a->id, b->id);
}

/* Whether the logged ids tell the functions apart, and are the same on every run. */
static bool has_one_numbering(const struct tc_functions *self) {
    for (size_t i = 0; i < self->ids.count; i++) {
        const uint32_t space = self->ids.items[i].space;
        if (space == TC_SPACE_STORE || space != self->ids.items[0].space)
            return false;
    }
    return true;
}

enum tc_status tc_functions_sort(struct tc_functions *functions, uint32_t **renumbered,
                                 struct tc_error *err) {
    const size_t count = functions->list.count;
    struct numbered_function *sorted = calloc(count + 1, sizeof *sorted);
    uint32_t *new_indexes = calloc(count + 1, sizeof *new_indexes);
    if (sorted == NULL || new_indexes == NULL) {
        free(sorted);
        free(new_indexes);
        return TC_FAIL_NOMEM(err);
    }
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (struct numbered_function){functions->list.items[i], i};
    qsort(sorted, count, sizeof *sorted, compare_labels);
    const bool invents_ids = !has_one_numbering(functions);
    for (uint32_t i = 0; i < count; i++) {
        functions->list.items[i] = sorted[i].function;
        if (invents_ids)
            functions->list.items[i].id = i + 1;
        new_indexes[sorted[i].old_index] = i;
    }
    for (size_t i = 0; i < functions->ids.count; i++) {
        struct tc_entry *entry = functions->ids.items[i].function;
        entry->value = functions->ids.items[i].about.function = new_indexes[entry->value];
    }
    free(sorted);
    *renumbered = new_indexes;
    return TC_OK;
}

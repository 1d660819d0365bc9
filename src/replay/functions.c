#include "replay/functions.h"

#include "symbols/demangle.h"

#include <inttypes.h>
#include <string.h>

void tc_functions_deinit(struct tc_functions *functions) {
    free(functions->list.items);
    free(functions->ids.items);
    tc_table_deinit(&functions->by_id);
    free(functions->by_number);
    tc_table_deinit(&functions->by_label);
    tc_table_deinit(&functions->files);
    tc_arena_deinit(&functions->strings);
    tc_output_destroy(functions->name);
    tc_output_destroy(functions->label);
}

/* Fills the two scratch outputs. */
static enum tc_status spell(struct tc_functions *self, struct tc_scoped_id id,
                            struct tc_error *err) {
    if (self->name == NULL)
        TC_TRY(tc_output_create_memory(&self->name, err));
    if (self->label == NULL)
        TC_TRY(tc_output_create_memory(&self->label, err));
    tc_id_name(self->trace, id, self->style, self->name);
    const char *detail = self->with_details ? tc_id_detail(self->trace, id) : NULL;
    if (detail != NULL) {
        tc_output_string(self->name, ": ");
        tc_demangle(detail, self->style, self->name);
    }
    TC_TRY(tc_output_check(self->name, err));
    tc_output_truncate(self->label, 0);
    self->escape(self->label, self->name->begin, tc_output_buffered(self->name));
    return tc_output_check(self->label, err);
}

static enum tc_status file_id(struct tc_functions *self, struct tc_scoped_id id, uint32_t index,
                              struct tc_entry **entry, struct tc_error *err) {
    if (id.scope != TC_SCOPE_STORE)
        return tc_table_intern(&self->by_id, &id, sizeof id, index, entry, err);
    if (self->by_number == NULL)
        self->by_number = tc_allocate_table(self->trace->store.symbols.count + 1, sizeof **entry);
    if (self->by_number == NULL)
        return TC_FAIL_NOMEM(err);
    *entry = &self->by_number[id.id];
    **entry = (struct tc_entry){"", index};
    return TC_OK;
}

static enum tc_status add_id(struct tc_functions *self, struct tc_scoped_id id, uint32_t *index,
                             struct tc_error *err) {
    TC_TRY(spell(self, id, err));
    const size_t label_size = tc_output_buffered(self->label);
    if (self->keeps_ids)
        tc_output_format(self->label, "%c%" PRIu32, '\0', id.id);
    TC_TRY(tc_output_check(self->label, err));
    size_t key_size;
    const char *label = tc_output_text(self->label, &key_size);
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&self->by_label, label, key_size, self->list.count, &entry, err));
    *index = (uint32_t)entry->value;
    if (*index == self->list.count)
        TC_TRY(TC_PUSH(
            &self->list,
            ((struct tc_function){.label = entry->key, .label_size = label_size, .id = id.id}),
            err));

    struct tc_function *function = &self->list.items[*index];
    if (id.id <= function->id) {
        size_t name_size;
        const char *name = tc_output_text(self->name, &name_size);
        function->id = id.id;
        function->named = tc_id_symbol(self->trace, id) != NULL;
        function->name =
            strcmp(name, label) == 0 ? entry->key : tc_arena_copy(&self->strings, name, name_size);
        if (function->name == NULL)
            return TC_FAIL_NOMEM(err);
        TC_TRY(tc_sieve_mark(self->sieve, function, err));
    }
    TC_TRY(file_id(self, id, *index, &entry, err));
    return TC_PUSH(&self->ids, ((struct tc_known_id){id, tc_id_detail(self->trace, id), entry}),
                   err);
}

enum tc_status tc_functions_resolve(struct tc_functions *functions, struct tc_scoped_id id,
                                    uint32_t *index, struct tc_error *err) {
    return tc_functions_find(functions, id, index) ? TC_OK : add_id(functions, id, index, err);
}

bool tc_functions_find(const struct tc_functions *functions, struct tc_scoped_id id,
                       uint32_t *index) {
    const struct tc_entry *entry = id.scope == TC_SCOPE_STORE && functions->by_number != NULL
                                       ? &functions->by_number[id.id]
                                       : tc_table_find(&functions->by_id, &id, sizeof id);
    if (entry == NULL || entry->key == NULL)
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
        const uint32_t scope = self->ids.items[i].id.scope;
        if (scope == TC_SCOPE_STORE || scope != self->ids.items[0].id.scope)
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
        entry->value = new_indexes[entry->value];
    }
    free(sorted);
    *renumbered = new_indexes;
    return TC_OK;
}

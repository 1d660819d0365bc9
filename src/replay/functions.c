#include "replay/functions.h"

#include <string.h>

void tc_functions_deinit(struct tc_functions *functions) {
    free(functions->list.items);
    free(functions->ids.items);
    tc_table_deinit(&functions->by_id);
    tc_table_deinit(&functions->by_label);
    tc_arena_deinit(&functions->strings);
    tc_output_destroy(functions->name);
    tc_output_destroy(functions->label);
}

/* Fills the two scratch outputs. */
static enum tc_status spell(struct tc_functions *self, uint32_t id, struct tc_error *err) {
    if (self->name == NULL)
        TC_TRY(tc_output_create_memory(&self->name, err));
    if (self->label == NULL)
        TC_TRY(tc_output_create_memory(&self->label, err));
    tc_symbols_name(&self->trace->symbols, id, self->style, self->name);
    TC_TRY(tc_output_check(self->name, err));
    tc_output_truncate(self->label, 0);
    self->escape(self->label, self->name->begin, tc_output_buffered(self->name));
    return tc_output_check(self->label, err);
}

static enum tc_status add_id(struct tc_functions *self, uint32_t id, uint32_t *index,
                             struct tc_error *err) {
    TC_TRY(spell(self, id, err));
    size_t label_size;
    const char *label = tc_output_text(self->label, &label_size);
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&self->by_label, label, label_size, self->list.count, &entry, err));
    *index = (uint32_t)entry->value;
    if (*index == self->list.count)
        TC_TRY(TC_PUSH(&self->list, ((struct tc_function){NULL, entry->key, label_size, id}), err));

    struct tc_function *function = &self->list.items[*index];
    if (id <= function->id) {
        size_t name_size;
        const char *name = tc_output_text(self->name, &name_size);
        function->id = id;
        function->name =
            strcmp(name, label) == 0 ? entry->key : tc_arena_copy(&self->strings, name, name_size);
        if (function->name == NULL)
            return TC_FAIL_NOMEM(err);
    }
    TC_TRY(tc_table_intern(&self->by_id, &id, sizeof id, *index, &entry, err));
    return TC_PUSH(&self->ids, ((struct tc_known_id){id, entry}), err);
}

enum tc_status tc_functions_resolve(struct tc_functions *functions, uint32_t id, uint32_t *index,
                                    struct tc_error *err) {
    return tc_functions_find(functions, id, index) ? TC_OK : add_id(functions, id, index, err);
}

bool tc_functions_find(const struct tc_functions *functions, uint32_t id, uint32_t *index) {
    const struct tc_entry *entry = tc_table_find(&functions->by_id, &id, sizeof id);
    if (entry != NULL)
        *index = (uint32_t)entry->value;
    return entry != NULL;
}

struct numbered_function {
    struct tc_function function;
    uint32_t old_index;
};

static int compare_labels(const void *a, const void *b) {
    return strcmp(((const struct numbered_function *)a)->function.label,
                  ((const struct numbered_function *)b)->function.label);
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
    for (uint32_t i = 0; i < count; i++) {
        functions->list.items[i] = sorted[i].function;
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

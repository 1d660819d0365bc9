#include "program/code/tail_calls.h"

#include "base/table.h"
#include "program/code/code.h"

#include <elf.h>
#include <pthread.h>

enum { X86_64_SLED_BYTES = 11, AARCH64_SLED_BYTES = 32 };

struct function {
    struct file *file;
    const struct tc_map_function *mapped;
    TC_VECTOR(struct function *) targets; /* of its direct jumps, if traced */
    uint64_t search;                      /* the last that came here */
    bool is_read;
    bool returns, jumps_indirectly;
    bool hides_jumps; /* behind a plain exit sled, as clang 14 does on aarch64 */
};

struct file {
    const struct tc_map *map;
    struct tc_code code;
    struct tc_table functions; /* from an address to an index in `known` */
    struct tc_table exports;   /* from a name's hash to an address; read when first needed */
    bool has_exports;
};

struct tc_tail_calls {
    pthread_mutex_t mutex;
    TC_VECTOR(struct file *) files;
    TC_VECTOR(struct function *) known, pending;
    struct tc_arena arena;
    uint64_t searches;
};

enum tc_status tc_tail_calls_create(struct tc_tail_calls **calls, struct tc_error *err) {
    struct tc_tail_calls *self = malloc(sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    *self = (struct tc_tail_calls){.mutex = PTHREAD_MUTEX_INITIALIZER};
    *calls = self;
    return TC_OK;
}

static void destroy_file(struct file *file) {
    tc_code_deinit(&file->code);
    tc_table_deinit(&file->functions);
    tc_table_deinit(&file->exports);
    free(file);
}

void tc_tail_calls_destroy(struct tc_tail_calls *calls) {
    if (calls == NULL)
        return;
    for (size_t i = 0; i < calls->files.count; i++)
        destroy_file(calls->files.items[i]);
    for (size_t i = 0; i < calls->known.count; i++)
        free(calls->known.items[i]->targets.items);
    free(calls->files.items);
    free(calls->known.items);
    free(calls->pending.items);
    tc_arena_deinit(&calls->arena);
    free(calls);
}

enum tc_status tc_tail_calls_add(struct tc_tail_calls *calls, const struct tc_map *map,
                                 struct tc_error *err) {
    struct file *file = calloc(1, sizeof *file);
    if (file == NULL)
        return TC_FAIL_NOMEM(err);
    file->map = map;
    enum tc_status status = tc_code_init(&file->code, map, err);
    const bool has_code = status == TC_OK && file->code.image.machine != TC_MACHINE_OTHER;
    if (has_code) {
        pthread_mutex_lock(&calls->mutex);
        status = TC_PUSH(&calls->files, file, err);
        pthread_mutex_unlock(&calls->mutex);
    }
    if (!has_code || status != TC_OK)
        destroy_file(file);
    return status;
}

bool tc_tail_calls_have_code(const struct tc_tail_calls *calls) {
    return calls->files.count > 0;
}

bool tc_tail_calls_may_look_plain(const struct tc_tail_calls *calls) {
    return calls->files.count > 0 &&
           calls->files.items[0]->code.image.machine == TC_MACHINE_AARCH64;
}

/* Sets `found` to NULL unless a traced function starts at the address. Functions that the linker
 * has folded are one. */
static enum tc_status find_in_file(struct tc_tail_calls *self, struct file *file, uint64_t address,
                                   struct function **found, struct tc_error *err) {
    const struct tc_map_function *mapped = tc_map_function_at(file->map, address);
    *found = NULL;
    if (mapped == NULL)
        return TC_OK;
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&file->functions, &address, sizeof address, SIZE_MAX, &entry, err));
    if (entry->value == SIZE_MAX) {
        struct function *added = tc_arena_allocate(&self->arena, sizeof *added);
        if (added == NULL)
            return TC_FAIL_NOMEM(err);
        *added = (struct function){file, .mapped = mapped};
        TC_TRY(TC_PUSH(&self->known, added, err));
        entry->value = self->known.count - 1;
    }
    *found = self->known.items[entry->value];
    return TC_OK;
}

static enum tc_status find(struct tc_tail_calls *self, struct tc_mapped_address place,
                           struct function **found, struct tc_error *err) {
    *found = NULL;
    for (size_t i = 0; i < self->files.count; i++)
        if (self->files.items[i]->map == place.map)
            return find_in_file(self, self->files.items[i], place.address, found, err);
    return TC_OK;
}

static uint64_t hash_text(struct tc_image *image, uint64_t address) {
    uint64_t hash = 0;
    for (uint64_t byte; (byte = tc_image_load(image, address++, 1)) != 0;)
        hash = tc_scatter(hash ^ hash >> 32 ^ byte);
    return hash;
}

static enum tc_status read_exports(struct file *file, struct tc_error *err) {
    struct tc_image *image = &file->code.image;
    const struct tc_image_section *symbols = tc_image_section_named(image, ".dynsym");
    for (uint64_t i = 1; symbols != NULL && i < symbols->size / sizeof(Elf64_Sym); i++) {
        const struct tc_destination symbol = tc_code_symbol(&file->code, i);
        if (symbol.address == 0)
            continue;
        const uint64_t name = hash_text(image, symbol.name);
        struct tc_entry *entry;
        TC_TRY(tc_table_intern(&file->exports, &name, sizeof name, symbol.address, &entry, err));
    }
    file->has_exports = true;
    return tc_image_check(image, err);
}

static enum tc_status add_target(struct tc_tail_calls *self, struct function *function,
                                 struct file *file, uint64_t address, struct tc_error *err) {
    struct function *target;
    TC_TRY(find_in_file(self, file, address, &target, err));
    return target != NULL ? TC_PUSH(&function->targets, target, err) : TC_OK;
}

/* The dynamic linker may have chosen any file's function of that name. */
static enum tc_status add_exported_targets(struct tc_tail_calls *self, struct function *function,
                                           uint64_t name_address, struct tc_error *err) {
    const uint64_t name = hash_text(&function->file->code.image, name_address);
    for (size_t i = 0; i < self->files.count; i++) {
        struct file *file = self->files.items[i];
        if (file == function->file)
            continue;
        if (!file->has_exports)
            TC_TRY(read_exports(file, err));
        const struct tc_entry *exported = tc_table_find(&file->exports, &name, sizeof name);
        if (exported != NULL)
            TC_TRY(add_target(self, function, file, exported->value, err));
    }
    return TC_OK;
}

/* On x86-64 a plain exit sled is the return itself. */
static struct tc_instruction leaving_instruction(struct tc_code *code, const struct tc_sled *sled) {
    if (code->image.machine == TC_MACHINE_AARCH64)
        return tc_decode(&code->decoder, sled->address + AARCH64_SLED_BYTES);
    return sled->kind == TC_SLED_TAIL_EXIT
               ? tc_decode(&code->decoder, sled->address + X86_64_SLED_BYTES)
               : (struct tc_instruction){.flow = TC_FLOW_RETURN};
}

static enum tc_status read_sled(struct tc_tail_calls *self, struct function *function,
                                const struct tc_sled *sled, struct tc_error *err) {
    struct tc_code *code = &function->file->code;
    const struct tc_instruction leaving = leaving_instruction(code, sled);
    if (leaving.flow != TC_FLOW_JUMP && leaving.flow != TC_FLOW_BRANCH) {
        function->returns = true;
        return TC_OK;
    }
    const struct tc_destination to = tc_code_destination(code, leaving);
    function->hides_jumps |= sled->kind == TC_SLED_EXIT;
    function->jumps_indirectly |= to.address == 0 && to.name == 0;
    if (to.address != 0)
        TC_TRY(add_target(self, function, function->file, to.address, err));
    return to.name != 0 ? add_exported_targets(self, function, to.name, err) : TC_OK;
}

static enum tc_status read_function(struct tc_tail_calls *self, struct function *function,
                                    struct tc_error *err) {
    if (function->is_read)
        return TC_OK;
    const struct tc_map *map = function->file->map;
    for (size_t i = function->mapped->first_sled;
         i < map->sleds.count && map->sleds.items[i].id == function->mapped->id; i++)
        if (tc_sled_is_exit(map->sleds.items[i].kind))
            TC_TRY(read_sled(self, function, &map->sleds.items[i], err));
    function->is_read = true;
    return tc_image_check(&function->file->code.image, err);
}

/* Whether direct jumps lead from `start` to `goal` or, if that is NULL, to an indirect jump. */
static enum tc_status search(struct tc_tail_calls *self, struct function *start,
                             const struct function *goal, bool *found, struct tc_error *err) {
    start->search = ++self->searches;
    self->pending.count = 0;
    TC_TRY(TC_PUSH(&self->pending, start, err));
    for (*found = false; !*found && self->pending.count > 0;) {
        struct function *function = self->pending.items[--self->pending.count];
        TC_TRY(read_function(self, function, err));
        *found = goal != NULL ? function == goal : function->jumps_indirectly;
        for (size_t i = 0; i < function->targets.count; i++) {
            struct function *target = function->targets.items[i];
            if (target->search != self->searches)
                TC_TRY(TC_PUSH(&self->pending, target, err));
            target->search = self->searches;
        }
    }
    return TC_OK;
}

static bool jumps_directly(const struct function *from, const struct function *to) {
    for (size_t i = 0; i < from->targets.count; i++)
        if (from->targets.items[i] == to)
            return true;
    return false;
}

static enum tc_status judge(struct tc_tail_calls *self, struct function *from, bool is_tail_exit,
                            struct function *to, enum tc_jump *jump, struct tc_error *err) {
    TC_TRY(read_function(self, from, err));
    /* Where an exit may have been a return, only a jump straight to `to` is evidence enough. */
    const bool has_jumped = is_tail_exit || !from->returns;
    bool may_cycle;
    if ((has_jumped || from->hides_jumps) && jumps_directly(from, to)) {
        TC_TRY(search(self, to, from, &may_cycle, err));
        *jump = may_cycle ? TC_JUMP_REPLACES : TC_JUMP_NESTS;
    } else if (has_jumped && from->jumps_indirectly &&
               tc_code_is_address_taken(&to->file->code, to->mapped->address)) {
        TC_TRY(search(self, to, NULL, &may_cycle, err));
        *jump = may_cycle ? TC_JUMP_DISPATCHES : TC_JUMP_NESTS;
    }
    return tc_image_check(&to->file->code.image, err);
}

enum tc_status tc_tail_calls_judge(struct tc_tail_calls *calls, struct tc_mapped_address from,
                                   bool is_tail_exit, struct tc_mapped_address to,
                                   enum tc_jump *jump, struct tc_error *err) {
    struct function *caller;
    struct function *callee = NULL;
    *jump = TC_JUMP_NONE;
    pthread_mutex_lock(&calls->mutex);
    enum tc_status status = find(calls, from, &caller, err);
    if (status == TC_OK && caller != NULL)
        status = find(calls, to, &callee, err);
    if (status == TC_OK && callee != NULL)
        status = judge(calls, caller, is_tail_exit, callee, jump, err);
    pthread_mutex_unlock(&calls->mutex);
    return status;
}

#include "record/follow/catalog.h"

#include "program/code/tail_calls.h"
#include "program/code_file.h"
#include "program/elf_file.h"
#include "record/follow/file_facts.h"

#include <inttypes.h>

struct file {
    const char *path;
    int descriptor;            /* until `code` takes it over */
    struct tc_code_file *code; /* NULL until it is needed */
    struct tc_frames frames;
    bool is_by_clang;
};

struct function {
    struct tc_code_address place;
    uint32_t id;
    const char *name;
};

struct tc_catalog {
    pthread_mutex_t mutex;
    struct tc_packer *packer;
    TC_VECTOR(struct file) files;
    TC_VECTOR(struct function) unlocated;
    TC_VECTOR(struct tc_mapped_address) sled_functions; /* by id; zero for the others */
    struct tc_tail_calls *tail_calls;
    struct tc_jump_marker *marker;
    struct tc_table function_ids, scope_ids, inlinings;
    struct tc_arena strings;
    uint32_t last_id;
};

static enum tc_status unlock(struct tc_catalog *self, enum tc_status status) {
    pthread_mutex_unlock(&self->mutex);
    return status;
}

static struct tc_mapped_address sled_function(const struct tc_catalog *self, uint32_t id) {
    return id < self->sled_functions.count ? self->sled_functions.items[id]
                                           : (struct tc_mapped_address){0};
}

/* A file that has been cut since it was loaded costs only its tail calls. */
static enum tc_status judge_jump(void *context, const struct tc_event *exit, uint32_t callee,
                                 enum tc_jump *jump, struct tc_error *err) {
    struct tc_catalog *self = context;
    pthread_mutex_lock(&self->mutex);
    const struct tc_mapped_address from = sled_function(self, exit->function);
    const struct tc_mapped_address to = sled_function(self, callee);
    pthread_mutex_unlock(&self->mutex);
    return tc_tail_calls_judge(self->tail_calls, from, true, to, jump, err) == TC_NOMEM ? TC_NOMEM
                                                                                        : TC_OK;
}

enum tc_status tc_catalog_create(struct tc_packer *packer, struct tc_catalog **catalog,
                                 struct tc_error *err) {
    struct tc_catalog *self = malloc(sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    *self = (struct tc_catalog){PTHREAD_MUTEX_INITIALIZER, .packer = packer};
    enum tc_status status = tc_tail_calls_create(&self->tail_calls, err);
    if (status == TC_OK)
        status = tc_jump_marker_create(judge_jump, self, false, &self->marker, err);
    if (status == TC_OK)
        status = TC_PUSH(&self->files, ((struct file){.path = "unknown", .descriptor = -1}), err);
    if (status == TC_OK)
        *catalog = self;
    else
        tc_catalog_destroy(self);
    return status;
}

void tc_catalog_destroy(struct tc_catalog *catalog) {
    if (catalog == NULL)
        return;
    free(catalog->marker);
    tc_tail_calls_destroy(catalog->tail_calls);
    for (size_t i = 0; i < catalog->files.count; i++) {
        struct file *file = &catalog->files.items[i];
        tc_frames_close(&file->frames);
        tc_code_file_close(file->code);
        if (file->descriptor >= 0)
            close(file->descriptor);
    }
    free(catalog->files.items);
    free(catalog->sled_functions.items);
    free(catalog->unlocated.items);
    tc_table_deinit(&catalog->function_ids);
    tc_table_deinit(&catalog->scope_ids);
    tc_table_deinit(&catalog->inlinings);
    tc_arena_deinit(&catalog->strings);
    free(catalog);
}

/* The number comes from the program's memory, so it may be anything. */
static enum tc_status read_file(struct tc_catalog *self, uint32_t number, struct file **found,
                                struct tc_error *err) {
    struct file *file = *found = &self->files.items[number < self->files.count ? number : 0];
    if (file->code != NULL)
        return TC_OK;
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    TC_TRY(tc_code_file_open(descriptor, file->path, &file->code, err));
    struct tc_map *map = file->code->map;
    file->frames = tc_frames_open(map);
    GElf_Ehdr header;
    if (gelf_getehdr(map->binary.elf, &header) != NULL &&
        tc_elf_read_sleds(map, &header, err) == TC_NOMEM)
        return TC_NOMEM; /* any other failure means that it has no sleds */
    return map->sleds.count > 0 ? tc_tail_calls_add(self->tail_calls, map, err) : TC_OK;
}

/* An instrumented file is read now, while its process waits, since it may then be overwritten. The
 * others matter only if one of their functions is inlined into such a file. */
static enum tc_status add_file(struct tc_catalog *self, int descriptor, const char *path,
                               struct tc_file_facts *facts, struct tc_error *err) {
    const struct tc_file_survey survey = tc_read_file_facts(descriptor, facts);
    const struct file added = {tc_arena_copy(&self->strings, path, strlen(path)), descriptor,
                               .is_by_clang = survey.is_by_clang};
    if (added.path == NULL || TC_PUSH(&self->files, added, err) != TC_OK) {
        close(descriptor);
        return TC_FAIL_NOMEM(err);
    }
    facts->number = (uint32_t)self->files.count - 1;
    struct file *file;
    return survey.is_instrumented ? read_file(self, facts->number, &file, err) : TC_OK;
}

enum tc_status tc_catalog_add_file(struct tc_catalog *catalog, int descriptor, const char *path,
                                   struct tc_file_facts *facts, struct tc_error *err) {
    pthread_mutex_lock(&catalog->mutex);
    return unlock(catalog, add_file(catalog, descriptor, path, facts, err));
}

/* A function with a version for each processor has the address of a stub, and versions named like
 * "work.avx2". NULL unless `site` is in such a version. */
static const char *name_of_versions(struct tc_catalog *self, const struct file *file,
                                    uint64_t site) {
    const char *version = tc_code_file_symbol_around(file->code, site);
    const char *dot = version != NULL ? strchr(version, '.') : NULL;
    return dot != NULL ? tc_arena_copy(&self->strings, version, (size_t)(dot - version)) : NULL;
}

/* `site` is an address in the function's code, or 0. */
static enum tc_status find_function(struct tc_catalog *self, struct tc_code_address place,
                                    uint64_t site, uint32_t *id, struct tc_error *err) {
    const uint64_t key[] = {place.file, place.address};
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&self->function_ids, key, sizeof key, self->last_id + 1, &entry, err));
    *id = (uint32_t)entry->value;
    if (*id <= self->last_id)
        return TC_OK;
    self->last_id++;
    struct file *file;
    TC_TRY(read_file(self, place.file, &file, err));
    const char *name = tc_code_file_symbol_at(file->code, place.address);
    name = name != NULL ? name : name_of_versions(self, file, site);
    if (name == NULL && file->code->build_id[0] != '\0')
        TC_TRY(tc_packer_address(
            self->packer, &(struct tc_function_address){*id, place.address, file->code->build_id},
            err));
    if (name == NULL)
        name =
            tc_arena_format(&self->strings, "%s+0x%" PRIx64, basename(file->path), place.address);
    if (name == NULL)
        return TC_FAIL_NOMEM(err);
    TC_TRY(TC_PUSH(&self->unlocated, ((struct function){place, *id, name}), err));
    return tc_packer_function(self->packer, *id, &(struct tc_symbol){name, .in_map = true}, err);
}

static enum tc_status find_sled(struct tc_catalog *self, struct tc_code_address sled, uint32_t *id,
                                struct tc_error *err) {
    struct file *file;
    TC_TRY(read_file(self, sled.file, &file, err));
    const struct tc_map_function *function = tc_map_function_before(file->code->map, sled.address);
    sled.address = function != NULL ? function->address : sled.address;
    TC_TRY(find_function(self, sled, 0, id, err));
    while (self->sled_functions.count <= *id)
        TC_TRY(TC_PUSH(&self->sled_functions, (struct tc_mapped_address){0}, err));
    self->sled_functions.items[*id] = (struct tc_mapped_address){file->code->map, sled.address};
    return TC_OK;
}

enum tc_status tc_catalog_sled(struct tc_catalog *catalog, struct tc_code_address sled,
                               uint32_t *id, struct tc_error *err) {
    pthread_mutex_lock(&catalog->mutex);
    return unlock(catalog, find_sled(catalog, sled, id, err));
}

static enum tc_status find_hook(struct tc_catalog *self, struct tc_code_address function,
                                struct tc_code_address site, uint32_t *id,
                                struct tc_frame_rule *rule, struct tc_error *err) {
    struct file *file;
    TC_TRY(read_file(self, site.file, &file, err));
    *rule = tc_frames_rule(&file->frames, site.address);
    return find_function(self, function, site.file == function.file ? site.address : 0, id, err);
}

enum tc_status tc_catalog_hook(struct tc_catalog *catalog, struct tc_code_address function,
                               struct tc_code_address site, uint32_t *id,
                               struct tc_frame_rule *rule, struct tc_error *err) {
    pthread_mutex_lock(&catalog->mutex);
    return unlock(catalog, find_hook(catalog, function, site, id, rule, err));
}

static enum tc_status find_scope(struct tc_catalog *self, const char *name, uint32_t *id,
                                 struct tc_error *err) {
    struct tc_entry *entry;
    TC_TRY(tc_table_intern(&self->scope_ids, name, strlen(name), self->last_id + 1, &entry, err));
    *id = (uint32_t)entry->value;
    if (*id <= self->last_id)
        return TC_OK;
    return tc_packer_function(self->packer, ++self->last_id,
                              &(struct tc_symbol){name, .in_map = true}, err);
}

enum tc_status tc_catalog_scope(struct tc_catalog *catalog, const char *name, uint32_t *id,
                                struct tc_error *err) {
    pthread_mutex_lock(&catalog->mutex);
    return unlock(catalog, find_scope(catalog, name, id, err));
}

static enum tc_status find_inlining(struct tc_catalog *self, struct tc_code_address entry,
                                    uint64_t site, enum tc_inlining *inlining,
                                    struct tc_error *err) {
    const uint64_t key[] = {entry.file, entry.address, site};
    struct tc_entry *known;
    TC_TRY(tc_table_intern(&self->inlinings, key, sizeof key, SIZE_MAX, &known, err));
    if (known->value == SIZE_MAX) {
        struct file *file;
        TC_TRY(read_file(self, entry.file, &file, err));
        TC_TRY(tc_lines_inlining(file->code->lines, entry.address - 1, site - 1, inlining, err));
        known->value = *inlining;
    }
    *inlining = (enum tc_inlining)known->value;
    return TC_OK;
}

enum tc_status tc_catalog_inlining(struct tc_catalog *catalog, struct tc_code_address entry,
                                   struct tc_code_address site, enum tc_inlining *inlining,
                                   struct tc_error *err) {
    *inlining = TC_IN_ANOTHER_FUNCTION;
    if (entry.file != site.file)
        return TC_OK;
    pthread_mutex_lock(&catalog->mutex);
    return unlock(catalog, find_inlining(catalog, entry, site.address, inlining, err));
}

struct tc_jump_marker *tc_catalog_marker(const struct tc_catalog *catalog) {
    return catalog->marker;
}

bool tc_catalog_unwinds_silently(struct tc_catalog *catalog, uint32_t file) {
    pthread_mutex_lock(&catalog->mutex);
    const bool is_by_clang = file < catalog->files.count && catalog->files.items[file].is_by_clang;
    pthread_mutex_unlock(&catalog->mutex);
    return is_by_clang;
}

static enum tc_status locate(struct tc_catalog *self, struct tc_error *err) {
    for (size_t i = 0; i < self->unlocated.count; i++) {
        const struct function *function = &self->unlocated.items[i];
        struct tc_symbol symbol = {function->name, .in_map = true};
        struct file *file;
        TC_TRY(read_file(self, function->place.file, &file, err));
        TC_TRY(tc_lines_find(file->code->lines, function->place.address, &symbol.location, err));
        if (symbol.location.file != NULL)
            TC_TRY(tc_packer_function(self->packer, function->id, &symbol, err));
    }
    self->unlocated.count = 0;
    return TC_OK;
}

enum tc_status tc_catalog_locate(struct tc_catalog *catalog, struct tc_error *err) {
    pthread_mutex_lock(&catalog->mutex);
    return unlock(catalog, locate(catalog, err));
}

#include "record/runtime/loader.h"

#include "record/runtime/hooks.h"
#include "record/runtime/sleds.h"

#include <sys/auxv.h>
#include <sys/mman.h>

struct tc_mappings tc_mappings;
static const struct r_debug_extended *first_namespace;
static bool is_starting = true, program_has_hooks;

static struct tc_question *claim_question(struct tc_shared *shared) {
    do {
        for (struct tc_question *question = shared->questions;
             question < shared->questions + TC_QUESTIONS; question++)
            if (atomic_compare_exchange_strong(&question->state, &(uint32_t){TC_QUESTION_FREE},
                                               TC_QUESTION_CLAIMED))
                return question;
    } while (tc_session_wait(&shared->sweeps, shared->sweeps));
    return NULL;
}

static void write_path(char to[TC_PATH_BYTES], const char *path, long descriptor) {
    char link[] = "/proc/self/fd/0000000000";
    char *digits = link + sizeof "/proc/self/fd";
    size_t count = 1;
    for (long rest = descriptor; rest >= 10; rest /= 10)
        count++;
    for (digits[count] = '\0'; count > 0; descriptor /= 10)
        digits[--count] = (char)('0' + descriptor % 10);
    const long size = TC_SYSCALL(SYS_readlinkat, AT_FDCWD, link, to, TC_PATH_BYTES - 1);
    if (size > 0)
        to[size] = '\0';
    else
        tc_copy_string(to, TC_PATH_BYTES, path);
}

/* Waits while the collector reads the file, since afterwards it may be replaced. */
static void ask(struct tc_shared *shared, const char *path, long descriptor, uint64_t key) {
    const uint64_t start = tc_ticks();
    struct tc_question *question = claim_question(shared);
    if (question == NULL)
        return;
    question->pid = (uint32_t)TC_SYSCALL(SYS_getpid);
    question->descriptor = (uint32_t)descriptor;
    question->key = key;
    write_path(question->path, path, descriptor);
    question->state = TC_QUESTION_ASKED;
    tc_session_wake_collector();
    while (question->state == TC_QUESTION_ASKED && question->key == key)
        if (!tc_session_wait(&question->state, TC_QUESTION_ASKED))
            return;
    if (tc_writer_is_open())
        tc_finish_note(tc_reserve(1), TC_NOTE_WAITED, 0, start);
}

/* NULL if the file cannot be read. */
static const struct tc_file_facts *find_facts(struct tc_shared *shared, const char *path) {
    const long descriptor = TC_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    struct stat status = {0};
    if (descriptor < 0)
        return NULL;
    TC_SYSCALL(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH);
    const uint64_t key = tc_file_key(&status);
    if (tc_file_slot(shared, key)->key != key)
        ask(shared, path, descriptor, key);
    TC_SYSCALL(SYS_close, descriptor);
    const struct tc_file_facts *facts = tc_file_slot(shared, key);
    return facts->key == key ? facts : NULL;
}

/* With RTLD_DEEPBIND or in another namespace, the loader would bind the hooks to the C library's
 * empty ones. It has not yet looked, so the object's symbols become definitions. */
static void bind_hooks(const struct tc_mapping *mapping) {
    const struct tc_file_facts *file = mapping->file;
    for (size_t i = 0; i < TC_COUNT(file->hook_symbols); i++) {
        const struct tc_file_segment *segment = tc_segment_of(file, file->hook_symbols[i]);
        if (file->hook_symbols[i] == 0 || segment == NULL)
            continue;
        ElfW(Sym) *symbol = tc_pointer(mapping->bias + file->hook_symbols[i]);
        const struct tc_address_range range = {(uintptr_t)symbol, sizeof *symbol};
        if (!tc_protect(range, segment->protection | PROT_WRITE))
            continue;
        symbol->st_value = (uintptr_t)(i == 0 ? tc_hook_enter : tc_hook_exit);
        symbol->st_shndx = SHN_ABS;
        symbol->st_other = STV_HIDDEN;
        tc_protect(range, segment->protection);
    }
}

/* Until the loader binds it, the slot holds an address in the object, or one as in the file. */
static bool calls_other_hooks(const struct tc_mapping *mapping) {
    const struct tc_file_facts *file = mapping->file;
    if (file->hook_slot == 0)
        return false;
    const uint64_t target = *(const uint64_t *)tc_pointer(mapping->bias + file->hook_slot);
    return target != 0 && target != (uintptr_t)tc_hook_enter &&
           !tc_range_holds(file->span, target) &&
           !tc_range_holds(file->span, target - mapping->bias) && !is_starting;
}

static void instrument(const struct tc_mapping *mapping, const char *name, bool is_program) {
    const struct tc_file_facts *file = mapping->file;
    const bool has_hooks = file->hook_symbols[0] != 0 || file->hook_symbols[1] != 0;
    program_has_hooks |= is_program && file->defines_hooks;
    if ((is_program && file->defines_hooks) || calls_other_hooks(mapping))
        tc_omit(tc_session.shared, TC_OMITTED_OWN_HOOKS, 1, name);
    if (has_hooks && !is_starting && !program_has_hooks)
        bind_hooks(mapping);
    if (has_hooks || file->sleds.size > 0)
        tc_session_attach_pages();
    if (file->sleds.size > 0)
        tc_patch_sleds(mapping, name);
}

static bool has_slash(const char *name) {
    while (*name != '\0' && *name != '/')
        name++;
    return *name == '/';
}

static void add_object(const struct link_map *object) {
    const bool is_program = object == first_namespace->base.r_map;
    const char *name = is_program ? tc_session.program : object->l_name;
    /* Where the loader was run as the program, it has made the real one the first argument. */
    const char *path = is_program && getauxval(AT_BASE) != 0 ? "/proc/self/exe" : name;
    struct tc_mapping *mapping = tc_mappings.items;
    while (mapping < tc_mappings.items + tc_mappings.count && mapping->object != NULL)
        mapping++;
    if (mapping == tc_mappings.items + TC_MAX_MAPPINGS) {
        tc_omit(tc_session.shared, TC_OMITTED_FILE, 1, name);
        return;
    }
    mapping->object = object;
    mapping->bias = object->l_addr;
    mapping->is_loaded = true;
    tc_mappings.count += mapping == tc_mappings.items + tc_mappings.count;
    if (object->l_addr == getauxval(AT_SYSINFO_EHDR) && !is_program && !has_slash(name))
        return; /* the kernel's, which is no file */
    mapping->file = find_facts(tc_session.shared, path);
    if (mapping->file != NULL)
        instrument(mapping, name, is_program);
    else
        tc_omit(tc_session.shared, TC_OMITTED_FILE, 1, name);
}

/* Objects mostly come in the order of their entries, so the search starts after the last found. */
static bool mark_as_loaded(const struct link_map *object, uint32_t *next) {
    for (uint32_t tries = 0; tries < tc_mappings.count; tries++) {
        struct tc_mapping *mapping = &tc_mappings.items[(*next)++ % tc_mappings.count];
        if (mapping->object == object)
            return mapping->is_loaded = true;
    }
    return false;
}

static const struct r_debug_extended *next_namespace(const struct r_debug_extended *space) {
    return first_namespace->base.r_version >= 2 ? space->r_next : NULL;
}

void tc_loader_changed(void) {
    for (const struct r_debug_extended *space = first_namespace; space != NULL;
         space = next_namespace(space))
        if (space->base.r_state != RT_CONSISTENT && !is_starting)
            return;
    if (tc_session.shared->stopped)
        return;
    uint32_t next = 0;
    for (const struct r_debug_extended *space = first_namespace; space != NULL;
         space = next_namespace(space))
        for (const struct link_map *object = space->base.r_map; object != NULL;
             object = object->l_next)
            if (!mark_as_loaded(object, &next))
                add_object(object);
    for (struct tc_mapping *mapping = tc_mappings.items;
         mapping < tc_mappings.items + tc_mappings.count; mapping++) {
        if (!mapping->is_loaded) {
            mapping->file = NULL;
            mapping->object = NULL;
        }
        mapping->is_loaded = false;
    }
    tc_writer_renew_epoch();
}

void tc_loader_watch(void) {
    /* A program that mentions `_r_debug` has a copy of it, which the loader does not keep up. */
    const void *own = &_r_debug;
    for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr != 0)
            own = tc_pointer(entry->d_un.d_ptr);
    first_namespace = own;
    tc_loader_changed();
    is_starting = false;
    if (!tc_patch_loader(first_namespace->base.r_brk))
        tc_omit(tc_session.shared, TC_OMITTED_LOADER, 1, tc_session.program);
}

#include "record/runtime/next.h"

#include "record/runtime/mappings.h"

#include <dlfcn.h>

enum { FIRST_ROVING = TC_NEXT_COUNT - TC_ROVING_COUNT };

static const char *const names[] = {TC_LIBC_FUNCTIONS(TC_NAME_OF) TC_ROVING_FUNCTIONS(TC_NAME_OF)};
static void *_Atomic found[TC_NEXT_COUNT];

/* NULL unless just one other loaded file has it. Asking the loader would take its lock, and free
 * the text of dlerror, which a program may be about to throw. */
static void *find_only(enum tc_next function) {
    if (tc_session.shared == NULL || tc_session.shared->stopped || function < FIRST_ROVING + 0U)
        return NULL;
    uint64_t address = 0;
    size_t count = 0;
    for (uint32_t i = 0; i < tc_mappings.count; i++) {
        const struct tc_mapping *mapping = &tc_mappings.items[i];
        const struct tc_file_facts *file = mapping->file;
        if (file == NULL || file->roving[function - FIRST_ROVING] == 0 ||
            tc_range_holds(file->span, (uintptr_t)names - mapping->bias))
            continue;
        address = mapping->bias + file->roving[function - FIRST_ROVING];
        count++;
    }
    return count == 1 ? tc_pointer(address) : NULL;
}

/* A library that came with a plugin is not in the global scope, and may be unloaded. */
static void *find_among_dependencies(const char *name, const void *caller) {
    Dl_info object;
    void *handle =
        dladdr(caller, &object) != 0 ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (handle == NULL)
        return NULL;
    void *function = dlsym(handle, name);
    dlclose(handle);
    return function;
}

void *tc_find_next(enum tc_next function, const void *caller) {
    void *address = found[function];
    address = address != NULL ? address : find_only(function);
    if (address != NULL)
        return address;
    const int saved_errno = errno;
    address = dlsym(RTLD_NEXT, names[function]);
    found[function] = address;
    if (address == NULL)
        address = find_among_dependencies(names[function], caller);
    errno = saved_errno;
    return address;
}

/* Not NULL if the program starts with an unwinder. A search that fails would call malloc, and it is
 * too early for the program's own. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((weak)) void _Unwind_GetIP(void);

void tc_find_next_functions(void) {
    const enum tc_next end = _Unwind_GetIP != NULL ? TC_NEXT_make_fcontext : TC_NEXT__Unwind_SetIP;
    for (enum tc_next function = 0; function < end; function++)
        tc_find_next(function, NULL);
}

#include "record/runtime/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

#define NAME(name) #name,
static const char *const names[] = {TC_LIBC_FUNCTIONS(NAME) TC_OTHER_FUNCTIONS(NAME)};
static void *_Atomic found[TC_NEXT_COUNT];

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

void tc_find_libc_functions(void) {
    for (enum tc_next function = 0; function < TC_NEXT__Unwind_SetIP; function++)
        tc_find_next(function, NULL);
}

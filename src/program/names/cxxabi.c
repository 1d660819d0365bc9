#include "program/names/cxxabi.h"

#include <setjmp.h>
#include <stdalign.h>
#include <string.h>

/* tools/extract-demangler.sh gives these names to __cxa_demangle and to the functions it calls. */
__attribute__((visibility("hidden"))) char *tc_cxxabi_cxa_demangle(const char *symbol, char *buffer,
                                                                   size_t *size, int *status);
_Noreturn void tc_cxxabi_abort(void);
void *tc_cxxabi_malloc(size_t size);
void *tc_cxxabi_realloc(void *block, size_t size);
void tc_cxxabi_free(void *block);

static _Thread_local struct {
    char *name;
    char *next, *end; /* of the room that is free */
    jmp_buf aborted;
} current;

void tc_cxxabi_abort(void) {
    longjmp(current.aborted, 1);
}

void *tc_cxxabi_malloc(size_t size) {
    const size_t padding = -(uintptr_t)current.next % alignof(max_align_t);
    const size_t left = (size_t)(current.end - current.next);
    if (size > left || padding > left - size)
        tc_cxxabi_abort();
    char *block = current.next + padding;
    current.next = block + size;
    return block;
}

/* The old size is not kept. The block lies before its copy, so the new size can be read from it. */
void *tc_cxxabi_realloc(void *block, size_t size) {
    if (block == current.name)
        tc_cxxabi_abort();
    void *copy = tc_cxxabi_malloc(size);
    return block != NULL ? memmove(copy, block, size) : copy;
}

void tc_cxxabi_free(void *block) {
    (void)block;
}

size_t tc_cxxabi_demangle(const char *symbol, char room[TC_CXXABI_ROOM_BYTES]) {
    current.name = room;
    current.next = room + TC_MAX_NAME_BYTES;
    current.end = room + TC_CXXABI_ROOM_BYTES;
    if (setjmp(current.aborted) != 0)
        return 0;
    size_t capacity = TC_MAX_NAME_BYTES;
    return tc_cxxabi_cxa_demangle(symbol, room, &capacity, NULL) != NULL ? strlen(room) : 0;
}

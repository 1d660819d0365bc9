#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 256, LARGEST_BLOCK_BYTES = 64 << 10 };

struct tc_arena_block {
    struct tc_arena_block *older;
    alignas(max_align_t) unsigned char bytes[];
};

void tc_arena_deinit(struct tc_arena *arena) {
    while (arena->newest != NULL) {
        struct tc_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct tc_arena){0};
}

void *tc_arena_allocate(struct tc_arena *arena, size_t size) {
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (arena->newest == NULL || size > arena->capacity - arena->used) {
        const size_t doubled = tc_min(2 * arena->capacity, LARGEST_BLOCK_BYTES);
        const size_t capacity = tc_max(size, tc_max(doubled, FIRST_BLOCK_BYTES));
        struct tc_arena_block *block = calloc(1, sizeof *block + capacity);
        if (block == NULL)
            return NULL;
        block->older = arena->newest;
        *arena = (struct tc_arena){.newest = block, .capacity = capacity};
    }
    void *memory = arena->newest->bytes + arena->used;
    arena->used += size;
    return memory;
}

char *tc_arena_copy(struct tc_arena *arena, const void *bytes, size_t size) {
    char *copy = tc_arena_allocate(arena, size + 1);
    return copy == NULL ? NULL : memcpy(copy, bytes, size);
}

char *tc_arena_format(struct tc_arena *arena, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return NULL;
    char *copy = tc_arena_copy(arena, text, (size_t)size);
    free(text);
    return copy;
}

/* Memory for yajl, which never checks an allocation. One that fails jumps out of yajl instead.
 * Freeing the arena frees the parser, whatever state that has left it in. */
#ifndef TC_FORMATS_CHROME_JSON_MEMORY_H
#define TC_FORMATS_CHROME_JSON_MEMORY_H

#include "base/arena.h"

#include <setjmp.h>
#include <yajl/yajl_common.h>

struct tc_json_memory {
    struct tc_arena arena;
    size_t largest_bytes; /* of one allocation */
    jmp_buf exhausted;    /* the caller's to set; `err` then says why */
    struct tc_error *err;
};

/* Frees the parser, if there is one, and returns the allocator for the next. */
yajl_alloc_funcs tc_json_memory_reset(struct tc_json_memory *memory, struct tc_error *err);

#endif

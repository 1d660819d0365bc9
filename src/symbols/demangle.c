#include "symbols/demangle.h"

#include "base/bounds.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* libiberty's own limit of 1024 bytes is under what template-heavy code brings. Its C++ demangler
 * takes a few hundred bytes of stack for each byte of a symbol. */
enum { MAX_SYMBOL_BYTES = 8192 };

typedef int demangler_fn(const char *symbol, int options, demangle_callbackref put, void *context);

struct demangling {
    struct tc_output *name;
    size_t written;
    jmp_buf too_long;
};

/* Back references can make a name exponentially long, and the callback has no way to say stop. */
static void put(const char *bytes, size_t size, void *context) {
    struct demangling *self = context;
    self->written += size;
    if (self->written > TC_MAX_NAME_BYTES)
        longjmp(self->too_long, 1);
    tc_output_bytes(self->name, bytes, size);
}

static bool try_demangler(demangler_fn *demangler, const char *symbol, int options,
                          struct tc_output *name) {
    const size_t start = tc_output_buffered(name);
    struct demangling self = {.name = name};
    if (setjmp(self.too_long) == 0) {
        if (demangler(symbol, options, put, &self) != 0)
            return true;
    }
    tc_output_truncate(name, start);
    return false;
}

/* Rust goes first, since its older symbols are valid C++ too. */
static bool try_demanglers(const char *symbol, enum tc_names style, struct tc_output *name) {
    const int options = DMGL_ANSI | (style == TC_NAMES_FULL ? DMGL_PARAMS : 0);
    return try_demangler(rust_demangle_callback, symbol, options, name) ||
           try_demangler(cplus_demangle_v3_callback, symbol, options | DMGL_NO_RECURSE_LIMIT, name);
}

void tc_demangle(const char *symbol, enum tc_names style, struct tc_output *name) {
    const size_t start = tc_output_buffered(name);
    const size_t size = strnlen(symbol, TC_MAX_NAME_BYTES);
    if (style == TC_NAMES_MANGLED || size > MAX_SYMBOL_BYTES ||
        !try_demanglers(symbol, style, name))
        tc_output_bytes(name, symbol, size);
    if (style == TC_NAMES_SHORT && tc_output_buffered(name) > start)
        tc_output_truncate(
            name, start + tc_shorten_name(name->begin + start, tc_output_buffered(name) - start));
}

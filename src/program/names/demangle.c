/* libiberty trusts its input. A symbol of a hundred bytes can make it write without end, compute
 * without end and write nothing, or ask for more stack than there is. The first is stopped where it
 * writes. The few symbols that could do the others are demangled under a watchdog. */
#include "program/names/demangle.h"

#include "base/bounds.h"
#include "program/names/watchdog.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

enum {
    /* libiberty's own limit of 1024 bytes is under what template-heavy code brings. Its C++
     * demangler takes a few hundred bytes of stack for each byte of a symbol. */
    MAX_SYMBOL_BYTES = 8192,
    USUAL_STACK_BYTES = 8 << 20,
    /* It also keeps a table there, of templates by references to their parameters. */
    STACK_BYTES_PER_CELL = 64,
    MAX_UNWATCHED_STEPS_LOG2 = 24,
    MAX_WATCHED_NS = 100000000, /* ten times what the longest name takes */
};

typedef int demangler_fn(const char *symbol, int options, demangle_callbackref put, void *context);

struct demangling {
    const char *symbol;
    int options;
    struct tc_output *name;
    size_t start; /* of the name in that output */
    bool succeeded;
    jmp_buf too_long;
};

/* libiberty's output callback. It cannot return an error, so it jumps out to stop. */
static void put(const char *bytes, size_t size, void *context) {
    struct demangling *self = context;
    if (tc_output_buffered(self->name) - self->start + size > TC_MAX_NAME_BYTES ||
        self->name->failure.code != TC_OK)
        longjmp(self->too_long, 1);
    tc_output_bytes(self->name, bytes, size);
}

static bool try_demangler(struct demangling *self, demangler_fn *demangler, int options) {
    tc_output_truncate(self->name, self->start);
    if (setjmp(self->too_long) != 0)
        return false;
    return demangler(self->symbol, self->options | options, put, self) != 0;
}

/* Rust goes first, since its older symbols are valid C++ too. */
static void try_demanglers(void *context) {
    struct demangling *self = context;
    self->succeeded = try_demangler(self, rust_demangle_callback, 0) ||
                      try_demangler(self, cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT);
}

/* Counts of constructs in a C++ symbol. They are found without parsing, so may be too high. */
struct census {
    size_t templates;  /* I */
    size_t references; /* to an earlier type or a template parameter: S_, S1A_, T_, T0_ */
};

static struct census take_census(const char *symbol) {
    struct census census = {0};
    bool in_reference = false;
    for (; *symbol != '\0'; symbol++) {
        census.templates += *symbol == 'I';
        census.references += in_reference && *symbol == '_';
        in_reference =
            *symbol == 'S' || *symbol == 'T' ||
            (in_reference && (isdigit((unsigned char)*symbol) || isupper((unsigned char)*symbol)));
    }
    return census;
}

/* In C++, each reference can double the work. In Rust, the binder (G) of a function or trait type
 * states how many lifetimes to loop over. */
static bool could_run_away(const char *symbol, size_t size, struct census census) {
    if (strncmp(symbol, "_R", 2) == 0)
        return strstr(symbol, "FG") != NULL || strstr(symbol, "DG") != NULL;
    return census.references >= MAX_UNWATCHED_STEPS_LOG2 ||
           size > (size_t)1 << (MAX_UNWATCHED_STEPS_LOG2 - census.references);
}

static bool demangle(const char *symbol, size_t size, enum tc_names style, struct tc_output *name) {
    struct demangling self = {.symbol = symbol,
                              .options = DMGL_ANSI | (style == TC_NAMES_FULL ? DMGL_PARAMS : 0),
                              .name = name,
                              .start = tc_output_buffered(name)};
    const struct census census = take_census(symbol);
    if (symbol[0] != '_' || !could_run_away(symbol, size, census)) {
        try_demanglers(&self);
        return self.succeeded;
    }
    const struct tc_watched_task task = {
        try_demanglers, &self,
        USUAL_STACK_BYTES + STACK_BYTES_PER_CELL * census.templates * census.references,
        MAX_WATCHED_NS};
    /* With the room made first, `put` allocates nothing. */
    return tc_output_reserve(name, TC_MAX_NAME_BYTES) != NULL && tc_watchdog_run(task) &&
           self.succeeded;
}

void tc_demangle(const char *symbol, enum tc_names style, struct tc_output *name) {
    const size_t start = tc_output_buffered(name);
    const size_t size = strnlen(symbol, TC_MAX_NAME_BYTES);
    if (style == TC_NAMES_MANGLED || size > MAX_SYMBOL_BYTES ||
        !demangle(symbol, size, style, name)) {
        tc_output_truncate(name, start);
        tc_output_bytes(name, symbol, size);
    }
    if (style == TC_NAMES_SHORT && tc_output_buffered(name) > start)
        tc_output_truncate(
            name, start + tc_shorten_name(name->begin + start, tc_output_buffered(name) - start));
}

/* libc++abi reads C++, and libiberty Rust. Both trust their input: a symbol of a hundred bytes can
 * make them write without end, compute without end and write nothing, or ask for more stack than
 * there is. The first is stopped where they write. The few symbols that could do the others are
 * demangled under a watchdog. */
#include "program/names/demangle.h"

#include "program/names/cxxabi.h"
#include "program/names/watchdog.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

enum {
    MAX_SYMBOL_BYTES = 8192,
    MAX_UNWATCHED_BYTES = 1024, /* each can take nearly a kilobyte of stack */
    USUAL_STACK_BYTES = 8 << 20,
    MAX_UNWATCHED_STEPS = 1 << 24,
    MAX_WATCHED_NS = 100000000, /* ten times what the longest name takes */
};

typedef int libiberty_fn(const char *symbol, int options, demangle_callbackref put, void *context);

struct demangling {
    const char *symbol;
    char *name;  /* with TC_CXXABI_ROOM_BYTES */
    size_t size; /* 0 if the symbol does not demangle */
    jmp_buf too_long;
};

/* libiberty's output callback. It cannot return an error, so it jumps out to stop. */
static void put(const char *bytes, size_t size, void *context) {
    struct demangling *self = context;
    if (size > TC_MAX_NAME_BYTES - self->size)
        longjmp(self->too_long, 1);
    memcpy(self->name + self->size, bytes, size);
    self->size += size;
}

static void try_libiberty(struct demangling *self, libiberty_fn *demangler, int options) {
    self->size = 0;
    if (setjmp(self->too_long) == 0) {
        if (demangler(self->symbol, options, put, self) != 0)
            return;
    }
    self->size = 0;
}

/* Rust goes first, since its older symbols are valid C++ too. */
static void try_usual_demanglers(void *context) {
    struct demangling *self = context;
    try_libiberty(self, rust_demangle_callback, 0);
    if (self->size == 0)
        self->size = tc_cxxabi_demangle(self->symbol, self->name);
}

/* libc++abi 22 cannot read clang's symbol for a generic lambda in a plain function,
 * _ZZ1fvENK3$_0clIiEEDaT_, nor some conversion operators. */
static void try_second_cxx_demangler(void *self) {
    try_libiberty(self, cplus_demangle_v3_callback,
                  DMGL_ANSI | DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT);
}

/* libiberty keeps a table on the stack, of templates by references to their parameters. */
static bool run_watched(void (*run)(void *), struct demangling *self) {
    const size_t size = strlen(self->symbol);
    return tc_watchdog_run(
        (struct tc_watched_task){run, self, USUAL_STACK_BYTES + 4 * size * size, MAX_WATCHED_NS});
}

/* Pack expansions, sizeof... and folds. */
static bool starts_loop_over_pack(const char *code) {
    return code[1] != '\0' && ((code[0] == 'D' && code[1] == 'p') ||
                               (code[0] == 's' && strchr("pZ", code[1]) != NULL) ||
                               (code[0] == 'f' && strchr("lrLR", code[1]) != NULL));
}

/* A loop over a pack (J) writes each time round, unless some pack is empty or is the shorter one.
 */
static bool could_loop_in_silence(const char *symbol) {
    const char *pack = strchr(symbol, 'J');
    return pack != NULL && (pack[1] == 'E' || strchr(pack + 1, 'J') != NULL);
}

/* Each reference to an earlier type or a template parameter (S_, S1A_, T_, T0_) can double the
 * work, and a loop repeats it. They are found without parsing, so the result may be too high. */
static uint64_t most_cxx_steps(const char *symbol) {
    const size_t size = strlen(symbol);
    const bool loops_count = could_loop_in_silence(symbol);
    uint64_t steps = size;
    bool in_reference = false;
    for (; *symbol != '\0' && steps <= MAX_UNWATCHED_STEPS; symbol++) {
        steps *= in_reference && *symbol == '_' ? 2 : 1;
        steps *= loops_count && starts_loop_over_pack(symbol) ? size : 1;
        in_reference =
            *symbol == 'S' || *symbol == 'T' ||
            (in_reference && (isdigit((unsigned char)*symbol) || isupper((unsigned char)*symbol)));
    }
    return steps;
}

/* In Rust, the binder (G) of a function or trait type states how many lifetimes to loop over. */
static bool could_run_away(const char *symbol) {
    if (strncmp(symbol, "_R", 2) == 0)
        return strstr(symbol, "FG") != NULL || strstr(symbol, "DG") != NULL;
    return strlen(symbol) > MAX_UNWATCHED_BYTES || most_cxx_steps(symbol) > MAX_UNWATCHED_STEPS;
}

/* libc++abi would also read a bare type, and so take a function `f` for "float". */
static bool is_mangled(const char *symbol) {
    const size_t underscores = strspn(symbol, "_");
    return (underscores > 0 && symbol[underscores] == 'Z') || strncmp(symbol, "_R", 2) == 0;
}

static bool demangle(const char *symbol, struct tc_output *name) {
    struct demangling self = {symbol, .name = tc_output_reserve(name, TC_CXXABI_ROOM_BYTES)};
    if (self.name == NULL)
        return false;
    if (!could_run_away(symbol))
        try_usual_demanglers(&self);
    else if (!run_watched(try_usual_demanglers, &self))
        return false;
    if (self.size == 0 && !run_watched(try_second_cxx_demangler, &self))
        return false;
    name->next += self.size;
    return self.size > 0;
}

static void write_name(const char *symbol, bool is_linked, enum tc_names style,
                       struct tc_output *name) {
    const size_t start = tc_output_buffered(name);
    const size_t size = strnlen(symbol, TC_MAX_NAME_BYTES);
    if (style == TC_NAMES_MANGLED || size > MAX_SYMBOL_BYTES) {
        tc_output_bytes(name, symbol, size);
    } else {
        char original[MAX_SYMBOL_BYTES + 1];
        tc_drop_copy_suffixes(symbol, is_linked || is_mangled(symbol), original);
        if (!is_mangled(original) || !demangle(original, name))
            tc_output_string(name, original);
    }
    if (style == TC_NAMES_SHORT && tc_output_buffered(name) > start)
        tc_output_truncate(
            name, start + tc_shorten_name(name->begin + start, tc_output_buffered(name) - start));
}

void tc_demangle(const char *symbol, enum tc_names style, struct tc_output *name) {
    write_name(symbol, false, style, name);
}

void tc_demangle_linked(const char *symbol, enum tc_names style, struct tc_output *name) {
    write_name(symbol, true, style, name);
}

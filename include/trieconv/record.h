/* Hand-placed scopes for `trieconv record` (docs/record.md). There is nothing to link: outside
 * `trieconv record`, a call tests one pointer. Text is copied at once, up to 1000 bytes of each. */
#ifndef TRIECONV_RECORD_H
#define TRIECONV_RECORD_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

enum tc_mark { TC_MARK_BEGIN, TC_MARK_END, TC_MARK_INSTANT, TC_MARK_GRANULARITY };
typedef void tc_mark_fn(enum tc_mark mark, const char *name, const char *detail, uint64_t value);

/* These must not be calls of their own, in the log or on the stack. */
#define TC_UNSEEN inline __attribute__((always_inline, no_instrument_function, unused))

/* 1 if there is no recorder. Asks dlsym, since a linker may settle a weak reference before the
 * recorder is preloaded. */
static TC_UNSEEN uintptr_t tc_find_recorder(void) {
    static uintptr_t cached;
    uintptr_t address = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (address == 0) {
        address = (uintptr_t)dlsym(NULL /* RTLD_DEFAULT */, "tc_recorder_mark");
        if (address == 0) {
            dlerror();
            address = 1;
        }
        __atomic_store_n(&cached, address, __ATOMIC_RELAXED);
    }
    return address;
}

/* Before the program has an error of the loader that the search would replace. */
#ifdef __clang__
__attribute__((xray_never_instrument))
#endif
__attribute__((constructor, no_instrument_function)) static void
tc_find_recorder_early(void) {
    tc_find_recorder();
}

static TC_UNSEEN void tc_send_mark(enum tc_mark mark, const char *name, const char *detail,
                                   uint64_t value) {
    const uintptr_t address = tc_find_recorder();
    if (address != 1)
        ((tc_mark_fn *)address)(mark, name, detail, value); // NOLINT(performance-no-int-to-ptr)
    __asm__ volatile(""); /* as a tail call, the mark would come after its function's exit */
}

/* `detail` may be NULL. A scope ends at the latest with the instrumented function that began it. */
static TC_UNSEEN void tc_scope_begin(const char *name, const char *detail) {
    tc_send_mark(TC_MARK_BEGIN, name, detail, 0);
}

static TC_UNSEEN void tc_scope_end(void) {
    tc_send_mark(TC_MARK_END, NULL, NULL, 0);
}

static TC_UNSEEN void tc_mark_instant(const char *text) {
    tc_send_mark(TC_MARK_INSTANT, text, NULL, 0);
}

/* For the whole log: timelines leave out shorter calls and scopes, and totals still count them.
 * `--granularity` overrides it. */
static TC_UNSEEN void tc_set_granularity(uint64_t nanoseconds) {
    tc_send_mark(TC_MARK_GRANULARITY, NULL, NULL, nanoseconds);
}

#ifdef __cplusplus
/* A scope that ends with the block. */
struct tc_scope {
    TC_UNSEEN explicit tc_scope(const char *name, const char *detail = nullptr) {
        tc_scope_begin(name, detail);
    }
    TC_UNSEEN ~tc_scope() {
        tc_scope_end();
    }
    tc_scope(const tc_scope &) = delete;
    tc_scope &operator=(const tc_scope &) = delete;
};
#endif

#endif

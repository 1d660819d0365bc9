/* What every source file needs: failing, and a few words that C11 lacks. */
#ifndef TC_BASE_COMMON_H
#define TC_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <trieconv/error.h>

/* Returns from the calling function if `call` fails. Only where nothing needs cleaning up. */
#define TC_TRY(call)                                                                               \
    do {                                                                                           \
        const enum tc_status tried = (call);                                                       \
        if (tried != TC_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* tc_error_set, in a form that lets compilers see the result. */
#define TC_FAIL(err, code, ...) (tc_error_set((err), (code), __VA_ARGS__), (enum tc_status)(code))
#define TC_FAIL_NOMEM(err) TC_FAIL((err), TC_NOMEM, "out of memory")
#define TC_FAIL_CHANGED(err) TC_FAIL((err), TC_IO, "the file changed while it was read")
/* Fails with "<formatted text>: <what errno says>". */
#define TC_FAIL_ERRNO(err, ...) (tc_error_from_errno((err), __VA_ARGS__), (enum tc_status)TC_IO)

void tc_error_from_errno(struct tc_error *err, const char *format, ...) TC_PRINTF(2);

/* Refuses a caller's struct that has anything in its TC_ROOM_TO_GROW. */
#define TC_CHECK_ROOM(filled, what, err)                                                           \
    tc_check_room((filled)->reserved, TC_COUNT((filled)->reserved), (what), (err))

enum tc_status tc_check_room(const uint64_t *room, size_t words, const char *what,
                             struct tc_error *err);

#define TC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TC_LIKELY(condition) __builtin_expect((condition), 1)
#define TC_UNLIKELY(condition) __builtin_expect((condition), 0)
/* For the body of a hot loop, which its callers specialize with constant arguments. */
#define TC_INLINE static inline __attribute__((always_inline))

__extension__ typedef unsigned __int128 tc_uint128;

static inline uint64_t tc_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t tc_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* Negative, zero or positive, as qsort wants it. */
static inline int tc_compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* A hash, of which the high bits are the good ones. */
static inline uint64_t tc_scatter(uint64_t value) {
    return value * UINT64_C(0x9e3779b97f4a7c15); /* 2 to the 64 over the golden ratio */
}

static inline const char *tc_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif

/* Numbers as text, without printf's cost. Each tc_put function writes at `at` and returns the end.
 */
#ifndef TC_BASE_DIGITS_H
#define TC_BASE_DIGITS_H

#include "base/common.h"

#include <string.h>

/* The most that one number takes, scratch bytes past its end included. */
enum { TC_NUMBER_BYTES = 32 };

/* "000" to "999", each with a spare byte so that it copies as one word. */
extern const char tc_three_digits[1000][4];

TC_INLINE char *tc_put_bytes(char *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

#define TC_PUT_LITERAL(at, literal) tc_put_bytes((at), literal "", sizeof(literal) - 1)

/* Exactly three digits of a value below 1000. */
TC_INLINE char *tc_put_three_digits(char *at, uint64_t value) {
    memcpy(at, tc_three_digits[value], 4);
    return at + 3;
}

/* A value below 1000, with no leading zeros. */
TC_INLINE char *tc_put_small_number(char *at, uint64_t value) {
    const size_t zeros = (size_t)(value < 100) + (size_t)(value < 10);
    memcpy(at, (const char *)tc_three_digits + 4 * value + zeros, 4);
    return at + 3 - zeros;
}

char *tc_put_large_number(char *at, uint64_t value);

TC_INLINE char *tc_put_number(char *at, uint64_t value) {
    return value < 1000 ? tc_put_small_number(at, value) : tc_put_large_number(at, value);
}

/* 1234567 gives "1234.567". */
TC_INLINE char *tc_put_thousandths(char *at, uint64_t value) {
    at = tc_put_number(at, value / 1000);
    *at++ = '.';
    return tc_put_three_digits(at, value % 1000);
}

/* Seven bits a byte, lowest first; the top bit says that more follow. */
TC_INLINE char *tc_put_varint(char *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at = (char)value;
    return at + 1;
}

/* Two digits for each byte. */
char *tc_put_hex(char *at, const char *bytes, size_t size);

struct tc_short_text {
    char text[TC_NUMBER_BYTES];
};

/* For people: three significant digits and a unit that suits them, as in "1.25 ms". */
struct tc_short_text tc_duration_text(uint64_t ns, bool in_ticks);
/* For people: "1,234,567". */
struct tc_short_text tc_count_text(uint64_t count);

#endif

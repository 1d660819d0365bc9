#include "base/digits.h"

// clang-format off
#define TEN(prefix) prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", \
                    prefix "5", prefix "6", prefix "7", prefix "8", prefix "9"
#define HUNDRED(digit) TEN(digit "0"), TEN(digit "1"), TEN(digit "2"), TEN(digit "3"), \
                       TEN(digit "4"), TEN(digit "5"), TEN(digit "6"), TEN(digit "7"), \
                       TEN(digit "8"), TEN(digit "9")
// clang-format on

const char tc_three_digits[1000][4] = {HUNDRED("0"), HUNDRED("1"), HUNDRED("2"), HUNDRED("3"),
                                       HUNDRED("4"), HUNDRED("5"), HUNDRED("6"), HUNDRED("7"),
                                       HUNDRED("8"), HUNDRED("9")};

/* Writes groups of three digits, with `separator` between them unless it is NUL. */
TC_INLINE char *put_groups(char *at, uint64_t value, char separator) {
    uint64_t groups[6];
    size_t count = 0;
    for (; value >= 1000; value /= 1000)
        groups[count++] = value % 1000;
    at = tc_put_small_number(at, value);
    while (count > 0) {
        if (separator != '\0')
            *at++ = separator;
        at = tc_put_three_digits(at, groups[--count]);
    }
    return at;
}

char *tc_put_large_number(char *at, uint64_t value) {
    return put_groups(at, value, '\0');
}

char *tc_put_hex(char *at, const char *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *at++ = digits[(unsigned char)bytes[i] >> 4];
        *at++ = digits[bytes[i] & 0xf];
    }
    return at;
}

struct tc_short_text tc_count_text(uint64_t count) {
    struct tc_short_text result;
    *put_groups(result.text, count, ',') = '\0';
    return result;
}

struct tc_short_text tc_duration_text(uint64_t ns, bool in_ticks) {
    static const char *const units[] = {" us", " ms", " s"};
    struct tc_short_text result;
    if (in_ticks || ns < 1000) {
        stpcpy(tc_put_number(result.text, ns), in_ticks ? " ticks" : " ns");
        return result;
    }
    /* The last digit shown stands for `step`: 10 ns at place 0, and a second at the last place. */
    enum { LAST_PLACE = 8 };
    size_t place = 0;
    uint64_t step = 10;
    for (; place < LAST_PLACE && ns >= 1000 * step - step / 2; place++)
        step *= 10;
    const size_t decimals = 2 - place % 3;
    const bool rounds_up = ns % step + ns / step % 2 > step / 2; /* a tie goes to even */
    char *end = tc_put_number(result.text, ns / step + rounds_up);
    if (decimals > 0) {
        memmove(end - decimals + 1, end - decimals, decimals);
        *(end++ - decimals) = '.';
    }
    stpcpy(end, units[place / 3]);
    return result;
}

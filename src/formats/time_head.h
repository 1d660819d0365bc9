/* The text of an event up to and with its time. All but the last six digits change only once a
 * millisecond, so they are kept ready and copied in one piece. */
#ifndef TC_FORMATS_TIME_HEAD_H
#define TC_FORMATS_TIME_HEAD_H

#include "base/digits.h"

enum { TC_USUAL_HEAD_BYTES = 64, TC_TIME_HEAD_BYTES = 80 };

#define TC_NS_PER_MS UINT64_C(1000000)

/* Put the fixed text in `text`, and its size in both sizes. */
struct tc_time_head {
    char text[TC_TIME_HEAD_BYTES + TC_NUMBER_BYTES];
    size_t fixed_size, size;
    uint64_t ms_start_ns; /* the millisecond that `text` ends in; 0 if it has no digits */
};

TC_INLINE void tc_time_head_move(struct tc_time_head *head, uint64_t ns) {
    char *digits = head->text + head->fixed_size;
    head->ms_start_ns = ns - ns % TC_NS_PER_MS;
    head->size = (size_t)((ns < TC_NS_PER_MS ? digits : tc_put_number(digits, ns / TC_NS_PER_MS)) -
                          head->text);
}

/* The time is in nanoseconds, or in microseconds with three decimals. */
TC_INLINE char *tc_put_time_head(char *at, struct tc_time_head *head, uint64_t ns,
                                 bool in_microseconds) {
    if (TC_UNLIKELY(ns - head->ms_start_ns >= TC_NS_PER_MS))
        tc_time_head_move(head, ns);
    memcpy(at, head->text, TC_USUAL_HEAD_BYTES);
    if (TC_UNLIKELY(head->size > TC_USUAL_HEAD_BYTES))
        memcpy(at, head->text, TC_TIME_HEAD_BYTES);
    at += head->size;
    if (TC_UNLIKELY(head->ms_start_ns == 0))
        return in_microseconds ? tc_put_thousandths(at, ns) : tc_put_number(at, ns);
    const uint32_t rest = (uint32_t)(ns - head->ms_start_ns);
    at = tc_put_three_digits(at, rest / 1000);
    if (in_microseconds)
        *at++ = '.';
    return tc_put_three_digits(at, rest % 1000);
}

#endif

/* A function that can fail returns a status and describes the failure in the caller's `tc_error`.
 * The innermost failure says what happened; callers add only what they alone know. */
#ifndef TRIECONV_ERROR_H
#define TRIECONV_ERROR_H

#include <trieconv/api.h>

enum tc_status {
    TC_OK,
    TC_INVALID,   /* the options make no sense, or not for this input */
    TC_MALFORMED, /* an input is not what it should be */
    TC_LIMIT,     /* an input passes a documented limit */
    TC_IO,
    TC_CLOSED, /* the reader of the output has gone */
    TC_NOMEM,
    TC_REGRESSION, /* see tc_diff_check */
};

struct tc_error {
    enum tc_status code;
    char text[1024]; /* "run.xray: byte 96: ..."; may quote file names, so escape it to show it */
};

/* Both return err->code and allocate nothing. */
TC_API enum tc_status tc_error_set(struct tc_error *err, enum tc_status code, const char *format,
                                   ...) TC_PRINTF(3);
/* Puts the formatted text and ": " before the message. */
TC_API enum tc_status tc_error_prefix(struct tc_error *err, const char *format, ...) TC_PRINTF(2);

#endif

/* Untrusted bytes as UTF-8 text, whatever the process's locale. */
#ifndef TC_IO_TEXT_H
#define TC_IO_TEXT_H

#include "io/output.h"

bool tc_text_is_utf8(const char *bytes, size_t size);

/* How many bytes from the start of valid text fit in `columns` of a terminal. */
size_t tc_text_bytes_that_fit(const char *text, size_t size, size_t columns);
/* Writes valid text, cut with "..." if it is wider than `columns`, which is at least 3. */
void tc_text_write_fitted(struct tc_output *out, const char *text, size_t size, size_t columns);

/* How a format writes text. */
struct tc_spelling {
    const char *printable[128]; /* what replaces an ASCII character; NULL to keep it */
    const char *byte_prefix;    /* before two hex digits of a byte that cannot be shown */
    const char *control_prefix; /* before four of a control character; NULL to write its bytes */
};

void tc_text_escape(struct tc_output *out, const char *bytes, size_t size,
                    const struct tc_spelling *spelling);

#endif

#include "base/common.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Sets the text to "<formatted>: <cause>", cut to fit. */
__attribute__((format(printf, 3, 0))) static void describe(struct tc_error *err, const char *cause,
                                                           const char *format, va_list arguments) {
    vsnprintf(err->text, sizeof err->text, format, arguments);
    const size_t used = strlen(err->text);
    const int room = (int)(sizeof err->text - used);
    snprintf(err->text + used, (size_t)room, ": %.*s", room, cause);
}

enum tc_status tc_error_set(struct tc_error *err, enum tc_status code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->text, sizeof err->text, format, arguments);
    va_end(arguments);
    err->code = code;
    return code;
}

enum tc_status tc_error_prefix(struct tc_error *err, const char *format, ...) {
    const struct tc_error cause = *err;
    va_list arguments;
    va_start(arguments, format);
    describe(err, cause.text, format, arguments);
    va_end(arguments);
    return err->code;
}

void tc_error_from_errno(struct tc_error *err, const char *format, ...) {
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    va_list arguments;
    va_start(arguments, format);
    describe(err, cause, format, arguments);
    va_end(arguments);
    err->code = TC_IO;
}

enum tc_status tc_check_room(const uint64_t *room, size_t words, const char *what,
                             struct tc_error *err) {
    for (size_t i = 0; i < words; i++)
        if (room[i] != 0)
            return TC_FAIL(err, TC_INVALID,
                           "struct %s was not zeroed, or has a field that trieconv " TC_VERSION
                           " does not know",
                           what);
    return TC_OK;
}

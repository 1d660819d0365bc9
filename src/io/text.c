#include "io/text.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

enum { LAST_CODE = 0x10ffff };

struct character {
    uint32_t code;
    size_t size; /* 0 if the bytes are not UTF-8 */
    size_t columns;
};

static pthread_once_t utf8_once = PTHREAD_ONCE_INIT;
static locale_t utf8;

static void load_utf8(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static struct character first_character(const char *bytes, size_t size) {
    if ((unsigned char)bytes[0] < 0x80)
        return (struct character){(uint32_t)bytes[0], 1, 1};
    pthread_once(&utf8_once, load_utf8);
    const locale_t previous = uselocale(utf8);
    wchar_t code = 0;
    const size_t used = mbrtowc(&code, bytes, size, &(mbstate_t){0});
    const int columns = wcwidth(code);
    uselocale(previous);
    if (used > size || code > LAST_CODE)
        return (struct character){0};
    return (struct character){(uint32_t)code, used, columns < 0 ? 1 : (size_t)columns};
}

bool tc_text_is_utf8(const char *bytes, size_t size) {
    for (size_t at = 0, used; at < size; at += used) {
        used = first_character(bytes + at, size - at).size;
        if (used == 0)
            return false;
    }
    return true;
}

size_t tc_text_bytes_that_fit(const char *text, size_t size, size_t columns) {
    size_t at = 0;
    while (at < size) {
        const struct character next = first_character(text + at, size - at);
        if (next.size == 0 || next.columns > columns)
            break;
        columns -= next.columns;
        at += next.size;
    }
    return at;
}

void tc_text_write_fitted(struct tc_output *out, const char *text, size_t size, size_t columns) {
    if (size <= columns || tc_text_bytes_that_fit(text, size, columns) == size) {
        tc_output_bytes(out, text, size);
    } else {
        tc_output_bytes(out, text, tc_text_bytes_that_fit(text, size, columns - strlen("...")));
        tc_output_string(out, "...");
    }
}

/* C0 and C1 controls, and what ends a line, reorders one, or is forbidden in XML. */
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

static bool is_plain(unsigned char byte, const struct tc_spelling *spelling) {
    return byte >= ' ' && byte <= '~' && spelling->printable[byte] == NULL;
}

/* Writes the first character, which is not plain, and returns the bytes used. */
static size_t escape_character(struct tc_output *out, const char *bytes, size_t size,
                               const struct tc_spelling *spelling) {
    const struct character next = first_character(bytes, size);
    if (next.size == 0 || (is_control(next.code) && spelling->control_prefix == NULL)) {
        tc_output_format(out, "%s%02x", spelling->byte_prefix, (unsigned char)bytes[0]);
        return 1;
    }
    if (is_control(next.code))
        tc_output_format(out, "%s%04x", spelling->control_prefix, next.code);
    else if (next.size == 1)
        tc_output_string(out, spelling->printable[next.code]);
    else
        tc_output_bytes(out, bytes, next.size);
    return next.size;
}

void tc_text_escape(struct tc_output *out, const char *bytes, size_t size,
                    const struct tc_spelling *spelling) {
    for (size_t at = 0; at < size;) {
        const size_t start = at;
        while (at < size && is_plain((unsigned char)bytes[at], spelling))
            at++;
        tc_output_bytes(out, bytes + start, at - start);
        if (at < size)
            at += escape_character(out, bytes + at, size - at, spelling);
    }
}

void tc_escape_json(struct tc_output *out, const char *bytes, size_t size) {
    static const struct tc_spelling json = {{['"'] = "\\\"", ['\\'] = "\\\\"}, "\\\\x", "\\u"};
    tc_text_escape(out, bytes, size, &json);
}

void tc_escape_text(struct tc_output *out, const char *bytes, size_t size) {
    static const struct tc_spelling terminal = {.byte_prefix = "\\x"};
    tc_text_escape(out, bytes, size, &terminal);
}

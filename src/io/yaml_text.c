#include "io/yaml_text.h"

#include "base/bounds.h"

#include <ctype.h>
#include <string.h>

#define RECORD_START "  - { type: "
#define PAYLOAD_KEY ", data: "
#define RECORD_END " }"

enum { DELETE = 0x7f, PIECE_BYTES = 16 << 10 };

static void copy_escaping_deletes(const char *line, size_t size, struct tc_output *text) {
    char quote = '\0';
    size_t copied = 0;
    for (size_t i = 0; i < size; i++) {
        if (quote == '"' && line[i] == '\\') {
            i++;
        } else if (quote == '"' && line[i] == DELETE) {
            tc_output_bytes(text, line + copied, i - copied);
            tc_output_string(text, "\\x7f");
            copied = i + 1;
        } else if (line[i] == quote) {
            quote = '\0';
        } else if (quote == '\0' && (line[i] == '"' || line[i] == '\'')) {
            quote = line[i];
        }
    }
    tc_output_bytes(text, line + copied, size - copied);
}

/* Whether LLVM sees no need for quotes in it. */
static bool is_bare(char byte) {
    return isalnum((unsigned char)byte) || (byte != '\0' && strchr("_-^., \t", byte) != NULL);
}

static bool ends_with(const char *begin, const char *end, const char *suffix) {
    const size_t size = strlen(suffix);
    return (size_t)(end - begin) >= size && memcmp(end - size, suffix, size) == 0;
}

static void copy_record(const char *line, size_t size, struct tc_output *text) {
    if (memchr(line, DELETE, size) != NULL) {
        copy_escaping_deletes(line, size, text);
        return;
    }
    const char *end = line + size;
    while (isspace((unsigned char)end[-1]))
        end--;
    const bool is_closed = ends_with(line, end, RECORD_END);
    end -= is_closed ? strlen(RECORD_END) : 0;
    const char *value = end;
    while (is_bare(value[-1]))
        value--;
    value += value < end; /* the space after the key */
    if (!is_closed || !ends_with(line, value, PAYLOAD_KEY) ||
        memchr(value, ',', (size_t)(end - value)) == NULL) {
        tc_output_bytes(text, line, size);
        return;
    }
    tc_output_bytes(text, line, (size_t)(value - line));
    tc_output_string(text, "'");
    tc_output_bytes(text, value, (size_t)(end - value));
    tc_output_string(text, "'");
    tc_output_bytes(text, end, (size_t)(line + size - end));
}

enum tc_status tc_yaml_text_read(struct tc_window *window, struct tc_output *text,
                                 struct tc_error *err) {
    tc_output_truncate(text, 0);
    while (tc_window_remaining(window) > 0 && tc_output_buffered(text) < PIECE_BYTES) {
        TC_TRY(tc_window_want(window, strlen(RECORD_START), err));
        const bool is_record = tc_window_available(window) >= strlen(RECORD_START) &&
                               memcmp(window->next, RECORD_START, strlen(RECORD_START)) == 0;
        size_t size;
        TC_TRY(tc_window_want_line(window, is_record ? TC_MAX_VALUE_BYTES : 0, &size, err));
        if (is_record)
            copy_record((const char *)window->next, size, text);
        else
            tc_output_bytes(text, window->next, size);
        window->next += size;
        TC_TRY(tc_output_check(text, err));
    }
    return TC_OK;
}

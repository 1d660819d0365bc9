#include "io/text.h"
#include "io/yaml.h"

#include <ctype.h>
#include <resolv.h>
#include <strings.h>

/* Whether any reader takes the bare text for a string. */
static bool can_be_bare(const char *bytes, size_t size) {
    static const char *const keywords[] = {"null", "true", "false"};
    for (size_t i = 0; i < TC_COUNT(keywords); i++)
        if (size == strlen(keywords[i]) && strncasecmp(bytes, keywords[i], size) == 0)
            return false;
    for (size_t i = 0; i < size; i++)
        if (!isalnum((unsigned char)bytes[i]) && strchr("_.^- ", bytes[i]) == NULL)
            return false;
    return size > 0 && (isalpha((unsigned char)bytes[0]) || bytes[0] == '_') &&
           bytes[size - 1] != ' ';
}

static void write_binary(struct tc_output *out, const char *bytes, size_t size) {
    const size_t encoded = (size + 2) / 3 * 4 + 1;
    tc_output_string(out, "!!binary ");
    char *at = tc_output_reserve(out, encoded);
    if (at != NULL)
        out->next += b64_ntop((const unsigned char *)bytes, size, at, encoded);
}

static void write_quoted(struct tc_output *out, const char *bytes, size_t size, const char *quote,
                         const struct tc_spelling *spelling) {
    tc_output_string(out, quote);
    tc_text_escape(out, bytes, size, spelling);
    tc_output_string(out, quote);
}

void tc_yaml_write_scalar(struct tc_output *out, const char *bytes, size_t size) {
    static const struct tc_spelling single = {.printable = {['\''] = "''"}};
    static const struct tc_spelling twofold = {{['"'] = "\\\"", ['\\'] = "\\\\"}, NULL, "\\u"};
    size_t printable = 0;
    while (printable < size && bytes[printable] >= ' ' && bytes[printable] <= '~')
        printable++;
    if (printable == size && can_be_bare(bytes, size))
        tc_output_bytes(out, bytes, size);
    else if (printable == size)
        write_quoted(out, bytes, size, "'", &single);
    else if (tc_text_is_utf8(bytes, size))
        write_quoted(out, bytes, size, "\"", &twofold);
    else
        write_binary(out, bytes, size);
}

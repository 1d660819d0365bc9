/* The target for names: demangling, shortening, fitting, and the escape of every format. */
#include "io/text.h"
#include "laws.h"
#include "program/names/demangle.h"

#include <string.h>

static void check_escape(tc_escape_fn *escape, struct bytes name) {
    struct tc_output *label = create_buffer();
    tc_output_string(label, "\"");
    escape(label, (const char *)name.data, name.size);
    tc_output_string(label, "\"");
    const struct bytes quoted = bytes_of(label);
    REQUIRE(tc_text_is_utf8((const char *)quoted.data, quoted.size));
    REQUIRE(strcspn((const char *)quoted.data, "\n\r\x1b") == quoted.size);
    if (escape == tc_escape_json)
        check_json(quoted);

    struct tc_output *fitted = create_buffer();
    tc_text_write_fitted(fitted, (const char *)quoted.data, quoted.size, 3 + choose_below(40));
    REQUIRE(tc_text_is_utf8(tc_output_text(fitted, NULL), bytes_of(fitted).size));
    tc_output_destroy(fitted);
    tc_output_destroy(label);
}

/* The copy has no room to spare, so that the sanitizer sees a step past either end. */
static void check_shortening(struct bytes name) {
    char *copy = malloc(name.size);
    REQUIRE(copy != NULL);
    memcpy(copy, name.data, name.size);
    REQUIRE(tc_shorten_name(copy, name.size) <= name.size);
    free(copy);
}

void fuzz_name(struct bytes input) {
    char *symbol = strndup((const char *)input.data, input.size);
    REQUIRE(symbol != NULL);
    struct tc_output *name = create_buffer();
    tc_demangle(symbol, one_in(2) ? TC_NAMES_FULL : TC_NAMES_SHORT, name);
    check_shortening(input);
    check_escape(tc_escape_text, bytes_of(name));
    for (size_t i = 0; tc_backend_at(i) != NULL; i++)
        if (tc_backend_at(i)->escape != NULL)
            check_escape(tc_backend_at(i)->escape, input);
    tc_output_destroy(name);
    free(symbol);
}

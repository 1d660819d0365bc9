/* Compilers rename a function when they copy it or link it with others, and the numbers change with
 * edits elsewhere. A piece of a function (.cold, .part.0, .resume) is not that function, so its
 * suffix stays. */
#include "program/names/demangle.h"

#include <string.h>

/* Of ".123" at `text`, if that is a whole suffix; otherwise 0. */
static size_t number_size(const char *text) {
    const size_t digits = *text == '.' ? strspn(text + 1, "0123456789") : 0;
    return digits > 0 && (text[1 + digits] == '\0' || text[1 + digits] == '.') ? 1 + digits : 0;
}

static size_t suffix_size(const char *text) {
    static const char *const words[] = {".llvm",     ".__uniq",    ".specialized",
                                        ".lto_priv", ".constprop", ".isra"};
    for (size_t i = 0; i < TC_COUNT(words); i++) {
        const size_t size = strlen(words[i]);
        if (strncmp(text, words[i], size) == 0 && number_size(text + size) > 0)
            return size + number_size(text + size);
    }
    return 0;
}

void tc_drop_copy_suffixes(const char *symbol, bool drops_bare_number, char *original) {
    for (const char *next = symbol; *next != '\0';) {
        size_t dropped = 0;
        if (*next == '.') {
            dropped = tc_max(suffix_size(next), drops_bare_number ? number_size(next) : 0);
            dropped = next > symbol ? dropped : 0;
            drops_bare_number &= dropped > 0; /* after a word, a number tells pieces apart */
        }
        if (dropped == 0)
            *original++ = *next++;
        next += dropped;
    }
    *original = '\0';
}

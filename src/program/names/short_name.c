/* A bracket that follows a name opens its arguments, and goes with all that it holds. Any other is
 * part of the name:
 *
 *     ns::(anonymous namespace)::f<int>(int) const::{lambda(char)#1}::operator()
 *     ns::(anonymous namespace)::f::{lambda#1}::operator()
 *
 *     <alloc::vec::Vec<u8> as core::ops::Drop>::drop
 *     <alloc::vec::Vec as core::ops::Drop>::drop
 */
#include "program/names/demangle.h"

#include <ctype.h>
#include <string.h>

struct scan {
    const char *next, *end;
};

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (unsigned char)byte > 127;
}

static bool is_at(const struct scan *scan, const char *text) {
    return (size_t)(scan->end - scan->next) >= strlen(text) &&
           memcmp(scan->next, text, strlen(text)) == 0;
}

static bool skip(struct scan *scan, const char *text) {
    const bool found = is_at(scan, text);
    scan->next += found ? strlen(text) : 0;
    return found;
}

/* Passes one word or other byte; an operator's name is one word, whatever brackets it holds.
 * Returns whether it was a word. */
static bool skip_token(struct scan *scan) {
    static const char *const operators[] = {"()",  "<=>", "<<=", "<<", "<=", "<",
                                            "->*", "->",  ">>=", ">>", ">=", ">"};
    const char *start = scan->next;
    while (scan->next < scan->end && is_word_byte(*scan->next))
        scan->next++;
    if (scan->next == start) {
        scan->next += is_at(scan, "->") ? 2 : 1;
        return false;
    }
    if ((size_t)(scan->next - start) != strlen("operator") ||
        memcmp(start, "operator", strlen("operator")) != 0)
        return true;
    for (size_t i = 0; i < TC_COUNT(operators); i++)
        if (skip(scan, operators[i]))
            return true;
    while (scan->next < scan->end && strchr("+-*/%^&|~!=,[]", *scan->next) != NULL &&
           !is_at(scan, "[abi:"))
        scan->next++;
    return true;
}

/* Between parentheses, < and > may be comparisons. */
static void skip_group(struct scan *scan) {
    size_t parentheses = 0;
    size_t angles = 0;
    do {
        const char byte = *scan->next;
        parentheses += byte == '(';
        parentheses -= byte == ')' && parentheses > 0;
        angles += byte == '<' && parentheses == 0;
        angles -= byte == '>' && parentheses == 0;
        skip_token(scan);
    } while (scan->next < scan->end && parentheses + angles > 0);
}

/* Passes one thing that a short name drops from after a word, if there is one. */
static bool skip_suffix(struct scan *scan) {
    if (skip(scan, "[abi:")) {
        const char *close = memchr(scan->next, ']', (size_t)(scan->end - scan->next));
        scan->next = close != NULL ? close + 1 : scan->end;
        return true;
    }
    if (is_at(scan, " <") && scan->next[-1] == '<') /* operator< <int> */
        scan->next++;
    if (is_at(scan, "::<") && !is_at(scan, "::<impl ")) /* Rust's f::<T> */
        scan->next += 2;
    const bool is_parameters = is_at(scan, "(");
    if (!is_parameters && !is_at(scan, "<"))
        return false;
    skip_group(scan);
    while (is_parameters && (skip(scan, " const") || skip(scan, " volatile") || skip(scan, " &&") ||
                             skip(scan, " &")))
        ;
    return true;
}

/* Only a template function has its return type in its name. It ends at the last space outside
 * brackets before the first "<...>(", or before the word "operator" if that comes sooner. */
static const char *skip_return_type(struct scan scan) {
    const char *const first = scan.next;
    const char *name = first;
    for (bool in_operator = false; scan.next < scan.end;) {
        if (is_at(&scan, "<") || is_at(&scan, "(")) {
            const bool is_template = is_at(&scan, "<");
            skip_group(&scan);
            if (is_template && is_at(&scan, "("))
                return name;
        } else {
            in_operator |= is_at(&scan, "operator");
            name = is_at(&scan, " ") && !in_operator && !is_at(&scan, " const::") ? scan.next + 1
                                                                                  : name;
            skip_token(&scan);
        }
    }
    return first;
}

size_t tc_shorten_name(char *name, size_t size) {
    struct scan scan = {name, name + size};
    scan.next = skip_return_type(scan);
    size_t kept = 0;
    while (scan.next < scan.end) {
        const char *token = scan.next;
        const bool is_word = skip_token(&scan);
        const size_t token_size = (size_t)(scan.next - token);
        while (is_word && skip_suffix(&scan))
            ;
        memmove(name + kept, token, token_size);
        kept += token_size;
    }
    return kept;
}

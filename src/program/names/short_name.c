/* A bracket that follows a name opens its arguments, and goes with all that it holds. Any other is
 * part of the name:
 *
 *     ns::(anonymous namespace)::f<int>(int) const::'lambda'(char)::operator()
 *     ns::(anonymous namespace)::f::'lambda'::operator()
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
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte == '\'' ||
           (unsigned char)byte > 127;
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

/* Passes an operator of an expression, if it is one that could be taken for a bracket. */
static bool skip_infix(struct scan *scan) {
    static const char *const operators[] = {"->",   " < ",  " <= ",  " <=> ",
                                            " << ", " >= ", " <<= ", " >>= "};
    for (size_t i = 0; i < TC_COUNT(operators); i++)
        if (*scan->next == operators[i][0] && skip(scan, operators[i]))
            return true;
    return false;
}

/* In "operator<<int>(", the second < opens template arguments. */
static bool is_at_less_template(struct scan scan) {
    return skip(&scan, "<<") && scan.next < scan.end && is_word_byte(*scan.next);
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
        if (!skip_infix(scan))
            scan->next++;
        return false;
    }
    if ((size_t)(scan->next - start) != strlen("operator") ||
        memcmp(start, "operator", strlen("operator")) != 0)
        return true;
    if (is_at_less_template(*scan))
        return skip(scan, "<");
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

static void skip_group_or_token(struct scan *scan) {
    if (is_at(scan, "<") || is_at(scan, "("))
        skip_group(scan);
    else
        skip_token(scan);
}

/* What follows parameters. A constraint has no closing bracket, and ends the name unless a lambda
 * follows: f<int>() requires C<T>::'lambda'()::operator()() */
static void skip_qualifiers(struct scan *scan) {
    while (skip(scan, " const") || skip(scan, " volatile") || skip(scan, " &&") || skip(scan, " &"))
        ;
    if (is_at(scan, " requires ") || is_at(scan, " [enable_if:"))
        while (scan->next < scan->end && !is_at(scan, "::'") && !is_at(scan, "::$_"))
            skip_group_or_token(scan);
}

/* Passes one thing that a short name drops from after a word, if there is one. */
static bool skip_suffix(struct scan *scan) {
    if (skip(scan, "[abi:")) {
        const char *close = memchr(scan->next, ']', (size_t)(scan->end - scan->next));
        scan->next = close != NULL ? close + 1 : scan->end;
        return true;
    }
    if (is_at(scan, "::<") && !is_at(scan, "::<impl ")) /* Rust's f::<T> */
        scan->next += 2;
    const bool is_parameters = is_at(scan, "(");
    if (!is_parameters && !is_at(scan, "<"))
        return false;
    skip_group(scan);
    if (is_parameters)
        skip_qualifiers(scan);
    return true;
}

static const char *end_of_enclosure(struct scan scan) {
    while (scan.next < scan.end && !is_at(&scan, ")"))
        skip_group_or_token(&scan);
    return scan.next;
}

/* Only a template function has its return type in its name. It ends at the last space outside
 * brackets before the last "<...>(", or before the word "operator" if that comes sooner. A pointer
 * to a function or an array encloses the name instead: void (*f<int>())(char). */
static struct scan without_return_type(struct scan scan) {
    struct scan found = scan;
    const char *name = scan.next;
    bool is_enclosed = false;
    for (bool in_operator = false; scan.next < scan.end;) {
        if (!in_operator && (skip(&scan, "(*") || skip(&scan, "(&"))) {
            while (skip(&scan, "*") || skip(&scan, "&"))
                ;
            name = scan.next;
            is_enclosed = true;
        } else if (is_at(&scan, "<")) {
            skip_group(&scan);
            if (is_at(&scan, "(") && is_enclosed)
                return (struct scan){name, end_of_enclosure(scan)};
            found.next = is_at(&scan, "(") ? name : found.next;
        } else if (is_at(&scan, "(")) {
            skip_group(&scan);
            skip_qualifiers(&scan);
            in_operator = false;
        } else if (!skip(&scan, "friend ")) {
            in_operator |= is_at(&scan, "operator");
            name = is_at(&scan, " ") && !in_operator ? scan.next + 1 : name;
            skip_token(&scan);
        }
    }
    return found;
}

size_t tc_shorten_name(char *name, size_t size) {
    struct scan scan = without_return_type((struct scan){name, name + size});
    size_t kept = 0;
    for (bool in_conversion = false; scan.next < scan.end;) {
        in_conversion |= is_at(&scan, "operator ");
        const char *token = scan.next;
        const bool ends_name = skip_token(&scan) || (in_conversion && strchr("*&", *token) != NULL);
        const size_t token_size = (size_t)(scan.next - token);
        while (ends_name && skip_suffix(&scan))
            ;
        memmove(name + kept, token, token_size);
        kept += token_size;
    }
    return kept;
}

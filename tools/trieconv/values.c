#include "values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    uint64_t factor;
};

/* Reads "1.5ms" and the like, rounded to a whole number. `units` ends with a zero row. */
static bool read_quantity(const char *text, const struct unit *units, uint64_t *value) {
    char *end;
    const long double number = strtold(text, &end);
    if (end == text || !(isdigit((unsigned char)text[0]) || text[0] == '.'))
        return false;
    for (end += *end == ' '; units->name != NULL; units++) {
        const long double scaled = number * (long double)units->factor + 0.5L;
        if (strcasecmp(end, units->name) == 0 && scaled < (long double)INT64_MAX) {
            *value = (uint64_t)scaled;
            return true;
        }
    }
    return false;
}

static bool read_whole_number(const char *text, uint64_t *value) {
    static const struct unit none[] = {{"", 1}, {0}};
    return text[strspn(text, "0123456789")] == '\0' && read_quantity(text, none, value);
}

/* The position of `text` in "a|b|c", or -1. */
static int find_choice(const char *choices, const char *text) {
    for (int position = 0; *choices != '\0'; position++, choices += *choices == '|') {
        const size_t size = strcspn(choices, "|");
        if (strlen(text) == size && strncasecmp(choices, text, size) == 0)
            return position;
        choices += size;
    }
    return -1;
}

/* An equal text is no change, which the check for repeated options goes by. */
static void store_text(const char **field, const char *text) {
    if (*field == NULL || strcmp(*field, text) != 0)
        *field = text;
}

const char *parse_text(const struct option_spec *spec, const char *text, void *field) {
    store_text(field, text);
    return text[0] == '\0' ? spec->value : NULL;
}

const char *parse_switch(const struct option_spec *spec, const char *text, void *field) {
    (void)spec;
    const int position = text == NULL ? 1 : find_choice("false|true|0|1", text);
    *(bool *)field = position % 2 == 1;
    return position < 0 ? "true or false" : NULL;
}

const char *parse_choice(const struct option_spec *spec, const char *text, void *field) {
    const int position = find_choice(spec->value, text);
    memcpy(field, &position, sizeof position);
    return position < 0 ? spec->value : NULL;
}

const char *parse_count(const struct option_spec *spec, const char *text, void *field) {
    (void)spec;
    return read_whole_number(text, field) ? NULL : "a whole number";
}

const char *parse_positive(const struct option_spec *spec, const char *text, void *field) {
    (void)spec;
    return read_whole_number(text, field) && *(uint64_t *)field > 0 ? NULL
                                                                    : "a whole number from 1";
}

const char *parse_duration(const struct option_spec *spec, const char *text, void *field) {
    static const struct unit units[] = {
        {"ns", 1},       {"", 1000},        {"us", 1000},         {"µs", 1000},
        {"ms", 1000000}, {"s", 1000000000}, {"min", 60000000000}, {0}};
    (void)spec;
    return read_quantity(text, units, field) ? NULL : "a duration such as 80ns, 5us, 1.5ms or 2s";
}

const char *parse_frequency(const struct option_spec *spec, const char *text, void *field) {
    static const struct unit units[] = {{"", 1},          {"Hz", 1},           {"kHz", 1000},
                                        {"MHz", 1000000}, {"GHz", 1000000000}, {0}};
    (void)spec;
    return read_quantity(text, units, field) && *(uint64_t *)field > 0
               ? NULL
               : "a frequency such as 2596000000 or 2.596GHz";
}

/* A later file for the same object replaces the earlier one. */
const char *parse_map(const struct option_spec *spec, const char *text, void *field) {
    (void)spec;

    const size_t digits = strspn(text, "0123456789");
    const bool is_numbered = digits > 0 && text[digits] == '=';
    const unsigned long object = is_numbered ? strtoul(text, NULL, 10) : 0;
    const char *path = is_numbered ? text + digits + 1 : text;
    if (object >= MAX_MAPS || path[0] == '\0')
        return "FILE, or N=FILE with N up to 255";
    store_text(&((struct map_files *)field)->paths[object], path);
    return NULL;
}

const char *parse_negated_switch(const struct option_spec *spec, const char *text, void *field) {
    const char *expected = parse_switch(spec, text, field);
    *(bool *)field = !*(bool *)field;
    return expected;
}

const char *parse_demangle(const struct option_spec *spec, const char *text, void *field) {
    bool is_on;
    const char *expected = parse_switch(spec, text, &is_on);
    *(enum tc_names *)field =
        is_on == (strcmp(spec->names, "demangle") == 0) ? TC_NAMES_FULL : TC_NAMES_MANGLED;
    return expected;
}

const char *parse_statistic(const struct option_spec *spec, const char *text, void *field) {
    static const char theirs[] = "none|count|min|med|90p|99p|max|sum|self|funcid|func";
    static const char ours[] = "none|count|min|median|p90|p99|max|total|self|id|name";
    const int position =
        find_choice(theirs, text) >= 0 ? find_choice(theirs, text) : find_choice(ours, text);
    const bool is_key = strcmp(spec->value, "KEY") == 0;
    memcpy(field, &position, sizeof position);
    if (position >= 0 && (is_key || position <= TC_STAT_SELF))
        return NULL;
    return is_key ? theirs + strlen("none|") : "none|count|min|med|90p|99p|max|sum|self";
}

const char *parse_order(const struct option_spec *spec, const char *text, void *field) {
    const int position = find_choice("asc|dsc|ascending|desc", text);
    *(enum tc_order *)field = position % 2 == 0 ? TC_ORDER_ASCENDING : TC_ORDER_DESCENDING;
    return position < 0 ? spec->value : NULL;
}

const char *parse_percent(const struct option_spec *spec, const char *text, void *field) {
    static const struct unit millionths[] = {{"", 1000000}, {"%", 1000000}, {0}};
    (void)spec;
    uint64_t value = 0;
    const bool valid = read_quantity(text, millionths, &value);
    struct threshold *threshold = field;
    threshold->given = true;
    threshold->percent = (double)value / 1e6;
    return valid ? NULL : "a percentage such as 10 or 2.5%";
}

const char *parse_another(const struct option_spec *spec, const char *text, void *field) {
    struct text_list *list = field;
    return list->count < MAX_REPEATS ? parse_text(spec, text, &list->items[list->count++])
                                     : "at most 256 values";
}

const char *parse_later_time(const struct option_spec *spec, const char *text, void *field) {
    const char *expected = parse_duration(spec, text, field);
    return expected == NULL && *(uint64_t *)field == 0 ? "a time after 0" : expected;
}

/* Powers of ten where it could be either, since a budget must not be passed. */
const char *parse_size(const struct option_spec *spec, const char *text, void *field) {
    static const struct unit units[] = {
        {"", 1},           {"B", 1},           {"K", 1000},      {"KB", 1000},
        {"KiB", 1 << 10},  {"M", 1000000},     {"MB", 1000000},  {"MiB", 1 << 20},
        {"G", 1000000000}, {"GB", 1000000000}, {"GiB", 1 << 30}, {0}};
    (void)spec;
    return read_quantity(text, units, field) && *(uint64_t *)field > 0
               ? NULL
               : "a size such as 200M or 1.5G";
}

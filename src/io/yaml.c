#include "io/yaml.h"

#include "base/bounds.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <resolv.h>
#include <strings.h>

#define FAIL(yaml, format, ...)                                                                    \
    TC_FAIL((yaml)->err, TC_MALFORMED, "line %zu: " format, (yaml)->event.start_mark.line + 1,     \
            __VA_ARGS__)

/* libyaml takes quadratic time over many %TAG directives, before it yields any event, and over one
 * long directive that is used often. */
static enum tc_status refuse_tag_directives(const struct tc_yaml *self) {
    enum { BUILT_IN_DIRECTIVES = 2 }; /* ! and !! */
    const yaml_parser_t *parser = &self->parser;
    const yaml_event_t *event = &self->event;
    if (parser->tag_directives.top - parser->tag_directives.start > BUILT_IN_DIRECTIVES ||
        (event->type == YAML_DOCUMENT_START_EVENT &&
         event->data.document_start.tag_directives.start != NULL))
        return TC_FAIL(self->err, TC_MALFORMED, "%%TAG directives are not supported");
    return TC_OK;
}

static int read_input(void *context, unsigned char *buffer, size_t capacity, size_t *size) {
    struct tc_yaml *self = context;
    if (refuse_tag_directives(self) != TC_OK)
        return false;
    if (self->offset - self->event_offset > TC_MAX_VALUE_BYTES) {
        tc_error_set(self->err, TC_LIMIT, "line %zu: a value is longer than %d MiB",
                     self->parser.mark.line + 1, TC_MAX_VALUE_BYTES >> 20);
        return false;
    }
    if (self->text_given == tc_output_buffered(self->text)) {
        const uint64_t before = tc_window_offset(&self->window);
        if (tc_yaml_text_read(&self->window, self->text, self->err) != TC_OK)
            return false;
        self->text_given = 0;
        if (self->progress != NULL)
            tc_progress_advance(self->progress, tc_window_offset(&self->window) - before);
    }
    *size = tc_min(capacity, tc_output_buffered(self->text) - self->text_given);
    memcpy(buffer, tc_output_text(self->text, NULL) + self->text_given, *size);
    self->text_given += *size;
    self->offset += *size;
    return true;
}

static enum tc_status advance(struct tc_yaml *self) {
    const yaml_parser_t *parser = &self->parser;
    yaml_event_delete(&self->event);
    self->err->code = TC_OK;
    self->event_offset = self->offset;
    if (yaml_parser_parse(&self->parser, &self->event))
        return refuse_tag_directives(self);
    if (self->err->code != TC_OK)
        return self->err->code;
    if (parser->problem == NULL)
        return TC_FAIL_NOMEM(self->err);
    if (parser->error == YAML_READER_ERROR)
        return TC_FAIL(self->err, TC_MALFORMED, "byte %zu: not YAML text: %s",
                       parser->problem_offset, parser->problem);
    return TC_FAIL(self->err, TC_MALFORMED, "line %zu: bad YAML (cut short? a tab?): %s",
                   parser->problem_mark.line + 1, parser->problem);
}

/* NULL if the event is no scalar. */
static const char *scalar(const struct tc_yaml *self) {
    return self->event.type == YAML_SCALAR_EVENT ? (const char *)self->event.data.scalar.value
                                                 : NULL;
}

static bool is_blank(const struct tc_yaml *self) {
    return scalar(self) != NULL && scalar(self)[0] == '\0';
}

static enum tc_status fail_to_find(struct tc_yaml *self, const char *expected) {
    if (scalar(self) == NULL)
        return FAIL(self, "%s should be %s", self->key, expected);
    return FAIL(self, "%s should be %s, not '%.40s'", self->key, expected, scalar(self));
}

static enum tc_status read_documents(struct tc_yaml *self, tc_yaml_value_fn *read, void *context) {
    while (self->event.type != YAML_STREAM_END_EVENT) {
        const bool at_value = self->event.type == YAML_DOCUMENT_START_EVENT;
        TC_TRY(advance(self));
        self->key = "the document";
        if (at_value && !is_blank(self))
            TC_TRY(read(self, context));
    }
    return TC_OK;
}

enum tc_status tc_yaml_read(const struct tc_input *input, tc_yaml_value_fn *read, void *context,
                            struct tc_progress *progress, struct tc_error *err) {
    struct tc_yaml self = {.progress = progress, .err = err};
    if (!yaml_parser_initialize(&self.parser))
        return TC_FAIL_NOMEM(err);
    yaml_parser_set_input(&self.parser, read_input, &self);
    tc_window_seek(&self.window, input, 0, input->size);
    enum tc_status status = tc_output_create_memory(&self.text, err);
    if (status == TC_OK)
        status = read_documents(&self, read, context);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    tc_output_destroy(self.text);
    tc_window_deinit(&self.window);
    return status;
}

enum tc_status tc_yaml_list(struct tc_yaml *yaml, tc_yaml_value_fn *read, void *context) {
    if (is_blank(yaml))
        return TC_OK;
    if (yaml->event.type != YAML_SEQUENCE_START_EVENT)
        return fail_to_find(yaml, "a list");
    for (;;) {
        TC_TRY(advance(yaml));
        if (yaml->event.type == YAML_SEQUENCE_END_EVENT)
            return TC_OK;
        yaml->key = "each item";
        TC_TRY(read(yaml, context));
    }
}

/* The word's index in `words`, or that of the final NULL if it is not there. */
static size_t find_word(const char *const *words, const char *word) {
    size_t i = 0;
    while (words[i] != NULL && (word == NULL || strcasecmp(words[i], word) != 0))
        i++;
    return i;
}

enum tc_status tc_yaml_mapping(struct tc_yaml *yaml, const char *const *keys, size_t required,
                               tc_yaml_field_fn *read, void *context) {
    if (yaml->event.type != YAML_MAPPING_START_EVENT)
        return fail_to_find(yaml, "a mapping");
    const size_t line = yaml->event.start_mark.line + 1;
    uint32_t seen = 0;
    for (;;) {
        TC_TRY(advance(yaml));
        if (yaml->event.type == YAML_MAPPING_END_EVENT)
            break;
        const size_t key = find_word(keys, scalar(yaml));
        if (keys[key] == NULL)
            return FAIL(yaml, "unknown key '%.40s'", scalar(yaml) != NULL ? scalar(yaml) : "");
        if ((seen & 1U << key) != 0)
            return FAIL(yaml, "%s is given twice", keys[key]);
        seen |= 1U << key;
        yaml->key = keys[key];
        TC_TRY(advance(yaml));
        TC_TRY(read(yaml, key, context));
    }
    for (size_t key = 0; key < required; key++)
        if ((seen & 1U << key) == 0)
            return TC_FAIL(yaml->err, TC_MALFORMED, "line %zu: %s is missing", line, keys[key]);
    return TC_OK;
}

enum tc_status tc_yaml_number(struct tc_yaml *yaml, uint64_t most, uint64_t *value) {
    const char *text = scalar(yaml) != NULL ? scalar(yaml) : "";
    const bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    char *end;
    errno = 0;
    const uint64_t size = strtoull(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)digits[0]) || *end != '\0')
        return fail_to_find(yaml, "a whole number");
    if (errno != 0 || size > (negative ? most / 2 + 1 : most))
        return FAIL(yaml, "%s is %.40s; the most is %" PRIu64, yaml->key, text, most);
    *value = (negative ? 0 - size : size) & (negative ? most : UINT64_MAX);
    return TC_OK;
}

enum tc_status tc_yaml_switch(struct tc_yaml *yaml, bool *value) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    const size_t position = find_word(words, scalar(yaml));
    *value = position % 2 == 1;
    return words[position] != NULL ? TC_OK : fail_to_find(yaml, "true or false");
}

enum tc_status tc_yaml_choice(struct tc_yaml *yaml, const char *const *choices, uint8_t *position) {
    *position = (uint8_t)find_word(choices, scalar(yaml));
    if (choices[*position] != NULL)
        return TC_OK;
    char list[256] = "one of";
    for (size_t i = 0; choices[i] != NULL; i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), " %s", choices[i]);
    return fail_to_find(yaml, list);
}

enum tc_status tc_yaml_bytes(struct tc_yaml *yaml, struct tc_output *bytes) {
    if (scalar(yaml) == NULL)
        return fail_to_find(yaml, "text");
    const char *tag = (const char *)yaml->event.data.scalar.tag;
    const size_t size = yaml->event.data.scalar.length;
    tc_output_truncate(bytes, 0);
    tc_output_bytes(bytes, scalar(yaml), size);
    TC_TRY(tc_output_check(bytes, yaml->err));
    if (tag == NULL || strcmp(tag, "tag:yaml.org,2002:binary") != 0)
        return TC_OK;
    const int decoded = b64_pton(scalar(yaml), (unsigned char *)bytes->begin, size);
    tc_output_truncate(bytes, (size_t)decoded);
    return decoded >= 0 ? TC_OK : fail_to_find(yaml, "base64");
}

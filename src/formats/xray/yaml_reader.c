/* XRay's YAML traces, as llvm-xray and trieconv write them or people type them. */
#include "formats/xray/yaml.h"

#include "event/stored_events.h"
#include "io/yaml.h"

#include <ctype.h>

const char *const tc_yaml_event_kinds[] = {"function-enter",
                                           "function-exit",
                                           "function-tail-exit",
                                           "function-enter-arg",
                                           "custom-event",
                                           "typed-event",
                                           NULL};

enum { KIND, TSC, TYPE, FUNC_ID, FUNCTION, ARGS, CPU, THREAD, PROCESS, DATA, RECORD_KEYS };

struct reading {
    struct tc_event_writer writer;
    struct tc_log *log;
    bool has_header;
    /* The record being read. */
    uint8_t kind;
    uint64_t numbers[RECORD_KEYS];
    struct tc_event events[1 + TC_MAX_ARGUMENTS];
    size_t event_count;
    struct tc_output *name, *data;
};

static bool recognizes(const uint8_t *head, size_t size) {
    static const char *const openings[] = {
        "---", "%YAML", "header:", "records:", "\"header\"", "\"records\""};
    const char *text = (const char *)head;
    const char *end = text + size;
    text += tc_mark_size(head, size);
    for (bool in_comment = false; text < end; text++) {
        in_comment = *text == '#' || (in_comment && *text != '\n');
        if (!in_comment && !isspace((unsigned char)*text) && *text != '{')
            break;
    }
    const size_t left = (size_t)(end - text);
    for (size_t i = 0; i < TC_COUNT(openings); i++) {
        const size_t last = strlen(openings[i]) - 1;
        if (tc_starts_with(text, left, openings[i]) &&
            !tc_starts_with(text + last, left - last, "::"))
            return true;
    }
    return false;
}

static enum tc_status read_argument(struct tc_yaml *yaml, void *context) {
    struct reading *self = context;
    if (self->event_count > TC_MAX_ARGUMENTS)
        return TC_FAIL(yaml->err, TC_LIMIT, "line %zu: a call has more than %d arguments",
                       yaml->event.start_mark.line + 1, TC_MAX_ARGUMENTS);
    struct tc_event *argument = &self->events[self->event_count];
    *argument =
        (struct tc_event){.position = (uint8_t)self->event_count++, .kind = TC_EVENT_ARGUMENT};
    return tc_yaml_number(yaml, UINT64_MAX, &argument->value);
}

static enum tc_status read_record_field(struct tc_yaml *yaml, size_t key, void *context) {
    struct reading *self = context;
    switch (key) {
    case KIND:
        return tc_yaml_choice(yaml, tc_yaml_event_kinds, &self->kind);
    case FUNCTION:
        return tc_yaml_bytes(yaml, self->name);
    case DATA:
        return tc_yaml_bytes(yaml, self->data);
    case ARGS:
        return tc_yaml_list(yaml, read_argument, self);
    case TYPE:
    case CPU:
        return tc_yaml_number(yaml, UINT16_MAX, &self->numbers[key]);
    default:
        return tc_yaml_number(yaml, key == TSC ? UINT64_MAX : UINT32_MAX, &self->numbers[key]);
    }
}

/* Where there is no name, the field holds the id, "#id" or "@(address)". */
static enum tc_status note_name(struct reading *self, uint32_t function, struct tc_error *err) {
    size_t size;
    const char *name = tc_output_text(self->name, &size);
    if (strspn(name, "-0123456789") == size || name[0] == '#' || name[0] == '@')
        return TC_OK;
    return tc_log_name_function(self->log, function, &(struct tc_symbol){.name = name}, err);
}

static enum tc_status read_record(struct tc_yaml *yaml, void *context) {
    static const char *const keys[] = {"kind", "tsc",    "type",    "func-id", "function", "args",
                                       "cpu",  "thread", "process", "data",    NULL};
    struct reading *self = context;
    const size_t line = yaml->event.start_mark.line + 1;
    memset(self->numbers, 0, sizeof self->numbers);
    self->event_count = 1;
    tc_output_truncate(self->name, 0);
    tc_output_truncate(self->data, 0);
    TC_TRY(tc_yaml_mapping(yaml, keys, 2, read_record_field, self));

    const uint32_t function = (uint32_t)self->numbers[FUNC_ID];
    struct tc_instant instant = {.typed = self->kind == TC_YAML_TYPED_EVENT,
                                 .type = (uint16_t)self->numbers[TYPE]};
    instant.data = tc_output_text(self->data, &instant.size);
    uint8_t kind = self->kind >= TC_YAML_CUSTOM_EVENT ? TC_EVENT_INSTANT : self->kind;
    if (kind == TC_EVENT_ENTER && self->event_count > 1)
        kind = TC_EVENT_ENTER_WITH_ARGUMENTS;
    if (kind != TC_EVENT_INSTANT && function == 0)
        return TC_FAIL(yaml->err, TC_MALFORMED, "line %zu: func-id is missing, or 0", line);
    if (kind != TC_EVENT_INSTANT)
        TC_TRY(note_name(self, function, yaml->err));
    tc_event_store(self->events, self->numbers[TSC], function, (uint16_t)self->numbers[CPU], kind);
    const struct tc_thread_id thread = {(uint32_t)self->numbers[PROCESS],
                                        (uint32_t)self->numbers[THREAD]};
    return tc_event_writer_add(&self->writer, thread, self->events,
                               kind == TC_EVENT_ENTER_WITH_ARGUMENTS ? self->event_count : 1,
                               &instant, yaml->err);
}

static enum tc_status read_header_field(struct tc_yaml *yaml, size_t key, void *context) {
    enum { VERSION, MODE, CONSTANT_TSC, NONSTOP_TSC, FREQUENCY };
    struct tc_log *log = context;
    if (key == CONSTANT_TSC || key == NONSTOP_TSC)
        return tc_yaml_switch(yaml, key == CONSTANT_TSC ? &log->timer.is_constant
                                                        : &log->timer.is_nonstop);
    if (key == FREQUENCY)
        return tc_yaml_number(yaml, UINT64_MAX, &log->timer.hz);
    uint64_t value;
    TC_TRY(tc_yaml_number(yaml, UINT16_MAX, &value));
    *(key == VERSION ? &log->header.version : &log->header.mode) = (uint16_t)value;
    return TC_OK;
}

static enum tc_status read_part(struct tc_yaml *yaml, size_t key, void *context) {
    static const char *const keys[] = {"version",         "type", "constant-tsc", "nonstop-tsc",
                                       "cycle-frequency", NULL};
    struct reading *self = context;
    if (key == 0)
        return tc_yaml_list(yaml, read_record, self);
    const uint64_t earlier_hz = self->log->timer.hz;
    TC_TRY(tc_yaml_mapping(yaml, keys, 0, read_header_field, self->log));
    if (self->has_header && self->log->timer.hz != earlier_hz)
        return TC_FAIL(yaml->err, TC_MALFORMED,
                       "its documents differ in cycle-frequency; pass them as separate files");
    self->has_header = true;
    return TC_OK;
}

static enum tc_status read_document(struct tc_yaml *yaml, void *context) {
    static const char *const keys[] = {"records", "header", NULL};
    if (yaml->event.type == YAML_SEQUENCE_START_EVENT)
        return TC_FAIL(yaml->err, TC_MALFORMED,
                       "this YAML is a list, as a map is, and not a trace; pass a map with -m");
    return tc_yaml_mapping(yaml, keys, 1, read_part, context);
}

static enum tc_status index_file(struct tc_log *log, const struct tc_work *work,
                                 struct tc_error *err) {
    struct reading reading = {.writer = {.log = log}, .log = log};
    struct tc_progress progress = {.work = work, .stage = "parsing", .total = log->input.size};
    log->header.presence = TC_QUOTED_XRAY_HEADER;
    enum tc_status status = tc_output_create_memory(&reading.name, err);
    if (status == TC_OK)
        status = tc_output_create_memory(&reading.data, err);
    if (status == TC_OK)
        status = tc_yaml_read(&log->input, read_document, &reading, &progress, err);
    if (status == TC_OK)
        status = tc_event_writer_flush(&reading.writer, err);
    tc_progress_end(&progress);
    tc_event_writer_deinit(&reading.writer);
    tc_output_destroy(reading.name);
    tc_output_destroy(reading.data);
    return status;
}

const struct tc_reader tc_yaml_reader = {.name = "XRay YAML",
                                         .recognizes = recognizes,
                                         .index = index_file,
                                         .decode = tc_decode_stored_events};

/* Finds the events in Chrome JSON with yajl, and gathers each one's fields. They are the objects of
 * the array that is the whole file, or its "traceEvents". */
#include "formats/chrome/json_events.h"

#include "formats/chrome/json_memory.h"

#include <yajl/yajl_parse.h>

enum { MAX_NESTING = 1000, NO_FIELD = -1, EVENTS_KEY = -2, BEGINNING_KEY = -3 };

struct parser {
    struct tc_json_file *file;
    struct tc_json_fields fields;
    yajl_handle yajl;
    struct tc_json_memory memory;
    uint64_t offset; /* of the bytes being parsed */
    int depth;
    int events_depth; /* inside the array of events; 0 outside */
    bool in_arguments, is_bare;
    int key;
    enum tc_status status;
    struct tc_error *err;
};

/* yajl goes on while a callback returns true. */
static int proceed(struct parser *self, enum tc_status status) {
    self->status = status;
    return status == TC_OK;
}

#define IS(word) (size == sizeof(word) - 1 && memcmp(key, word, sizeof(word) - 1) == 0)

static int event_field(const unsigned char *key, size_t size) {
    if (size == 2)
        return IS("ph") ? TC_JSON_PH : IS("ts") ? TC_JSON_TS : NO_FIELD;
    if (size == 4)
        return IS("name") ? TC_JSON_NAME : IS("args") ? TC_JSON_ARGS : NO_FIELD;
    if (IS("pid") || IS("tid"))
        return key[0] == 'p' ? TC_JSON_PID : TC_JSON_TID;
    return IS("dur") ? TC_JSON_DUR : IS("cat") ? TC_JSON_CAT : NO_FIELD;
}

static int argument_field(const unsigned char *key, size_t size) {
    if (size == 4)
        return IS("name") ? TC_JSON_ARG_NAME : IS("data") ? TC_JSON_DATA : NO_FIELD;
    if (IS("detail"))
        return TC_JSON_DETAIL;
    return IS("count") ? TC_JSON_COUNT : IS("avg ms") ? TC_JSON_AVERAGE : NO_FIELD;
}

static int on_key(void *context, const unsigned char *key, size_t size) {
    struct parser *self = context;
    self->key = NO_FIELD;
    if (self->events_depth == 0 && self->depth == 1) {
        self->key = IS("traceEvents")       ? EVENTS_KEY
                    : IS("beginningOfTime") ? BEGINNING_KEY
                                            : NO_FIELD;
        self->file->writes_parents_first |= IS("displayTimeUnit");
    } else if (self->events_depth != 0 && self->depth == self->events_depth + 1) {
        self->key = event_field(key, size);
        self->fields.present |= 1U << TC_JSON_FIELDS; /* it is not "{}" */
    } else if (self->in_arguments && self->depth == self->events_depth + 2) {
        self->key = argument_field(key, size);
    }
    return true;
}

/* Numbers and strings alike, since some writers quote their numbers. */
static int on_number(void *context, const char *text, size_t size) {
    struct parser *self = context;
    const int field = self->key == BEGINNING_KEY ? TC_JSON_TS : self->key;
    if (field < 0)
        return true;
    size = tc_min(size, TC_MAX_NAME_BYTES);
    self->fields.texts[field].count = 0;
    if (TC_RESERVE(&self->fields.texts[field], size + 1, self->err) != TC_OK)
        return proceed(self, TC_NOMEM);
    *(char *)mempcpy(self->fields.texts[field].items, text, size) = '\0';
    self->fields.texts[field].count = size;
    self->fields.present |= 1U << field;
    int64_t ns;
    if (self->key == BEGINNING_KEY && tc_json_parse_time(self->fields.texts[field].items, &ns) &&
        ns > 0)
        self->file->beginning_unix_ns = (uint64_t)ns;
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t size) {
    return on_number(context, (const char *)text, size);
}

static int descend(struct parser *self) {
    self->key = NO_FIELD;
    return ++self->depth <= MAX_NESTING ||
           proceed(self,
                   TC_FAIL(self->err, TC_LIMIT, "JSON nested more than %d deep", MAX_NESTING));
}

static int on_array(void *context) {
    struct parser *self = context;
    self->is_bare |= self->depth == 0;
    self->file->is_trace |= self->key == EVENTS_KEY;
    if (self->depth == 0 || self->key == EVENTS_KEY)
        self->events_depth = self->depth + 1;
    return descend(self);
}

static int on_array_end(void *context) {
    struct parser *self = context;
    self->events_depth = self->depth-- == self->events_depth ? 0 : self->events_depth;
    self->key = NO_FIELD;
    return true;
}

static int on_object(void *context) {
    struct parser *self = context;
    self->in_arguments |= self->key == TC_JSON_ARGS;
    if (self->depth == self->events_depth)
        self->fields.present = 0;
    return descend(self);
}

static int on_object_end(void *context) {
    struct parser *self = context;
    self->key = NO_FIELD;
    self->depth--;
    self->in_arguments &= self->depth > self->events_depth + 1;
    if (self->events_depth == 0 || self->depth != self->events_depth || self->fields.present == 0)
        return true;
    self->file->is_trace |= (self->fields.present & 1U << TC_JSON_PH) != 0;
    if (!self->file->is_trace)
        return false; /* some other array of objects, such as compile_commands.json */
    bool sound;
    const enum tc_status status = tc_json_take_event(self->file, &self->fields, &sound, self->err);
    if (status == TC_OK && !sound)
        tc_repairs_note(&self->file->log->repairs, TC_REPAIR_DAMAGE,
                        self->offset + yajl_get_bytes_consumed(self->yajl));
    return proceed(self, status);
}

static void start(struct parser *self) {
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_array_end};
    yajl_alloc_funcs allocator = tc_json_memory_reset(&self->memory, self->err);
    self->yajl = yajl_alloc(&callbacks, &allocator, self);
    yajl_config(self->yajl, yajl_dont_validate_strings, 1); /* they are escaped when written */
    self->depth = self->events_depth = 0;
}

/* Writers that stream leave a comma before the "]". yajl stops there, so a new one is led up to it.
 */
static void resume_at_bracket(struct parser *self) {
    const char *opening = self->is_bare ? "[" : "{\"traceEvents\":[";
    start(self);
    yajl_parse(self->yajl, (const unsigned char *)opening, strlen(opening));
}

static enum tc_status parse(struct parser *self, struct tc_window *window,
                            struct tc_progress *progress) {
    struct tc_repairs *repairs = &self->file->log->repairs;
    start(self);
    TC_TRY(tc_window_want(window, 1, self->err));
    window->next +=
        window->next[0] == (uint8_t)TC_BYTE_ORDER_MARK[0] ? strlen(TC_BYTE_ORDER_MARK) : 0;
    while (tc_window_remaining(window) > 0) {
        /* yajl scans an unfinished value anew for each piece, so pieces grow with its buffer. */
        TC_TRY(tc_window_want(window, self->memory.largest_bytes, self->err));
        self->offset = tc_window_offset(window);
        const yajl_status result =
            yajl_parse(self->yajl, window->next, tc_window_available(window));
        const size_t used = result == yajl_status_ok ? tc_window_available(window)
                                                     : yajl_get_bytes_consumed(self->yajl);
        window->next += used;
        tc_progress_advance(progress, used);
        if (result == yajl_status_client_canceled)
            return self->status;
        if (result == yajl_status_ok)
            continue;
        if (used == 0 || window->next[-1] != ']' || self->events_depth == 0 ||
            self->depth != self->events_depth) {
            tc_repairs_note(repairs, TC_REPAIR_DAMAGE, tc_max(tc_window_offset(window), 1));
            return TC_OK;
        }
        window->next--;
        resume_at_bracket(self);
    }
    if (self->depth > self->is_bare) /* a bare array need not be closed */
        tc_repairs_note(repairs, TC_REPAIR_CUT_SHORT, window->limit);
    return TC_OK;
}

static enum tc_status parse_or_give_up(struct parser *self, struct tc_window *window,
                                       struct tc_progress *progress) {
    if (setjmp(self->memory.exhausted) != 0)
        return self->err->code;
    return parse(self, window, progress);
}

enum tc_status tc_json_parse(struct tc_json_file *file, struct tc_progress *progress,
                             struct tc_error *err) {
    struct parser parser = {.file = file, .key = NO_FIELD, .err = err};
    struct tc_window window = {0};
    tc_window_seek(&window, &file->log->input, 0, file->log->input.size);
    const enum tc_status status = parse_or_give_up(&parser, &window, progress);
    tc_window_deinit(&window);
    tc_arena_deinit(&parser.memory.arena);
    for (size_t i = 0; i < TC_JSON_FIELDS; i++)
        free(parser.fields.texts[i].items);
    tc_table_deinit(&parser.fields.plain_names);
    return status;
}

/* What one event of Chrome JSON means. Counters, flows, samples and most async events are no calls.
 */
#include "formats/chrome/json_events.h"

#include <ctype.h>
#include <zlib.h>

#define TOTAL_PREFIX "Total "
#define MOST_NS (INT64_MAX / 2) /* so that a start and a duration add up */

bool tc_json_parse_time(const char *text, int64_t *ns) {
    const bool negative = *text == '-';
    const char *digits = text + negative;
    const char *end = digits;
    long whole_digits = -1;
    for (; isdigit((unsigned char)*end) || (*end == '.' && whole_digits < 0); end++)
        whole_digits = *end == '.' ? end - digits : whole_digits;
    char *rest = (char *)end;
    const long exponent = *end == 'e' || *end == 'E' ? strtol(end + 1, &rest, 10) : 0;
    if (end == digits || *rest != '\0' || exponent > 100 || exponent < -100)
        return false;
    int64_t value = 0;
    for (long left = (whole_digits < 0 ? end - digits : whole_digits) + exponent + 3; left > 0;
         left--) {
        digits += digits < end && *digits == '.';
        if (value > MOST_NS / 10 - 1)
            return false;
        value = 10 * value + (digits < end ? *digits++ - '0' : 0);
    }
    *ns = negative ? -value : value;
    return true;
}

static bool has(const struct tc_json_fields *fields, enum tc_json_field field) {
    return (fields->present & 1U << field) != 0;
}

static const char *text_of(const struct tc_json_fields *fields, enum tc_json_field field) {
    return has(fields, field) ? fields->texts[field].items : "";
}

static enum tc_status note_name(struct tc_json_file *file, struct tc_json_subject subject,
                                const char *name, struct tc_error *err) {
    const char *copy = tc_arena_copy(&file->log->strings, name, strlen(name));
    struct tc_entry *entry;
    if (copy == NULL)
        return TC_FAIL_NOMEM(err);
    TC_TRY(tc_table_intern(&file->names, &subject, sizeof subject, 0, &entry, err));
    entry->value = file->labels.count;
    return TC_PUSH(&file->labels, copy, err);
}

/* An id that is no 32-bit number is a label, and gets a number from its text. */
static uint32_t parse_id(const char *text, bool *is_label) {
    uint64_t id = 0;
    const char *digit = text;
    for (; isdigit((unsigned char)*digit) && id <= UINT32_MAX; digit++)
        id = 10 * id + (uint64_t)(*digit - '0');
    if (digit > text && *digit == '.') /* 7.0, from writers that hold ids as floats */
        digit += 1 + strspn(digit + 1, "0");
    *is_label = *digit != '\0' || id > UINT32_MAX;
    return *is_label ? (uint32_t)(crc32_z(0, (const Bytef *)text, strlen(text)) >> 2 | 1U << 30)
                     : (uint32_t)id;
}

/* Where the tid is missing, the pid stands for it. */
static enum tc_status find_thread(struct tc_json_file *file, const struct tc_json_fields *fields,
                                  struct tc_json_thread **thread, struct tc_error *err) {
    const char *pid = text_of(fields, TC_JSON_PID);
    const char *tid = has(fields, TC_JSON_TID) ? text_of(fields, TC_JSON_TID) : pid;
    bool labels[2];
    const struct tc_thread_id id = {parse_id(pid, &labels[0]), parse_id(tid, &labels[1])};
    struct tc_log_thread *found;
    TC_TRY(tc_log_thread(file->log, id, &found, err));
    const size_t number = (size_t)(found - file->log->threads.items);
    if (number == file->threads.count) {
        TC_TRY(TC_PUSH(&file->threads, (struct tc_json_thread){0}, err));
        if (labels[0])
            TC_TRY(note_name(file, (struct tc_json_subject){true, id.pid, 0}, pid, err));
        if (labels[1])
            TC_TRY(note_name(file, (struct tc_json_subject){false, id.pid, id.tid}, tid, err));
    }
    *thread = &file->threads.items[number];
    return TC_OK;
}

static enum tc_status take_metadata(struct tc_json_file *file, const struct tc_json_fields *fields,
                                    struct tc_error *err) {
    bool is_label;
    const uint32_t pid = parse_id(text_of(fields, TC_JSON_PID), &is_label);
    const char *name = text_of(fields, TC_JSON_ARG_NAME);
    if (strcmp(text_of(fields, TC_JSON_NAME), "process_name") == 0)
        return note_name(file, (struct tc_json_subject){true, pid, 0}, name, err);
    if (strcmp(text_of(fields, TC_JSON_NAME), "thread_name") != 0)
        return TC_OK;
    const struct tc_json_subject thread =
        has(fields, TC_JSON_TID)
            ? (struct tc_json_subject){false, pid,
                                       parse_id(text_of(fields, TC_JSON_TID), &is_label)}
            : (struct tc_json_subject){false, TC_ANY_PID, pid};
    return note_name(file, thread, name, err);
}

static enum tc_status find_function(struct tc_json_file *file, struct tc_json_fields *fields,
                                    uint32_t *function, struct tc_error *err) {
    const char *name =
        text_of(fields, TC_JSON_NAME)[0] != '\0' ? text_of(fields, TC_JSON_NAME) : "(no name)";
    const char *detail = text_of(fields, TC_JSON_DETAIL);
    if (detail[0] != '\0')
        return tc_store_symbol(file->log->store,
                               &(struct tc_symbol){.name = name, .detail = detail}, function, err);
    struct tc_entry *known;
    TC_TRY(tc_table_intern(&fields->plain_names, name, strlen(name), 0, &known, err));
    *function = (uint32_t)known->value;
    if (*function == 0)
        TC_TRY(tc_store_name(file->log->store, name, strlen(name), function, err));
    known->value = *function;
    return TC_OK;
}

/* Our own instants have their payload in "data"; others are known by name and detail. */
static enum tc_status keep_instant(struct tc_json_file *file, const struct tc_json_fields *fields,
                                   uint32_t *index, struct tc_error *err) {
    const char *data =
        has(fields, TC_JSON_DATA)
            ? tc_arena_format(&file->payloads, "%s", text_of(fields, TC_JSON_DATA))
            : tc_arena_format(&file->payloads, "%s%s%s", text_of(fields, TC_JSON_NAME),
                              has(fields, TC_JSON_DETAIL) ? ": " : "",
                              text_of(fields, TC_JSON_DETAIL));
    if (data == NULL)
        return TC_FAIL_NOMEM(err);
    *index = (uint32_t)file->instants.count;
    return TC_PUSH(&file->instants, ((struct tc_instant){.data = data, .size = strlen(data)}), err);
}

static bool is_total(const struct tc_json_fields *fields, const struct tc_json_event *event) {
    return event->start_ns == 0 && has(fields, TC_JSON_COUNT) && has(fields, TC_JSON_AVERAGE) &&
           strncmp(text_of(fields, TC_JSON_NAME), TOTAL_PREFIX, strlen(TOTAL_PREFIX)) == 0;
}

static enum tc_status take_total(struct tc_json_file *file, const struct tc_json_fields *fields,
                                 const struct tc_json_event *event, struct tc_error *err) {
    if (event->phase != 'X')
        return TC_OK;
    file->log->has_totals = true;
    return tc_store_total(file->log->store, text_of(fields, TC_JSON_NAME) + strlen(TOTAL_PREFIX),
                          strtoull(text_of(fields, TC_JSON_COUNT), NULL, 10),
                          (uint64_t)event->end_ns, err);
}

enum tc_status tc_json_take_event(struct tc_json_file *file, struct tc_json_fields *fields,
                                  bool *sound, struct tc_error *err) {
    struct tc_json_event event = {.phase = text_of(fields, TC_JSON_PH)[0]};
    const uint32_t open_async = fields->open_async;
    fields->open_async = 0;
    *sound = event.phase != '\0';
    if (event.phase == 'M')
        return take_metadata(file, fields, err);
    if (!*sound || strchr("XBEiIRbe", event.phase) == NULL)
        return TC_OK;
    int64_t duration = 0;
    *sound = tc_json_parse_time(text_of(fields, TC_JSON_TS), &event.start_ns) &&
             (event.phase != 'X' ||
              (tc_json_parse_time(text_of(fields, TC_JSON_DUR), &duration) && duration >= 0));
    event.end_ns = event.start_ns + duration;
    if (!*sound)
        return TC_OK;
    if (is_total(fields, &event))
        return take_total(file, fields, &event, err);

    switch (event.phase) {
    case 'b': /* LLVM writes a header's Source as a pair, the end directly after the begin */
        fields->async_start_ns = event.start_ns;
        return strcmp(text_of(fields, TC_JSON_CAT), text_of(fields, TC_JSON_NAME)) == 0
                   ? find_function(file, fields, &fields->open_async, err)
                   : TC_OK;
    case 'e':
        if (open_async == 0 || fields->async_start_ns > event.end_ns)
            return TC_OK;
        event = (struct tc_json_event){fields->async_start_ns, event.end_ns, open_async, 0, 'b'};
        break;
    case 'X':
    case 'B':
        TC_TRY(find_function(file, fields, &event.function, err));
        break;
    case 'E':
        break;
    default:
        event.phase = 'i';
        TC_TRY(keep_instant(file, fields, &event.function, err));
    }
    struct tc_json_thread *thread;
    TC_TRY(find_thread(file, fields, &thread, err));
    event.order = (uint32_t)thread->events.count;
    file->earliest_ns = event.start_ns < file->earliest_ns ? event.start_ns : file->earliest_ns;
    return TC_PUSH(&thread->events, event, err);
}

/* pprof's profile.proto: a sample for each stack, with its calls and self time. Function i is
 * location i + 1. Fields may come in any order, so each string is written when it is first needed.
 */
#include "analysis/deep_stacks.h"
#include "backend/writing.h"
#include "formats/protobuf.h"

enum {
    SAMPLE_TYPE = 1,
    SAMPLE = 2,
    MAPPING = 3,
    LOCATION = 4,
    FUNCTION = 5,
    STRING = 6,
    TIME_NANOS = 9,
    DEFAULT_SAMPLE_TYPE = 14
};
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum {
    ANY_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9
};
enum {
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
    FUNCTION_LINE = 5
};

enum { MESSAGE_BYTES = 24 * TC_PROTO_FIELD_BYTES, LOCATION_ID_BYTES = 5 };

struct writing {
    const struct tc_profile *profile;
    struct tc_output *out;
    struct tc_output *text; /* the next string */
    uint64_t string_count;
    struct tc_table files; /* to their strings' numbers */
};

/* Returns the string's number. */
static uint64_t add_bytes(struct writing *self, const char *bytes, size_t size) {
    char *at = tc_output_reserve(self->out, TC_PROTO_FIELD_BYTES + size);
    if (at != NULL)
        self->out->next = tc_proto_bytes(at, STRING, bytes, size);
    return self->string_count++;
}

static uint64_t add_text(struct writing *self) {
    const uint64_t number = add_bytes(self, self->text->begin, tc_output_buffered(self->text));
    tc_output_truncate(self->text, 0);
    return number;
}

static uint64_t add_string(struct writing *self, const char *string) {
    tc_write_escaped(tc_escape_text, string, self->text);
    return add_text(self);
}

/* A message of fields 1 and 2: a type and its unit, a label and its text, a function and its line.
 */
static char *put_pair(char *at, unsigned field, uint64_t first, uint64_t second) {
    char *pair = tc_proto_open(at, field);
    return tc_proto_close(pair, tc_proto_number(tc_proto_number(pair, 1, first), 2, second));
}

static void write_heading(struct writing *self) {
    const struct tc_profile *profile = self->profile;
    add_string(self, "");
    const uint64_t calls = add_string(self, "calls");
    const uint64_t count = add_string(self, "count");
    const uint64_t time = add_string(self, "time");
    const uint64_t unit = add_string(self, tc_in_ticks(profile) ? "ticks" : "nanoseconds");
    const uint64_t program = add_string(self, tc_profile_thread_count(profile) > 0
                                                  ? tc_profile_thread(profile, 0)->process_name
                                                  : "");
    char *at = tc_output_reserve(self->out, MESSAGE_BYTES);
    if (at == NULL)
        return;
    at = put_pair(put_pair(at, SAMPLE_TYPE, calls, count), SAMPLE_TYPE, time, unit);
    at = tc_proto_number(at, DEFAULT_SAMPLE_TYPE,
                         tc_profile_options(profile)->weight == TC_WEIGHT_COUNT ? calls : time);
    char *mapping = tc_proto_open(
        tc_proto_number(at, TIME_NANOS, tc_trace_origin_unix_ns(tc_profile_trace(profile))),
        MAPPING);
    at = tc_proto_number(tc_proto_number(mapping, ANY_ID, 1), MAPPING_FILE, program);
    for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_LINES; flag++)
        at = tc_proto_number(at, flag, 1);
    self->out->next = tc_proto_close(mapping, at);
}

/* With no system name, pprof shows a name as it is. */
static enum tc_status write_function(struct writing *self, size_t index, struct tc_error *err) {
    const struct tc_function *named = tc_profile_function(self->profile, index);
    const char *path = named->location.file != NULL ? named->location.file : "";
    struct tc_entry *file;
    TC_TRY(tc_table_intern(&self->files, path, strlen(path), self->string_count, &file, err));
    if (file->value == self->string_count)
        add_string(self, path);
    const uint64_t name = add_bytes(self, named->label, named->label_size);
    char *at = tc_output_reserve(self->out, MESSAGE_BYTES);
    if (at == NULL)
        return TC_OK;
    char *function = tc_proto_open(at, FUNCTION);
    at = tc_proto_number(tc_proto_number(function, ANY_ID, index + 1), FUNCTION_NAME, name);
    at = tc_proto_number(tc_proto_number(at, FUNCTION_FILE, file->value), FUNCTION_LINE,
                         named->location.line);
    char *location = tc_proto_open(tc_proto_close(function, at), LOCATION);
    at = tc_proto_number(tc_proto_number(location, ANY_ID, index + 1), LOCATION_MAPPING, 1);
    self->out->next =
        tc_proto_close(location, put_pair(at, LOCATION_LINE, index + 1, named->location.line));
    return TC_OK;
}

/* `labels` are the encoded fields that each sample ends with. */
static void write_sample(struct writing *self, const struct tc_node *leaf, const char *labels,
                         size_t labels_size) {
    char *at =
        tc_output_reserve(self->out, MESSAGE_BYTES + (size_t)leaf->depth * LOCATION_ID_BYTES);
    if (at == NULL)
        return;
    char *sample = tc_proto_open(at, SAMPLE);
    char *locations = at = tc_proto_open(sample, SAMPLE_LOCATIONS);
    for (const struct tc_node *node = leaf; node->parent != NULL; node = node->parent)
        at = tc_put_varint(at, node->function + 1);
    char *values = tc_proto_open(tc_proto_close(locations, at), SAMPLE_VALUES);
    at = tc_proto_close(values,
                        tc_put_varint(tc_put_varint(values, leaf->calls), tc_node_self_ns(leaf)));
    self->out->next = tc_proto_close(sample, tc_put_bytes(at, labels, labels_size));
}

static enum tc_status write_all(struct writing *self, struct tc_error *err) {
    const struct tc_profile *profile = self->profile;
    write_heading(self);
    for (size_t i = 0; i < tc_profile_function_count(profile); i++)
        TC_TRY(write_function(self, i, err));
    const uint64_t thread_key = add_string(self, "thread");
    const uint64_t process_key = add_string(self, "process");
    for (size_t i = 0; i < tc_profile_stacks_count(profile); i++) {
        const struct tc_stacks *stacks = tc_profile_stacks(profile, i);
        char labels[8 * TC_PROTO_FIELD_BYTES];
        char *end = labels;
        if (stacks->thread != NULL && !stacks->thread->unknown) {
            tc_output_number(self->text, stacks->thread->tid);
            end = put_pair(end, SAMPLE_LABEL, thread_key, add_text(self));
            tc_output_number(self->text, stacks->thread->pid);
            end = put_pair(end, SAMPLE_LABEL, process_key, add_text(self));
        }
        for (struct tc_walk walk = tc_walk_start(stacks->trie); tc_walk_next(&walk);)
            if (!walk.leaving)
                write_sample(self, walk.node, labels, (size_t)(end - labels));
    }
    return tc_output_check(self->text, err);
}

static enum tc_status check_size(const struct tc_profile *profile, struct tc_error *err) {
    struct tc_deep_stacks deep = {0};
    char id[LOCATION_ID_BYTES];
    for (size_t i = 0; i < tc_profile_stacks_count(profile); i++)
        for (struct tc_walk walk = tc_walk_start(tc_profile_stacks(profile, i)->trie);
             tc_walk_next(&walk);)
            tc_deep_stacks_add(&deep, &walk,
                               (size_t)(tc_put_varint(id, walk.node->function + 1) - id), true);
    return tc_deep_stacks_check(&deep, err);
}

static enum tc_status write_pprof(const struct tc_profile *profile, struct tc_output *out,
                                  struct tc_error *err) {
    TC_TRY(check_size(profile, err));
    struct writing writing = {.profile = profile, .out = out};
    TC_TRY(tc_output_create_memory(&writing.text, err));
    const enum tc_status status = write_all(&writing, err);
    tc_output_destroy(writing.text);
    tc_table_deinit(&writing.files);
    return status;
}

const struct tc_backend tc_pprof_backend = {
    .name = "pprof",
    .summary = "a pprof profile of calls and time, with threads and source lines",
    .traits = TC_KEEPS_THREADS | TC_WANTS_LOCATIONS | TC_WRITES_BINARY,
    .write = write_pprof,
};

/* XRay's YAML trace, in llvm-xray's layout. */
#include "backend/writing.h"
#include "formats/xray/yaml.h"
#include "io/yaml.h"
#include "trace/records.h"

#include <inttypes.h>

enum { MOST_FIXED_BYTES = 256 };

struct writing {
    const struct tc_profile *profile;
    struct tc_output *out;
    bool ids_only;
};

/* The format has ids as signed numbers. */
static char *put_id(char *at, uint32_t id) {
    return id > INT32_MAX ? tc_put_number(TC_PUT_LITERAL(at, "-"), 0 - id) : tc_put_number(at, id);
}

static const struct tc_function *named_function(const struct writing *self,
                                                const struct tc_record *record) {
    const struct tc_function *function =
        self->ids_only ? NULL
                       : tc_profile_find_function(self->profile, record->source->thread->about.log,
                                                  record->event->function);
    return function != NULL && function->named ? function : NULL;
}

static void write_function(const struct writing *self, const struct tc_record *record,
                           const struct tc_instant *instant) {
    struct tc_output *out = self->out;
    const uint32_t id = instant != NULL ? 0 : record->event->function;
    const struct tc_function *function = instant != NULL ? NULL : named_function(self, record);
    char *at = tc_output_reserve(out, MOST_FIXED_BYTES);
    if (at == NULL)
        return;
    at = tc_put_number(TC_PUT_LITERAL(at, "  - { type: "),
                       instant != NULL && instant->typed ? instant->type : 0);
    at = TC_PUT_LITERAL(put_id(TC_PUT_LITERAL(at, ", func-id: "), id), ", function: ");
    out->next = function != NULL ? at : TC_PUT_LITERAL(put_id(TC_PUT_LITERAL(at, "'"), id), "'");
    if (function != NULL)
        tc_output_lend(out, function->label, function->label_size);
    for (size_t i = 1; i <= record->argument_count; i++)
        tc_output_format(out, "%s%" PRIu64 "%s", i == 1 ? ", args: [ " : ", ",
                         record->event[i].value, i == record->argument_count ? " ]" : "");
}

static void write_rest(const struct tc_record *record, const struct tc_instant *instant,
                       struct tc_output *out) {
    const uint32_t tid = record->source->thread->about.tid;
    const char *kind = tc_yaml_event_kinds[instant != NULL ? TC_YAML_CUSTOM_EVENT + instant->typed
                                                           : tc_event_xray_kind(record->event)];
    char *at = tc_output_reserve(out, MOST_FIXED_BYTES);
    if (at == NULL)
        return;
    at = tc_put_number(TC_PUT_LITERAL(at, ", cpu: "), tc_event_cpu(record->event));
    if (tid != 0)
        at = tc_put_number(TC_PUT_LITERAL(at, ", thread: "), tid);
    if (record->source->pid != 0)
        at = tc_put_number(TC_PUT_LITERAL(at, ", process: "), record->source->pid);
    at = stpcpy(TC_PUT_LITERAL(at, ", kind: "), kind);
    at = TC_PUT_LITERAL(tc_put_number(TC_PUT_LITERAL(at, ", tsc: "), record->event->ticks),
                        ", data: ");
    out->next = instant != NULL ? at : TC_PUT_LITERAL(at, "'' }\n");
    if (instant != NULL) {
        tc_yaml_write_scalar(out, instant->data, instant->size);
        tc_output_string(out, " }\n");
    }
}

static enum tc_status write_records(void *context, const struct tc_record *records, size_t count,
                                    struct tc_error *err) {
    const struct writing *self = context;
    for (const struct tc_record *record = records; record < records + count; record++) {
        const struct tc_instant *instant = record->event->kind == TC_EVENT_INSTANT
                                               ? &record->source->instants[record->event->instant]
                                               : NULL;
        write_function(self, record, instant);
        write_rest(record, instant, self->out);
    }
    return tc_output_check(self->out, err);
}

static enum tc_status write_yaml(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    const struct tc_trace *trace = tc_profile_trace(profile);
    struct tc_records_header header;
    TC_TRY(tc_trace_records_header(trace, &header, err));
    tc_output_format(out,
                     "---\nheader:\n"
                     "  version:         %u\n"
                     "  type:            %u\n"
                     "  constant-tsc:    %s\n"
                     "  nonstop-tsc:     %s\n"
                     "  cycle-frequency: %" PRIu64 "\nrecords:%s\n",
                     header.xray_version, header.xray_mode,
                     header.timer.is_constant ? "true" : "false",
                     header.timer.is_nonstop ? "true" : "false", header.timer.hz,
                     trace->tracks.count == 0 ? "         []" : "");
    struct writing writing = {profile, out, tc_profile_options(profile)->ids_only};
    const enum tc_status status = tc_trace_each_record(
        trace, tc_profile_options(profile)->file_order, write_records, &writing, err);
    tc_output_string(out, status == TC_OK ? "...\n" : "");
    return status;
}

const struct tc_backend tc_yaml_backend = {
    .name = "yaml",
    .summary = "the records as XRay's YAML, in order of time",
    .traits = TC_WRITES_RECORDS,
    .escape = tc_yaml_write_scalar,
    .write = write_yaml,
};

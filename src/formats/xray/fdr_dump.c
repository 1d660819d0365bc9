/* Every record of an FDR log in file order, in llvm-xray's layout. */
#include "backend/writing.h"
#include "formats/xray/fdr_buffers.h"
#include "trace/trace.h"

#include <inttypes.h>

struct dump {
    const struct tc_log *log;
    bool verify;
    struct tc_output *out;
    struct tc_window window;
    enum tc_fdr_kind previous;
};

static void write_event(const struct dump *self, const struct tc_fdr_record *record,
                        const char *payload) {
    struct tc_output *out = self->out;
    const bool typed = record->kind == TC_FDR_TYPED_EVENT;
    tc_output_format(out, "<%s Event: %s%" PRIu64, typed ? "Typed" : "Custom",
                     record->relative ? "delta = +" : "tsc = ", record->ticks);
    if (typed || !record->relative)
        tc_output_format(out, ", %s = %u", typed ? "type" : "cpu",
                         typed ? record->type : record->cpu);
    tc_output_format(out, ", size = %" PRIu32 ", data = '", record->payload_size);
    tc_escape_text(out, payload, record->payload_size);
    tc_output_string(out, typed ? "'" : "'>"); /* llvm-xray leaves that bracket out */
}

static void write_record(const struct dump *self, const struct tc_fdr_record *record,
                         const char *payload, uint64_t offset) {
    static const char *const functions[] = {"Enter", "Exit", "Tail Exit", "Enter With Arg"};
    struct tc_output *out = self->out;
    switch (record->kind) {
    case TC_FDR_FUNCTION:
        tc_output_format(out, "<Function %s: #%" PRIu64 " delta = +%" PRIu64 ">",
                         functions[record->type], record->value, record->ticks);
        break;
    case TC_FDR_EXTENTS:
        tc_output_format(out, "<Buffer: size = %" PRIu64 " bytes>", record->value);
        break;
    case TC_FDR_NEW_BUFFER:
    case TC_FDR_PID:
        tc_output_format(out, "<%s: %" PRIu64 ">", record->kind == TC_FDR_PID ? "PID" : "Thread ID",
                         record->value);
        break;
    case TC_FDR_WALL_TIME:
        tc_output_format(out, "<Wall Time: seconds = %" PRIu64 ".%06" PRIu32 ">", record->value,
                         record->microseconds);
        break;
    case TC_FDR_NEW_CPU:
        tc_output_format(out, "<CPU: id = %u, tsc = %" PRIu64 ">", record->cpu, record->ticks);
        break;
    case TC_FDR_TSC_WRAP:
        tc_output_format(out, "<TSC Wrap: base = %" PRIu64 ">", record->ticks);
        break;
    case TC_FDR_ARGUMENT:
        tc_output_format(out, "<Call Argument: data = %" PRIu64 " (hex = 0x%" PRIx64 ")>",
                         record->value, record->value);
        break;
    case TC_FDR_END_OF_BUFFER:
        tc_output_string(out, "<End of Buffer>");
        break;
    case TC_FDR_CUSTOM_EVENT:
    case TC_FDR_TYPED_EVENT:
        write_event(self, record, payload);
        break;
    default:
        tc_output_format(out, "<%s Record: byte = %" PRIu64 ">",
                         record->kind == TC_FDR_CUT ? "Cut" : "Damaged", offset);
    }
    tc_output_string(out, "\n");
}

/* What --verify puts before a record. */
static const char *heading(enum tc_fdr_kind previous, enum tc_fdr_kind kind) {
    const bool after_metadata = previous == TC_FDR_NEW_CPU || previous == TC_FDR_TSC_WRAP;
    switch (kind) {
    case TC_FDR_NEW_BUFFER:
        return "\n[New Block]\nPreamble: \n";
    case TC_FDR_NEW_CPU:
        if (previous == TC_FDR_PID || previous == TC_FDR_WALL_TIME)
            return "\nBody:\n ";
        return previous == TC_FDR_FUNCTION ? "\nMetadata:  " : " ";
    case TC_FDR_TSC_WRAP:
        return previous == TC_FDR_FUNCTION ? "\nMetadata: " : " ";
    case TC_FDR_FUNCTION:
        return after_metadata ? "\n-  " : "-  ";
    case TC_FDR_CUSTOM_EVENT:
    case TC_FDR_TYPED_EVENT:
        return after_metadata ? "\n*  " : "*  ";
    case TC_FDR_ARGUMENT:
        return " : ";
    case TC_FDR_END_OF_BUFFER:
        return " *** ";
    default:
        return "";
    }
}

static enum tc_status dump_range(struct dump *self, const struct tc_fdr_range *range,
                                 struct tc_error *err) {
    tc_window_seek(&self->window, &self->log->input, range->start, range->end - range->start);
    while (tc_window_remaining(&self->window) > 0) {
        const uint64_t offset = tc_window_offset(&self->window);
        struct tc_fdr_record record;
        const char *payload = NULL;
        TC_TRY(tc_fdr_read(&self->log->header, &self->window, &record, &payload, err));
        if (record.kind == TC_FDR_END_OF_BUFFER)
            tc_window_skip_rest(&self->window);
        if (self->verify && record.kind == TC_FDR_EXTENTS)
            continue;
        if (self->verify)
            tc_output_string(self->out, heading(self->previous, record.kind));
        write_record(self, &record, payload, offset);
        self->previous = record.kind;
    }
    return tc_output_check(self->out, err);
}

static enum tc_status dump_log(struct dump *self, const struct tc_work *work,
                               struct tc_error *err) {
    if (self->log->reader != &tc_fdr_reader)
        return TC_FAIL(err, TC_MALFORMED, "%s: not an FDR log, but %s; try convert --format yaml",
                       self->log->name, self->log->reader->name);
    struct tc_fdr_buffers buffers = {.lists_ranges = true};
    enum tc_status status = tc_fdr_find_buffers(self->log, work, &buffers, err);
    for (size_t i = 0; i < buffers.ranges.count && status == TC_OK; i++)
        status = dump_range(self, &buffers.ranges.items[i], err);
    tc_fdr_buffers_deinit(&buffers);
    return status;
}

/* The readers have checked each record's place, and counted any that was wrong as damage. */
static enum tc_status verify(const struct tc_profile *profile, size_t log, struct tc_error *err) {
    const uint64_t first_damage = tc_profile_first_damage(profile, log);
    if (first_damage == 0)
        return TC_OK;
    return TC_FAIL(err, TC_MALFORMED,
                   "%s: byte %" PRIu64 ": a record is damaged, cut short or out of place",
                   tc_profile_trace(profile)->logs.items[log].name, first_damage);
}

static enum tc_status write_dump(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    const struct tc_trace *trace = tc_profile_trace(profile);
    struct dump dump = {.verify = tc_profile_options(profile)->verify, .out = out};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < trace->logs.count && status == TC_OK; i++) {
        dump.log = &trace->logs.items[i];
        status = dump_log(&dump, &trace->work, err);

        if (status == TC_OK && dump.verify)
            status = verify(profile, i, err);
    }
    tc_window_deinit(&dump.window);
    return status;
}

const struct tc_backend tc_fdr_dump_backend = {
    .name = "fdr-dump",
    .summary = "every record of an FDR log",
    .write = write_dump,
};

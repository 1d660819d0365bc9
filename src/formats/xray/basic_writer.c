/* The records as a little-endian basic-mode log of version 3. */
#include "backend/writing.h"
#include "formats/xray/basic.h"
#include "trace/records.h"

TC_INLINE char *put_words(char *at, uint64_t first, uint64_t second, uint64_t third) {
    const uint64_t words[] = {htole64(first), htole64(second), htole64(third), 0};
    return tc_put_bytes(at, words, sizeof words);
}

static enum tc_status write_records(void *context, const struct tc_record *records, size_t count,
                                    struct tc_error *err) {
    struct tc_output *out = context;
    for (const struct tc_record *record = records; record < records + count; record++) {
        const struct tc_event *event = record->event;
        char *at = tc_output_reserve(out, (1 + record->argument_count) * TC_BASIC_RECORD_BYTES);
        if (at == NULL || event->kind == TC_EVENT_INSTANT)
            continue;
        const uint64_t thread = tc_basic_thread_key(
            (struct tc_thread_id){record->source->pid, record->source->thread->about.tid});
        const uint64_t function = (uint64_t)event->function << 32;
        at = put_words(at,
                       function | (uint64_t)tc_event_xray_kind(event) << 24 |
                           (uint64_t)(uint8_t)tc_event_cpu(event) << 16,
                       event->ticks, thread);
        for (size_t i = 1; i <= record->argument_count; i++)
            at = put_words(at, function | TC_BASIC_ARGUMENT, thread, event[i].value);
        out->next = at;
    }
    return tc_output_check(out, err);
}

static enum tc_status write_raw(const struct tc_profile *profile, struct tc_output *out,
                                struct tc_error *err) {
    struct tc_records_header header;
    TC_TRY(tc_trace_records_header(tc_profile_trace(profile), &header, err));
    const uint64_t flags = (uint64_t)header.timer.is_constant | (uint64_t)header.timer.is_nonstop
                                                                    << 1;
    char bytes[TC_XRAY_HEADER_BYTES];
    put_words(bytes, flags << 32 | TC_BASIC_VERSION, header.timer.hz, 0);
    tc_output_bytes(out, bytes, sizeof bytes);
    return tc_trace_each_record(tc_profile_trace(profile), tc_profile_options(profile)->file_order,
                                write_records, out, err);
}

const struct tc_backend tc_raw_backend = {
    .name = "raw",
    .summary = "the records as an XRay basic-mode log, in order of time",
    .traits = TC_WRITES_RECORDS | TC_WRITES_BINARY | TC_DROPS_INSTANTS,
    .write = write_raw,
};

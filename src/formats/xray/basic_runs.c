#include "formats/xray/basic_runs.h"

enum {
    SAMPLED_RECORDS = 64,
    TIMED_RECORDS = 256,
    LONE_THREAD_FLUSHES = 16,
    /* Threads that end with the program leave short flushes here. */
    TAIL_BYTES = 4 * TC_FLUSH_BYTES
};

void tc_scanner_deinit(struct tc_scanner *scanner) {
    tc_window_deinit(&scanner->window);
    free(scanner->runs.items);
}

/* Returns the end of the run's function records that start at `bytes`. */
TC_INLINE const uint8_t *extend_run(const uint8_t *bytes, const uint8_t *end, struct tc_run *run,
                                    bool big_endian, const struct tc_log *log) {
    const uint64_t key_mask = tc_basic_key_mask(&log->header);
    const uint64_t least_step = log->least_step;
    const uint64_t thread = run->thread;
    uint64_t ticks = run->last_ticks;
    for (; bytes < end; bytes += TC_BASIC_RECORD_BYTES) {
        const uint64_t next = tc_load64(bytes + 8, big_endian);
        if (TC_UNLIKELY(!tc_basic_is_function_of(bytes, thread, big_endian, key_mask) ||
                        next < ticks + least_step))
            break;
        ticks = next;
    }
    run->last_ticks = ticks;
    return bytes;
}

static bool continues(const struct tc_run *last, const struct tc_run *run, uint64_t least_step) {
    return last->kind == run->kind && last->thread == run->thread &&
           (run->kind != TC_RUN_OF_RECORDS || run->starts_with_argument ||
            run->first_ticks >= last->last_ticks + least_step);
}

static enum tc_status scan_run(struct tc_scanner *scanner, const struct tc_log *log,
                               struct tc_error *err) {
    const struct tc_xray_header *header = &log->header;
    struct tc_window *window = &scanner->window;
    TC_TRY(tc_window_want(window, TC_BASIC_RECORD_BYTES, err));
    const uint8_t *first = window->next;
    const struct tc_basic_record record = tc_basic_parse(header, first);
    const uint64_t ticks = record.type == TC_BASIC_FUNCTION ? record.event.ticks : 0;
    struct tc_run start = {TC_RUN_OF_RECORDS,
                           0,
                           tc_window_offset(window),
                           record.thread,
                           ticks,
                           ticks,
                           record.type == TC_BASIC_ARGUMENT};
    if (record.type == TC_BASIC_DAMAGED) {
        bool is_header;
        TC_TRY(tc_xray_header_check_appended(log, first, start.offset, &is_header, err));
        start.kind = is_header ? TC_RUN_OF_HEADERS : TC_RUN_OF_DAMAGE;
    }
    if (scanner->runs.count == 0 ||
        !continues(&scanner->runs.items[scanner->runs.count - 1], &start, log->least_step))
        TC_TRY(TC_PUSH(&scanner->runs, start, err));
    struct tc_run *run = &scanner->runs.items[scanner->runs.count - 1];
    run->last_ticks = tc_max(run->last_ticks, ticks);
    window->next += TC_BASIC_RECORD_BYTES;
    if (run->kind == TC_RUN_OF_RECORDS)
        window->next = header->big_endian ? extend_run(window->next, window->end, run, true, log)
                                          : extend_run(window->next, window->end, run, false, log);
    run->size += (uint32_t)(window->next - first);
    return TC_OK;
}

static enum tc_status read_range(struct tc_scanner *scanner, const struct tc_log *log,
                                 uint64_t offset, uint64_t size, struct tc_error *err) {
    tc_window_seek(&scanner->window, &log->input, offset, size);
    while (tc_window_remaining(&scanner->window) > 0)
        TC_TRY(scan_run(scanner, log, err));
    return TC_OK;
}

/* Advances `*offset`. One read gives a stride's last record, and the next one's first. */
static enum tc_status guess_runs(struct tc_scanner *scanner, const struct tc_log *log,
                                 uint64_t *offset, uint64_t end, uint32_t stride,
                                 struct tc_error *err) {
    uint8_t seam[2][TC_BASIC_RECORD_BYTES];
    TC_TRY(tc_input_read(&log->input, *offset, seam[1], sizeof seam[1], err));
    while (*offset < end) {
        const uint32_t size = (uint32_t)tc_min(stride, end - *offset);
        if (*offset + size + TAIL_BYTES > log->input.size)
            break;
        const struct tc_basic_record first = tc_basic_parse(&log->header, seam[1]);
        TC_TRY(tc_input_read(&log->input, *offset + size - sizeof seam[0], seam, sizeof seam, err));
        const struct tc_basic_record last = tc_basic_parse(&log->header, seam[0]);
        if (first.type != TC_BASIC_FUNCTION || last.type != TC_BASIC_FUNCTION ||
            first.thread != last.thread || first.event.ticks > last.event.ticks)
            break;
        const struct tc_run run = {
            TC_RUN_OF_RECORDS, size, *offset, first.thread, first.event.ticks,
            last.event.ticks,  false};
        TC_TRY(TC_PUSH(&scanner->runs, run, err));
        *offset += size;
    }
    return TC_OK;
}

enum tc_status tc_scanner_scan(struct tc_scanner *scanner, const struct tc_log *log,
                               uint64_t offset, uint64_t size, uint32_t stride,
                               struct tc_error *err) {
    scanner->runs.count = 0;
    if (stride == 0)
        return read_range(scanner, log, offset, size, err);
    for (const uint64_t end = offset + size; offset < end;) {
        TC_TRY(guess_runs(scanner, log, &offset, end, stride, err));
        size = tc_min(TC_FLUSH_BYTES, end - offset);
        TC_TRY(read_range(scanner, log, offset, size, err));
        /* Where another thread takes over, a flush starts: strides from there fall between flushes.
         */
        const uint64_t last_start = scanner->runs.items[scanner->runs.count - 1].offset;
        const bool found_flush = last_start > offset && offset + size < end;
        scanner->runs.count -= found_flush;
        offset = found_flush ? last_start : offset + size;
    }
    return TC_OK;
}

enum tc_status tc_scanner_has_fine_clock(const struct tc_log *log, uint64_t end, bool *is_fine,
                                         struct tc_error *err) {
    uint8_t records[TIMED_RECORDS][TC_BASIC_RECORD_BYTES];
    const size_t size = tc_min(sizeof records, end - TC_XRAY_HEADER_BYTES);
    TC_TRY(tc_input_read(&log->input, TC_XRAY_HEADER_BYTES, records, size, err));
    struct tc_basic_record previous = {.type = TC_BASIC_DAMAGED};
    *is_fine = true;
    for (size_t i = 0; i < size / sizeof *records; i++) {
        const struct tc_basic_record record = tc_basic_parse(&log->header, records[i]);
        if (record.type != TC_BASIC_FUNCTION)
            continue;
        const bool shares_tick = record.thread == previous.thread &&
                                 record.event.ticks == previous.event.ticks &&
                                 (record.event.function != previous.event.function ||
                                  record.event.kind != previous.event.kind);
        *is_fine &= !shares_tick && record.event.ticks > UINT32_MAX; /* or the log is made up */
        previous = record;
    }
    return TC_OK;
}

enum tc_status tc_scanner_choose_stride(const struct tc_log *log, uint64_t end, uint32_t *stride,
                                        struct tc_error *err) {
    const uint64_t step = end / TC_BASIC_RECORD_BYTES / SAMPLED_RECORDS * TC_BASIC_RECORD_BYTES;
    uint8_t first[TC_BASIC_RECORD_BYTES];
    uint8_t other[TC_BASIC_RECORD_BYTES];
    TC_TRY(tc_input_read(&log->input, TC_XRAY_HEADER_BYTES, first, sizeof first, err));
    *stride = LONE_THREAD_FLUSHES * TC_FLUSH_BYTES;
    for (uint64_t i = 1; i < SAMPLED_RECORDS; i++) {
        TC_TRY(tc_input_read(&log->input, i * step, other, sizeof other, err));
        if (tc_basic_parse(&log->header, other).thread !=
            tc_basic_parse(&log->header, first).thread)
            *stride = TC_FLUSH_BYTES;
    }
    return TC_OK;
}

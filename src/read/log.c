#include "read/log.h"

#include "read/cursor.h"
#include "read/stored_events.h"

enum { FIRST_EVENT_BYTES = 256 };

struct probe {
    struct tc_cursor cursor;
    struct tc_batch batch;
    struct tc_first_times first;
};

enum tc_status tc_log_thread(struct tc_log *log, struct tc_thread_id id,
                             struct tc_log_thread **thread, struct tc_error *err) {
    if (log->last_thread < log->threads.count &&
        tc_thread_id_compare(log->threads.items[log->last_thread].id, id) == 0) {
        *thread = &log->threads.items[log->last_thread];
        return TC_OK;
    }
    struct tc_entry *number;
    TC_TRY(tc_table_intern(&log->thread_numbers, &id, sizeof id, log->threads.count, &number, err));
    if (number->value == log->threads.count)
        TC_TRY(TC_PUSH(&log->threads, ((struct tc_log_thread){.id = id}), err));
    log->last_thread = number->value;
    *thread = &log->threads.items[number->value];
    return TC_OK;
}

enum tc_status tc_log_store_segment(struct tc_log *log, struct tc_log_thread *thread,
                                    const void *bytes, size_t size, struct tc_error *err) {
    struct tc_segment segment = {.size = (uint32_t)size};
    log->source = &log->store->spool;
    TC_TRY(tc_store_append(log->store, bytes, size, &segment.offset, err));
    return TC_PUSH(&thread->segments, segment, err);
}

enum tc_status tc_log_name_function(struct tc_log *log, uint32_t id, const struct tc_symbol *symbol,
                                    struct tc_error *err) {
    uint32_t number;
    struct tc_entry *entry;
    log->naming = TC_NAMED_BY_LOG;
    TC_TRY(tc_store_symbol(log->store, symbol, &number, err));
    TC_TRY(tc_table_intern(&log->own_names, &id, sizeof id, number, &entry, err));
    entry->value = number;
    return TC_OK;
}

/* Leaves `ticks` alone and the probe's `first` empty if there is no event from the segment on. */
static enum tc_status find_first_ticks(struct probe *probe, const struct tc_log *log,
                                       const struct tc_log_thread *thread, size_t segment,
                                       uint64_t *ticks, struct tc_error *err) {
    tc_cursor_start(&probe->cursor, log, thread, segment, thread->segments.count);
    probe->cursor.window.read_ahead = FIRST_EVENT_BYTES;
    struct tc_first_times *first = &probe->first;
    first->count = 0;
    do {
        TC_TRY(tc_cursor_next(&probe->cursor, &probe->batch, TC_FIRST_EVENTS, err));
        tc_first_times_add(first, probe->batch.events, probe->batch.count);
    } while (first->count < TC_FIRST_EVENTS && !probe->batch.last &&
             !(probe->batch.gap && first->count > 0));
    if (first->count > 0)
        *ticks = tc_first_sound_ticks(first);
    return TC_OK;
}

static enum tc_status find_latest_ticks(struct probe *probe, const struct tc_log *log,
                                        const struct tc_log_thread *thread, size_t first_segment,
                                        size_t end_segment, uint64_t *ticks, struct tc_error *err) {
    tc_cursor_start(&probe->cursor, log, thread, first_segment, end_segment);
    probe->cursor.window.read_ahead = TC_WINDOW_BYTES;
    do {
        TC_TRY(tc_cursor_next(&probe->cursor, &probe->batch, TC_BATCH_EVENTS, err));
        for (size_t i = 0; i < probe->batch.count; i++)
            if (probe->batch.events[i].kind != TC_EVENT_ARGUMENT)
                *ticks = tc_max(*ticks, probe->batch.events[i].ticks);
    } while (!probe->batch.last);
    return TC_OK;
}

/* Damage seldom says whose buffers it took. A thread that ran on across it lost none. */
static enum tc_status confirm_gaps(struct probe *probe, struct tc_log *log,
                                   struct tc_log_thread *thread, struct tc_error *err) {
    uint64_t before = thread->first_ticks;
    for (size_t i = 0, probed = 0; i < thread->segments.count; i++) {
        struct tc_segment *segment = &thread->segments.items[i];
        if (segment->gap == 0)
            continue;
        const uint64_t least_pause = log->threads.count == 1 ? 1 : segment->gap;
        uint64_t after = 0;
        TC_TRY(find_latest_ticks(probe, log, thread, probed, i, &before, err));
        TC_TRY(find_first_ticks(probe, log, thread, i, &after, err));
        probed = i;
        segment->gap = after > before && after - before >= least_pause;
        log->repairs.counts[TC_REPAIR_GAP] += segment->gap;
    }
    return TC_OK;
}

/* Empties a thread that has no events. */
static enum tc_status measure_thread(struct probe *probe, struct tc_log *log,
                                     struct tc_log_thread *thread, struct tc_error *err) {
    for (size_t i = 0; i < thread->segments.count; i++)
        thread->bytes += thread->segments.items[i].size;
    if (tc_log_is_aggregate(log) || log->reader->indexes_times)
        return TC_OK;
    TC_TRY(find_first_ticks(probe, log, thread, 0, &thread->first_ticks, err));
    if (probe->first.count > 0)
        return confirm_gaps(probe, log, thread, err);
    tc_repairs_add(&log->repairs, &probe->cursor.repairs);
    free(thread->segments.items);
    *thread = (struct tc_log_thread){0};
    return TC_OK;
}

static enum tc_status measure_threads(struct tc_log *log, struct tc_error *err) {
    struct probe probe = {0};
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < log->threads.count && status == TC_OK; i++)
        status = measure_thread(&probe, log, &log->threads.items[i], err);
    tc_cursor_deinit(&probe.cursor);
    tc_batch_deinit(&probe.batch);
    return status;
}

static int compare_threads(const void *a, const void *b) {
    return tc_thread_id_compare(((const struct tc_log_thread *)a)->id,
                                ((const struct tc_log_thread *)b)->id);
}

/* Drops the empty threads, sorts the others and returns their earliest time. */
static uint64_t order_threads(struct tc_log *log) {
    uint64_t earliest = UINT64_MAX;
    size_t kept = 0;
    for (size_t i = 0; i < log->threads.count; i++) {
        if (log->threads.items[i].bytes == 0)
            continue;
        earliest = tc_min(earliest, log->threads.items[i].first_ticks);
        log->threads.items[kept++] = log->threads.items[i];
    }
    log->threads.count = kept;
    TC_SORT(&log->threads, compare_threads);
    return kept > 0 ? earliest : 0;
}

static enum tc_status choose_reader(void *context, const uint8_t *head, size_t size,
                                    struct tc_error *err) {
    struct tc_log *log = context;
    return tc_reader_choose(head, size, &log->reader, err);
}

static void choose_clock(struct tc_log *log, uint64_t given_hz) {
    log->clock = tc_clock_choose(log->header.hz, log->measured_hz, given_hz, order_threads(log));
    if (log->sync_unix_ns != 0)
        tc_clock_synchronize(&log->clock, log->sync_ticks, log->sync_unix_ns);
}

static enum tc_status finish_index(struct tc_log *log, uint64_t given_hz, struct tc_error *err) {
    const bool is_skimmed = log->is_skimmed;
    tc_table_deinit(&log->thread_numbers);
    log->is_skimmed = false; /* too early for a wrong guess to show */
    TC_TRY(measure_threads(log, err));
    log->is_skimmed = is_skimmed;
    choose_clock(log, given_hz);
    return TC_OK;
}

static enum tc_status make_index(struct tc_log *log, const struct tc_work *work, uint64_t given_hz,
                                 struct tc_error *err) {
    TC_TRY(log->reader->index(log, work, err));
    if (log->source != &log->input) {
        TC_TRY(tc_input_check_unchanged(&log->input, err));
        tc_input_close(&log->input);
    }
    if (log->input.cut_short && log->repairs.counts[TC_REPAIR_CUT_SHORT] == 0)
        tc_repairs_note(&log->repairs, TC_REPAIR_CUT_SHORT, log->input.size);
    return finish_index(log, given_hz, err);
}

enum tc_status tc_log_open(struct tc_log *log, const char *path, const char *name,
                           struct tc_store *store, const struct tc_work *work, uint64_t given_hz,
                           struct tc_error *err) {
    *log = (struct tc_log){.name = name, .source = &log->input, .store = store};
    TC_TRY(tc_input_open(&log->input, path, choose_reader, log, work, err));
    return make_index(log, work, given_hz, err);
}

enum tc_status tc_log_index_fully(struct tc_log *log, const struct tc_work *work, uint64_t given_hz,
                                  struct tc_error *err) {
    if (!log->is_skimmed) {
        choose_clock(log, given_hz);
        return TC_OK;
    }
    struct tc_work thorough = *work;
    thorough.may_skim = false;
    tc_log_forget_index(log);
    return make_index(log, &thorough, given_hz, err);
}

enum tc_status tc_log_derive(struct tc_log *log, const char *name, struct tc_store *store,
                             tc_fill_log_fn *fill, const void *context, struct tc_error *err) {
    static const struct tc_reader derived = {.name = "derived", .decode = tc_decode_stored_events};
    *log =
        (struct tc_log){.name = name, .reader = &derived, .input.descriptor = -1, .store = store};
    TC_TRY(fill(log, context, err));
    return finish_index(log, 0, err);
}

void tc_log_forget_index(struct tc_log *log) {
    while (log->threads.count > 0)
        free(log->threads.items[--log->threads.count].segments.items);
    tc_table_deinit(&log->thread_numbers);
    log->repairs = (struct tc_repairs){0};
    log->is_skimmed = false;
}

void tc_log_close(struct tc_log *log) {
    tc_log_forget_index(log);
    free(log->threads.items);
    tc_table_deinit(&log->own_names);
    tc_arena_deinit(&log->strings);
    tc_input_close(&log->input);
}

void tc_log_set_aside(struct tc_log *log) {
    tc_log_close(log);
    *log = (struct tc_log){.name = log->name,
                           .reader = &tc_json_reader,
                           .input.descriptor = -1,
                           .naming = TC_NAMED_BY_STORE,
                           .is_no_trace = true};
}

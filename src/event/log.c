#include "event/log.h"

#include "event/stored_events.h"
#include "trace/log_measure.h"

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
    TC_TRY(tc_log_measure_threads(log, err));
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
    tc_table_deinit(&log->texts);
    free(log->addresses.items);
    free(log->omissions.items);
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

#include "event/log.h"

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

void tc_log_forget_index(struct tc_log *log) {
    while (log->threads.count > 0) {
        free(log->threads.items[--log->threads.count].segments.items);
        free(log->threads.items[log->threads.count].exits.packets.items);
        tc_trie_destroy(log->threads.items[log->threads.count].sums);
    }
    tc_table_deinit(&log->thread_numbers);
    free(log->index_entries);
    log->index_entries = NULL;
    log->index_entry_count = 0;
    log->repairs = (struct tc_repairs){0};
    log->is_sampled = false;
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

#include "event/feed.h"

#include <inttypes.h>

enum tc_status tc_feed_log(struct tc_log *log, const struct tc_source *source,
                           struct tc_error *err) {
    static const struct tc_reader reader = {.name = "supplied events",
                                            .decode = tc_decode_stored_events};
    TC_TRY(TC_CHECK_ROOM(source, "tc_source", err));
    log->reader = &reader;
    log->naming = TC_NAMED_BY_STORE;
    log->has_all_exits = true;
    log->timer.hz = source->frequency_hz != 0 ? source->frequency_hz : TC_NS_PER_SECOND;
    struct tc_feed feed = {.writer.log = log};
    enum tc_status status = source->read(source->context, &feed, err);
    if (status == TC_OK)
        status = tc_event_writer_flush(&feed.writer, err);
    tc_event_writer_deinit(&feed.writer);
    return status;
}

enum tc_status tc_feed_function(struct tc_feed *feed, const char *name, uint32_t *function,
                                struct tc_error *err) {
    TC_TRY(tc_store_name(feed->writer.log->store, name, strlen(name), function, err));
    feed->last_function = (uint32_t)tc_max(feed->last_function, *function);
    return TC_OK;
}

enum tc_status tc_feed_thread(struct tc_feed *feed, uint32_t pid, uint32_t tid, const char *name,
                              struct tc_error *err) {
    feed->thread = (struct tc_thread_id){pid, tid};
    if (name == NULL)
        return TC_OK;
    struct tc_log_thread *thread;
    struct tc_entry *copy;
    TC_TRY(tc_log_thread(feed->writer.log, feed->thread, &thread, err));
    TC_TRY(tc_table_intern(&feed->writer.log->texts, name, strlen(name), 0, &copy, err));
    thread->name = copy->key;
    return TC_OK;
}

enum tc_status tc_feed_event(struct tc_feed *feed, enum tc_event_kind kind, uint64_t ticks,
                             uint32_t function, const uint64_t *arguments, size_t argument_count,
                             struct tc_error *err) {
    if (feed->writer.log->naming == TC_NAMED_BY_STORE &&
        (function == 0 || function > feed->last_function))
        return TC_FAIL(err, TC_INVALID, "function %" PRIu32 " is not from tc_feed_function",
                       function);
    if (argument_count > TC_MAX_ARGUMENTS)
        return TC_FAIL(err, TC_LIMIT, "a call has more than %d arguments", TC_MAX_ARGUMENTS);
    struct tc_event events[1 + TC_MAX_ARGUMENTS];
    tc_event_store(events, ticks, function, 0,
                   argument_count > 0 ? TC_EVENT_ENTER_WITH_ARGUMENTS : (uint8_t)kind);
    for (size_t i = 1; i <= argument_count; i++)
        events[i] = (struct tc_event){.position = (uint8_t)i,
                                      .kind = TC_EVENT_ARGUMENT,
                                      .function = function,
                                      .value = arguments[i - 1]};
    return tc_event_writer_add(&feed->writer, feed->thread, events, 1 + argument_count, NULL, err);
}

enum tc_status tc_feed_enter(struct tc_feed *feed, uint64_t ticks, uint32_t function,
                             const uint64_t *arguments, size_t argument_count,
                             struct tc_error *err) {
    return tc_feed_event(feed, TC_EVENT_ENTER, ticks, function, arguments, argument_count, err);
}

enum tc_status tc_feed_exit(struct tc_feed *feed, uint64_t ticks, uint32_t function,
                            struct tc_error *err) {
    return tc_feed_event(feed, TC_EVENT_EXIT, ticks, function, NULL, 0, err);
}

enum tc_status tc_feed_instant(struct tc_feed *feed, uint64_t ticks, const char *data, size_t size,
                               struct tc_error *err) {
    const struct tc_event event = {.kind = TC_EVENT_INSTANT, .ticks = ticks};
    const struct tc_instant instant = {.data = size > 0 ? data : "", .size = size};
    return tc_event_writer_add(&feed->writer, feed->thread, &event, 1, &instant, err);
}

#include "trace/open/log_open.h"

#include "event/feed.h"
#include "trace/open/log_measure.h"
#include "trace/restarts.h"

/* What people pass by mistake. */
static const struct {
    const char *magic, *explanation;
} lookalikes[] = {
    {"\177ELF", "this is a program, not a log; pass it with -m, and the log without"},
    {"\xfd"
     "7zXZ",
     "compressed with xz; pipe it through xz -dc"},
    {"BZh", "compressed with bzip2; pipe it through bzip2 -dc"},
    {"PK\3\4", "this is a zip archive; unpack it first"},
};

struct choice {
    const struct tc_reader *const *readers;
    struct tc_log *log;
};

static enum tc_status choose_reader(void *context, const uint8_t *head, size_t size,
                                    struct tc_error *err) {
    const struct choice *choice = context;
    for (const struct tc_reader *const *reader = choice->readers; *reader != NULL; reader++) {
        if ((*reader)->recognizes(head, size)) {
            choice->log->reader = *reader;
            return TC_OK;
        }
    }
    if (size == 0)
        return TC_FAIL(err, TC_MALFORMED, "no bytes at all; even an empty log has a header");
    for (size_t i = 0; i < TC_COUNT(lookalikes); i++)
        if (tc_starts_with(head, size, lookalikes[i].magic))
            return TC_FAIL(err, TC_MALFORMED, "%s", lookalikes[i].explanation);
    return TC_FAIL(err, TC_MALFORMED,
                   "byte 0: not an XRay log or profile, a packed log, a YAML trace, Chrome JSON or "
                   "folded stacks");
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
        if (log->threads.items[i].bytes == 0) {
            free(log->threads.items[i].exits.packets.items);
            continue;
        }
        earliest = tc_min(earliest, log->threads.items[i].first_ticks);
        log->threads.items[kept++] = log->threads.items[i];
    }
    log->threads.count = kept;
    TC_SORT(&log->threads, compare_threads);
    return kept > 0 ? earliest : 0;
}

static enum tc_status finish_index(struct tc_log *log, uint64_t given_hz, struct tc_error *err) {
    tc_table_deinit(&log->thread_numbers);
    TC_TRY(tc_log_confirm_restarts(log, err));
    TC_TRY(tc_log_measure_threads(log, err));
    log->clock = tc_clock_choose(&log->timer, given_hz, order_threads(log));
    return TC_OK;
}

static enum tc_status make_index(struct tc_log *log, tc_index_fn *index,
                                 const struct tc_opening *opening, struct tc_error *err) {
    tc_log_forget_index(log);
    TC_TRY(index(log, &opening->work, err));
    if (log->source != &log->input) {
        TC_TRY(tc_input_check_unchanged(&log->input, err));
        tc_input_close(&log->input);
    }
    if (log->input.cut_short && log->repairs.counts[TC_REPAIR_CUT_SHORT] == 0)
        tc_repairs_note(&log->repairs, TC_REPAIR_CUT_SHORT, log->input.size);
    return finish_index(log, opening->given_hz, err);
}

enum tc_status tc_log_open(struct tc_log *log, const char *path, const char *name,
                           const struct tc_opening *opening, struct tc_error *err) {
    *log = (struct tc_log){.name = name, .source = &log->input, .store = opening->store};
    TC_TRY(tc_input_open(&log->input, path, choose_reader, &(struct choice){opening->readers, log},
                         &opening->work, err));
    if (opening->may_sample && log->reader->sample != NULL) {
        const enum tc_status status = make_index(log, log->reader->sample, opening, err);
        log->is_sampled = status == TC_OK;
        if (status != TC_WRONG_GUESS)
            return status;
    }
    return make_index(log, log->reader->index, opening, err);
}

enum tc_status tc_log_open_source(struct tc_log *log, const struct tc_source *source,
                                  const char *name, const struct tc_opening *opening,
                                  struct tc_error *err) {
    *log = (struct tc_log){.name = name, .input.descriptor = -1, .store = opening->store};
    TC_TRY(tc_feed_log(log, source, err));
    return finish_index(log, opening->given_hz, err);
}

enum tc_status tc_log_index_fully(struct tc_log *log, const struct tc_opening *opening,
                                  struct tc_error *err) {
    if (log->is_sampled)
        return make_index(log, log->reader->index, opening, err);
    log->clock = tc_clock_choose(&log->timer, opening->given_hz, log->clock.origin_ticks);
    return TC_OK;
}

void tc_log_set_aside(struct tc_log *log) {
    static const struct tc_reader none = {
        .name = "no trace", .decode = tc_decode_stored_events, .stands_alone = true};
    tc_log_close(log);
    *log = (struct tc_log){.name = log->name,
                           .reader = &none,
                           .input.descriptor = -1,
                           .naming = TC_NAMED_BY_STORE,
                           .is_no_trace = true};
}

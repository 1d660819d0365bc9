#include "io/text.h"
#include "reports/account.h"
#include "reports/phrases.h"
#include "reports/table.h"

#include <inttypes.h>

static struct tc_cells cells_of(const struct tc_profile *profile, const struct tc_row *row,
                                bool shows_partial) {
    static const enum tc_statistic shown[] = {TC_STAT_COUNT, TC_STAT_MIN, TC_STAT_MEDIAN,
                                              TC_STAT_P90,   TC_STAT_P99, TC_STAT_MAX,
                                              TC_STAT_TOTAL, TC_STAT_SELF};
    struct tc_cells line = {.count = TC_COUNT(shown) + shows_partial};
    for (size_t i = 0; i < TC_COUNT(shown); i++)
        line.cells[i] = tc_statistic_text(profile, row, shown[i]);
    line.cells[TC_COUNT(shown)] = tc_count_text(row->total.partial_calls);
    return line;
}

/* The place is left out before any of the name is. */
static void write_function(const struct tc_function *function, size_t room, struct tc_output *out) {
    const struct tc_location *location = &function->location;
    tc_text_write_fitted(out, function->label, function->label_size, room);
    if (location->file != NULL &&
        function->label_size + strlen(basename(location->file)) + strlen("  :123456") <= room) {
        tc_output_string(out, "  ");
        tc_write_escaped(tc_escape_text, basename(location->file), out);
        tc_output_format(out, ":%" PRIu32, location->line);
    }
    tc_output_string(out, "\n");
}

static enum tc_status write_slow_call(struct tc_account *account, const struct tc_slow_call *call,
                                      struct tc_output *out, struct tc_error *err) {
    const bool in_ticks = tc_in_ticks(account->profile);
    tc_output_format(out, "  %s at %" PRIu64 "%s, pid %" PRIu32 " tid %" PRIu32,
                     tc_duration_text(call->duration_ns, in_ticks).text, call->start_ns,
                     in_ticks ? " ticks" : "ns", call->thread->pid, call->thread->tid);
    for (size_t i = 0; i < call->argument_count; i++)
        tc_output_format(out, "%s%" PRIu64, i == 0 ? ", arguments " : " ", call->arguments[i]);
    TC_TRY(tc_account_trace_stack(account, call->node, err));
    for (size_t i = account->stack.count; i-- > 0;) {
        tc_output_string(out, i + 1 == account->stack.count ? "\n    " : " > ");
        tc_write_label(account->profile, account->stack.items[i]->function, out);
    }
    tc_output_string(out, "\n");
    return tc_output_check(out, err);
}

static enum tc_status write_table(struct tc_account *account, struct tc_output *out,
                                  struct tc_error *err) {
    const struct tc_profile *profile = account->profile;
    const struct tc_row *rows = account->rows.list.items;
    const size_t count = account->rows.list.count;
    bool shows_partial = false;
    for (size_t i = 0; i < count; i++)
        shows_partial |= rows[i].total.partial_calls > 0;
    const struct tc_cells heading = {{{"count"},
                                      {"min"},
                                      {"median"},
                                      {"p90"},
                                      {"p99"},
                                      {"max"},
                                      {"total"},
                                      {"self"},
                                      {"partial"}},
                                     8 + (size_t)shows_partial};
    struct tc_columns columns = {0};
    tc_columns_widen(&columns, &heading);
    for (size_t i = 0; i < count; i++) {
        const struct tc_cells line = cells_of(profile, &rows[i], shows_partial);
        tc_columns_widen(&columns, &line);
    }
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || rows[i].stacks != rows[i - 1].stacks) {
            tc_output_string(out, i > 0 ? "\n" : "");
            tc_write_thread_heading(profile, tc_row_thread(account, &rows[i]), out);
            tc_columns_write(&columns, &heading, profile, out);
            tc_output_string(out, "function\n");
        }
        const struct tc_cells line = cells_of(profile, &rows[i], shows_partial);
        write_function(rows[i].function, tc_columns_write(&columns, &line, profile, out), out);
    }
    for (size_t i = 0; account->slowest != NULL && i < count; i++) {
        for (size_t j = 0; j < account->slowest[i].list.count; j++) {
            if (j == 0)
                tc_output_format(out, "\nSlowest calls of %s\n", rows[i].function->label);
            TC_TRY(write_slow_call(account, &account->slowest[i].list.items[j], out, err));
        }
    }
    return TC_OK;
}

static enum tc_status write_text(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    return tc_account_write(profile, TC_STAT_TOTAL, write_table, out, err);
}

const struct tc_backend tc_account_text_backend = {
    .name = "account-text",
    .summary = "a table for people, longest total first",
    .traits = TC_ACCOUNT_TRAITS,
    .payload = &tc_histogram_payload,
    .write = write_text,
};

#include "reports/account.h"
#include "reports/json.h"

#include <inttypes.h>

static enum tc_status write_slow_call(struct tc_account *account, const struct tc_slow_call *call,
                                      struct tc_output *out, struct tc_error *err) {
    tc_output_format(out,
                     "{\"duration_ns\":%" PRIu64 ",\"start_ns\":%" PRIu64 ",\"pid\":%" PRIu32
                     ",\"tid\":%" PRIu32 ",\"args\":[",
                     call->duration_ns, call->start_ns, call->thread->pid, call->thread->tid);
    for (size_t i = 0; i < call->argument_count; i++) {
        tc_output_string(out, i > 0 ? "," : "");
        tc_json_write_argument(call->arguments[i], out);
    }
    TC_TRY(tc_account_trace_stack(account, call->node, err));
    for (size_t i = account->stack.count; i-- > 0;) {
        tc_output_string(out, i + 1 == account->stack.count ? "],\"stack\":[\"" : "\",\"");
        tc_write_label(account->profile, account->stack.items[i]->function, out);
    }
    tc_output_string(out, "\"]}");
    return tc_output_check(out, err);
}

static void write_fields(const struct tc_account *account, const struct tc_row *row,
                         struct tc_output *out) {
    const struct tc_thread *thread = tc_row_thread(account, row);
    const struct tc_location *location = &row->function->location;
    tc_output_format(out, "\"id\":%" PRIu32 ",\"name\":\"%s\"", row->function->id,
                     row->function->label);
    tc_json_write_statistic(row, TC_STAT_COUNT, ",", out);
    tc_output_format(out, ",\"partial\":%" PRIu64, row->total.partial_calls);
    tc_json_write_statistic(row, TC_STAT_TOTAL, ",", out);
    tc_json_write_statistic(row, TC_STAT_SELF, ",", out);
    for (enum tc_statistic statistic = TC_STAT_MIN; statistic <= TC_STAT_MAX; statistic++)
        tc_json_write_statistic(row, statistic, ",", out);
    if (location->file != NULL) {
        tc_output_string(out, ",\"file\":\"");
        tc_write_escaped(tc_escape_json, location->file, out);
        tc_output_format(out, "\",\"line\":%" PRIu32, location->line);
    }
    if (thread != NULL)
        tc_output_format(out, ",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, thread->pid, thread->tid);
}

static enum tc_status write_table(struct tc_account *account, struct tc_output *out,
                                  struct tc_error *err) {
    tc_output_string(out, "{\"functions\":[");
    for (size_t i = 0; i < account->rows.list.count; i++) {
        tc_output_string(out, i > 0 ? ",\n{" : "\n{");
        write_fields(account, &account->rows.list.items[i], out);
        if (account->slowest != NULL) {
            tc_output_string(out, ",\"slowest\":[");
            for (size_t j = 0; j < account->slowest[i].list.count; j++) {
                tc_output_string(out, j > 0 ? "," : "");
                TC_TRY(write_slow_call(account, &account->slowest[i].list.items[j], out, err));
            }
            tc_output_string(out, "]");
        }
        tc_output_string(out, "}");
    }
    tc_json_end_functions(account->profile, out);
    return TC_OK;
}

static enum tc_status write_json(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    return tc_account_write(profile, TC_STAT_TOTAL, write_table, out, err);
}

const struct tc_backend tc_account_json_backend = {
    .name = "account-json",
    .summary = "the same in integer nanoseconds",
    .traits = TC_ACCOUNT_TRAITS,
    .payload = &tc_histogram_payload,
    .escape = tc_escape_json,
    .write = write_json,
};

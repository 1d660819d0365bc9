/* llvm-xray's ten columns, in seconds, and then ours. */
#include "io/text.h"
#include "reports/account.h"
#include "reports/phrases.h"

#include <inttypes.h>

/* The inside of a quoted field. A spreadsheet would run one that starts like a formula. */
static void escape_field(struct tc_output *out, const char *bytes, size_t size) {
    static const struct tc_spelling csv = {.printable = {['"'] = "\"\""}, .byte_prefix = "\\x"};
    if (size > 0 && bytes[0] != '\0' && strchr("=+-@", bytes[0]) != NULL)
        tc_output_string(out, "'");
    tc_text_escape(out, bytes, size, &csv);
}

static void write_statistic(const struct tc_profile *profile, const struct tc_row *row,
                            enum tc_statistic statistic, struct tc_output *out) {
    uint64_t value;
    tc_output_string(out, ",");
    if (tc_row_value(row, statistic, &value))
        tc_write_as_llvm(profile, statistic, value, out);
}

static void write_location(const struct tc_function *function, struct tc_output *out) {
    const struct tc_location *location = &function->location;
    if (!function->in_map) {
        tc_output_string(out, "(unknown)");
        return;
    }
    tc_write_escaped(escape_field, location->file != NULL ? basename(location->file) : "<invalid>",
                     out);
    tc_output_format(out, ":%" PRIu32 ":%" PRIu32, location->line, location->column);
}

static enum tc_status write_table(struct tc_account *account, struct tc_output *out,
                                  struct tc_error *err) {
    const struct tc_profile *profile = account->profile;
    tc_output_format(
        out, "funcid,count,min,median,90%%ile,99%%ile,max,sum,debug,function,self,partial,unit%s\n",
        tc_profile_options(profile)->per_thread ? ",pid,tid" : "");
    for (size_t i = 0; i < account->rows.list.count; i++) {
        const struct tc_row *row = &account->rows.list.items[i];
        const struct tc_thread *thread = tc_row_thread(account, row);
        tc_output_number(out, row->function->id);
        for (enum tc_statistic statistic = TC_STAT_COUNT; statistic <= TC_STAT_TOTAL; statistic++)
            write_statistic(profile, row, statistic, out);
        tc_output_string(out, ",\"");
        write_location(row->function, out);
        tc_output_format(out, "\",\"%s\"", row->function->label);
        write_statistic(profile, row, TC_STAT_SELF, out);
        tc_output_format(out, ",%" PRIu64 ",%s", row->total.partial_calls,
                         tc_in_ticks(profile) ? "ticks" : "s");
        if (thread != NULL)
            tc_output_format(out, ",%" PRIu32 ",%" PRIu32, thread->pid, thread->tid);
        tc_output_string(out, "\n");
    }
    return tc_output_check(out, err);
}

static enum tc_status write_csv(const struct tc_profile *profile, struct tc_output *out,
                                struct tc_error *err) {
    if (tc_profile_options(profile)->slowest > 0)
        return TC_FAIL(err, TC_INVALID, "CSV has no place for the slowest calls; use text or json");
    return tc_account_write(profile, TC_STAT_ID, write_table, out, err);
}

const struct tc_backend tc_account_csv_backend = {
    .name = "account-csv",
    .summary = "llvm-xray's ten columns and then ours, in order of id",
    .traits = TC_ACCOUNT_TRAITS,
    .payload = &tc_histogram_payload,
    .escape = escape_field,
    .write = write_csv,
};

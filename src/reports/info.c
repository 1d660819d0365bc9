/* What each log is and what it holds, for people. */
#include "backend/writing.h"
#include "event/reader.h"
#include "trace/trace.h"

#include <inttypes.h>
#include <time.h>

enum { LISTED_THREADS = 20 };

#define NEXT_LINE "\n             "

/* The threads of one log, which are a range of the trace's. */
struct contents {
    size_t first_thread, thread_count;
    uint64_t events, calls, end_ns;
};

static void write_format(const struct tc_log *log, struct tc_output *out) {
    static const char *const compressions[] = {[TC_UNCOMPRESSED] = "",
                                               [TC_GZIP] = " (from gzip)",
                                               [TC_ZSTD] = " (from zstd)",
                                               [TC_UTF16] = " (from UTF-16)"};
    tc_output_format(out, "  format     %s", log->reader->name);
    if (log->header.presence == TC_OWN_XRAY_HEADER)
        tc_output_format(out, ", version %u, %s endian", log->header.version,
                         log->header.big_endian ? "big" : "little");
    tc_output_format(out, "\n  size       %s bytes%s\n", tc_count_text(log->input.size).text,
                     compressions[log->input.compression]);
}

static void write_clock(const struct tc_clock *clock, struct tc_output *out) {
    static const char *const sources[] = {[TC_CLOCK_HEADER] = "from the header",
                                          [TC_CLOCK_MEASURED] = "measured",
                                          [TC_CLOCK_GIVEN] = "as given"};
    tc_output_string(out, "  clock      ");
    if (clock->source == TC_CLOCK_UNKNOWN) {
        tc_output_string(out, "unknown frequency; times are in ticks\n");
    } else if (clock->source == TC_CLOCK_REAL_TIME) {
        const time_t seconds = (time_t)(clock->origin_ticks / TC_NS_PER_SECOND);
        struct tm calendar;
        char date[TC_NUMBER_BYTES];
        strftime(date, sizeof date, "%F %T", gmtime_r(&seconds, &calendar));
        tc_output_format(out, "real time, from %s.%09" PRIu64 " UTC\n", date,
                         clock->origin_ticks % TC_NS_PER_SECOND);
    } else {
        tc_output_format(out, "%s Hz, %s\n", tc_count_text(clock->hz).text, sources[clock->source]);
    }
}

/* All zero for a thread that the filter leaves out. The profile has the others in the trace's
 * order. */
static const struct tc_thread_summary *summary_of(const struct tc_profile *profile,
                                                  const struct tc_thread *thread) {
    static const struct tc_thread_summary none = {0};
    size_t low = 0;
    for (size_t high = tc_profile_thread_count(profile); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (tc_profile_thread(profile, middle) == thread)
            return tc_profile_thread_summary(profile, middle);
        if (tc_profile_thread(profile, middle) < thread)
            low = middle + 1;
        else
            high = middle;
    }
    return &none;
}

static void write_threads(const struct tc_profile *profile, const struct contents *contents,
                          struct tc_output *out) {
    const bool in_ticks = tc_in_ticks(profile);
    tc_output_format(out, "  threads    %s", tc_count_text(contents->thread_count).text);
    for (size_t i = 0; i < tc_min(contents->thread_count, LISTED_THREADS); i++) {
        const struct tc_thread *thread =
            tc_trace_thread(tc_profile_trace(profile), contents->first_thread + i);
        const struct tc_thread_summary *summary = summary_of(profile, thread);
        tc_output_format(out,
                         NEXT_LINE "pid %" PRIu32 " tid %" PRIu32 ": %s event%s over %s, from %s",
                         thread->pid, thread->tid, tc_count_text(summary->events).text,
                         tc_plural(summary->events),
                         tc_duration_text(summary->end_ns - summary->start_ns, in_ticks).text,
                         tc_duration_text(summary->start_ns, in_ticks).text);
        tc_output_string(out, "; ");
        tc_write_escaped(tc_escape_text, thread->name, out);
    }
    if (contents->thread_count > LISTED_THREADS)
        tc_output_format(out, NEXT_LINE "and %s more",
                         tc_count_text(contents->thread_count - LISTED_THREADS).text);
    tc_output_string(out, "\n");
}

static void write_log(const struct tc_profile *profile, size_t index, size_t first_thread,
                      struct tc_output *out) {
    const struct tc_log *log = &tc_profile_trace(profile)->logs.items[index];
    struct contents contents = {first_thread, log->threads.count, .end_ns = log->clock.origin_ns};
    for (size_t i = first_thread; i < first_thread + log->threads.count; i++) {
        const struct tc_thread_summary *summary =
            summary_of(profile, tc_trace_thread(tc_profile_trace(profile), i));
        contents.events += summary->events;
        contents.calls += summary->calls;
        contents.end_ns = tc_max(contents.end_ns, summary->end_ns);
    }
    tc_write_escaped(tc_escape_text, log->name, out);
    tc_output_string(out, "\n");
    write_format(log, out);
    if (!log->reader->lacks_counts) {
        write_clock(&log->clock, out);
        tc_output_format(out, "  calls      %s\n", tc_count_text(contents.calls).text);
    }
    if (tc_log_holds_sums(log)) {
        tc_output_format(out, "  threads    %s\n", tc_count_text(contents.thread_count).text);
    } else {
        tc_output_format(
            out, "  events     %s\n  span       %s\n", tc_count_text(contents.events).text,
            tc_duration_text(contents.end_ns - log->clock.origin_ns, tc_in_ticks(profile)).text);
        write_threads(profile, &contents, out);
    }
    struct tc_repairs repairs = {.first_damage = tc_profile_first_damage(profile, index)};
    for (enum tc_repair kind = 0; kind < TC_REPAIR_KINDS; kind++)
        repairs.counts[kind] = tc_profile_log_repairs(profile, index, kind);
    tc_output_string(out, "  repairs    ");
    if (tc_repairs_any(&repairs, TC_REPAIR_TAIL_EXIT))
        tc_repairs_describe(&repairs, NEXT_LINE, out);
    else
        tc_output_string(out, "none");
    tc_output_string(out, "\n\n");
}

static void write_names(const struct tc_profile *profile, struct tc_output *out) {
    const struct tc_symbols *symbols = &tc_profile_trace(profile)->symbols;
    size_t named = 0;
    for (size_t i = 0; i < tc_profile_id_count(profile); i++)
        named +=
            tc_profile_id(profile, i)->symbol != NULL && !tc_profile_id(profile, i)->is_stripped;
    tc_output_format(out, "functions    %s, %s of them named%s\nstacks       %s\n",
                     tc_count_text(tc_profile_id_count(profile)).text, tc_count_text(named).text,
                     symbols->count == 0 && named < tc_profile_id_count(profile)
                         ? " (-m PROGRAM gives names)"
                         : "",
                     tc_count_text(tc_trie_node_count(tc_merged_trie(profile)) - 1).text);
}

static enum tc_status write_info(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    const struct tc_trace *trace = tc_profile_trace(profile);
    for (size_t i = 0, first_thread = 0; i < trace->logs.count; i++) {
        if (!trace->logs.items[i].is_no_trace)
            write_log(profile, i, first_thread, out);
        first_thread += trace->logs.items[i].threads.count;
    }
    write_names(profile, out);
    for (size_t i = 0; tc_profile_advice(profile, i) != NULL; i++) {
        tc_output_string(out, "advice       ");
        tc_write_escaped(tc_escape_text, tc_profile_advice(profile, i), out);
        tc_output_string(out, "\n");
    }
    return tc_output_check(out, err);
}

const struct tc_backend tc_info_backend = {
    .name = "info",
    .summary = "format, clock, threads and repairs of each log",
    .write = write_info,
};

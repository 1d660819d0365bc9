/* Rules 8 and 9: records that are there twice, damaged or missing. */
#include "support/chrome.h"
#include "support/encode.h"

#include <stdlib.h>
#include <unistd.h>

SUITE(damage);

Test(damage, a_repeated_fdr_buffer_counts_once) {
    const char *log = fdr("+1@0 -1@5 | +1@10 -1@15 | +1@0 -1@5");
    EXPECT_TEXT(folded_counts(log), "#1 2\n");
    EXPECT_PART(convert_log(log, "folded").err, "1 repeated buffer");
}

Test(damage, buffers_that_only_start_alike_both_count) {
    EXPECT_TEXT(folded_counts(fdr("+1@0 -1@0 | +2@0 -2@0")), "#1 1\n#2 1\n");
}

#define INHERITED " 1/1: +2@10 +3@20 -3@30 "

Test(damage, records_flushed_by_both_sides_of_a_fork_count_once) {
    const char *const scripts[] = {
        "+1@0" INHERITED "2/2: -2@40" INHERITED "-2@50 -1@60",
        "+1@0" INHERITED "-2@50 -1@60" INHERITED "2/2: -2@40",
        "+1@0" INHERITED "-2@50 1/7: +4@5 -4@5" INHERITED "2/2: -2@40 1/1: -1@60",
    };
    for (size_t i = 0; i < TC_COUNT(scripts); i++)
        EXPECT_TEXT(folded(basic(scripts[i])), "#1 20\n#1;#2 30\n#1;#2;#3 10\n");
}

Test(damage, each_child_and_grandchild_repeats_what_it_inherited) {
    const char *log = basic(INHERITED "2/2: +4@35 -4@36 3/3: +5@37 -5@38" INHERITED
                                      "2/2: +4@35 -4@36 +4@39 -4@40" INHERITED
                                      "+3@41 -3@42 4/4: +6@43 -6@44" INHERITED "+3@41 -3@42 -2@50");
    EXPECT_TEXT(folded_counts(log), "#2 1\n#2;#3 2\n#4 2\n#5 1\n#6 1\n");
}

#define INHERITED_LATER " 1/1: +3@50 -3@60 "

Test(damage, children_may_end_in_any_order) {
    const char *const scripts[] = {
        INHERITED "+4@40 -4@41 3/3: +5@70 -5@71" INHERITED_LATER "3/3: +5@72 -5@73" INHERITED
                  "2/2: +5@74 -5@75" INHERITED_LATER "-2@80",
        /* The first child logs nothing of its own. */
        INHERITED "+4@40 -4@41" INHERITED_LATER
                  "3/3: +5@70 -5@71 +5@72 -5@73 +5@74 -5@75" INHERITED INHERITED_LATER "-2@80"};
    for (size_t i = 0; i < TC_COUNT(scripts); i++) {
        EXPECT_TEXT(folded_counts(basic(scripts[i])), "#2 1\n#2;#3 2\n#2;#4 1\n#5 3\n");
        EXPECT_PART(convert_log(basic(scripts[i]), "folded").err, "2 repeated buffers");
    }
}

/* The parent's calls `from` to `to`, of function 2. */
static void put_calls(struct tc_output *script, uint64_t from, uint64_t to) {
    tc_output_string(script, "1/1: ");
    for (uint64_t call = from; call < to; call++)
        tc_output_format(script, "+2@%" PRIu64 " -2@%" PRIu64 " ", 10 * call, 10 * call + 5);
}

Test(damage, silent_children_of_many_buffers_end_one_after_another) {
    enum { BUFFERS = 300, CALLS = 8 };
    struct tc_output *script = new_buffer();
    put_calls(script, 0, (uint64_t)BUFFERS * CALLS);
    for (uint64_t first = 0; first < (uint64_t)BUFFERS * CALLS; first += CALLS)
        put_calls(script, first, first + 1 + random_below(CALLS - 1));
    EXPECT_TEXT(folded_counts(basic(text_of(script))), "#2 2400\n");
}

Test(damage, any_order_of_forks_flushes_and_exits_counts_each_call_once) {
    enum { STEPS = 400, CALLS = 8 };
    for (int trial = 0; trial < 50; trial++) {
        struct tc_output *script = new_buffer();
        uint64_t forked_at[STEPS];
        uint64_t calls = 1;
        uint64_t children = 0;
        uint64_t own_calls = 1;
        tc_output_string(script, "2/2: +3@0 -3@1 ");
        for (uint64_t step = 0; step < STEPS; step++) {
            const uint64_t choice = random_below(4);
            if (choice < 2 && ++calls % CALLS == 0)
                put_calls(script, calls - CALLS, calls);
            if (choice == 2)
                forked_at[children++] = calls;
            if (choice < 3 || children == 0)
                continue;
            uint64_t *child = &forked_at[random_below(children)];
            put_calls(script, *child - *child % CALLS, *child);
            *child = forked_at[--children];
            if (random_below(3) == 0)
                tc_output_format(script, "%" PRIu64 "/%" PRIu64 ": +3@0 -3@1 ", ++own_calls + 1,
                                 step + 3);
        }
        put_calls(script, calls - calls % CALLS, calls);
        EXPECT_TEXT(folded_counts(basic(text_of(script))),
                    text("#2 %" PRIu64 "\n#3 %" PRIu64 "\n", calls, own_calls));
    }
}

Test(damage, there_is_no_limit_on_forks) {
    struct tc_output *script = new_buffer();
    for (int ticks = 10; ticks < 140010; ticks++)
        tc_output_format(script, "1/1: +2@0 -2@5 2/2: +3@%d -3@%d ", 2 * ticks, 2 * ticks + 1);
    EXPECT_TEXT(folded_counts(basic(text_of(script))), "#2 1\n#3 140000\n");
}

Test(damage, a_child_need_not_log_on_the_thread_that_forked) {
    EXPECT_TEXT(folded_counts(basic("2/3: +4@40 -4@50" INHERITED INHERITED "-2@60")),
                "#2 1\n#2;#3 1\n#4 1\n");
    EXPECT_TEXT(folded_counts(basic(INHERITED INHERITED "-2@60")), "#2 1\n#2;#3 1\n");
}

Test(damage, one_inherited_record_counts_once) {
    EXPECT_TEXT(folded_counts(basic("+1@5 2/2: +2@6 -2@7 1/1: +1@5 -1@9")), "#1 1\n#2 1\n");
}

Test(damage, a_fine_clock_shows_one_record_repeated_by_a_silent_child) {
    const char *entry = "+1@5000000000 ";
    EXPECT_TEXT(folded_counts(basic(
                    text("%s +2@5000000100 -2@5000000200 -1@5000000300", repeated(entry, 3)))),
                "#1 1\n#1;#2 1\n");
    EXPECT_TEXT(
        folded_counts(basic(text("%s +2@5000000100 -2@5000000100 -1@5000000300 -1@5000000300",
                                 repeated(entry, 2)))),
        "#1 1\n#1;#1 1\n#1;#1;#2 1\n");
}

Test(damage, a_clock_may_show_late_that_it_is_coarse) {
    struct tc_output *script = new_buffer();
    for (uint64_t ticks = 5000000000; ticks < 5000002000; ticks += 2)
        tc_output_format(script, "+2@%" PRIu64 " -2@%" PRIu64 " ", ticks, ticks + 1);
    tc_output_string(
        script,
        "+1@6000000000 +1@6000000001 -1@6000000002 -1@6000000002 +2@6000000002 -2@6000000003");
    EXPECT_TEXT(folded_counts(basic(text_of(script))), "#1 1\n#1;#1 1\n#2 1001\n");
}

Test(damage, a_coarse_clock_may_show_only_after_a_step_back) {
    struct tc_output *script = new_buffer();
    for (uint64_t ticks = 5000000000; ticks < 5000002000; ticks += 2)
        tc_output_format(script, "+2@%" PRIu64 " -2@%" PRIu64 " ", ticks, ticks + 1);
    tc_output_string(script, repeated("+1@5000001990 -1@5000001990 ", 50));
    EXPECT_PART(folded_counts(basic(text_of(script))), "#1 50\n");
}

Test(damage, a_log_appended_to_itself_is_no_fork) {
    const char *log = basic("+1@0 -1@5");
    EXPECT_TEXT(output_of("cat %s %s | trieconv stack --weight count", log, log),
                "thread_1;#1 2\n");
}

Test(damage, one_wild_time_spoils_no_other) {
    const char *const scripts[] = {
        "+1@1798896638000000000 +2@1799996638000000010 -2@1798896638000000000 "
        "-1@1798896638000000030",
        "+1@0 +2@1798896638000000000 -2@1798896638000000000 -1@1798896638000000030",
        "+1(7)@0 +2@1798896638000000000 -2@1798896638000000000 -1@1798896638000000030",
        "+1@0 +2@1798896638000000000 +3(7)@1798896638000000000 -3@1798896638000000000 "
        "-2@1798896638000000000 -1@1798896638000000030",
        "+1@18446744073709551615 +2@1798896638000000000 -2@1798896638000000000 "
        "-1@1798896638000000030"};
    for (size_t i = 0; i < TC_COUNT(scripts); i++) {
        EXPECT_TEXT(folded(basic(scripts[i])), "#1 30\n");
        EXPECT_PART(convert_log(basic(scripts[i]), "folded").err, "1 damaged record");
        EXPECT_TEXT(output_of("trieconv convert -f packed %s | trieconv stack", basic(scripts[i])),
                    "thread_1;#1 30\n");
    }
}

Test(damage, a_torn_record_invents_no_thread) {
    output_of("{ head -c 104 %s; head -c 24 /dev/zero; } >torn", basic("+1@100 -1@105 +1@110"));
    EXPECT_TEXT(calls_of("torn"), "#1 0..5\n");
}

Test(damage, the_only_copy_of_inherited_records_stays) {
    EXPECT_TEXT(folded_counts(basic(INHERITED "2/2: +4@40 -4@50")), "#2 1\n#2;#3 1\n#4 1\n");
}

Test(damage, equal_records_of_a_coarse_clock_are_real) {
    EXPECT_TEXT(folded_counts(basic("+1@5 -1@5 +1@5 -1@5 2/2: +2@5 -2@5")), "#1 2\n#2 1\n");
}

Test(damage, reading_resumes_after_a_damaged_record) {
    const char *script = "+1@0 ? +2@10 -2@20 -1@30";
    EXPECT_TEXT(folded(basic(script)), "#1 20\n#1;#2 10\n");
    EXPECT_TEXT(folded(fdr(script)), "#1 20\n#1;#2 10\n");
    EXPECT_PART(convert_log(basic(script), "folded").err,
                "1 damaged record skipped; first damage at byte 64");
    EXPECT_PART(convert_log(fdr(script), "folded").err,
                "1 damaged record skipped; first damage at byte 120");
}

Test(damage, a_wrong_buffer_size_loses_nothing_else) {
    const struct bytes log = read_file(fdr("+1@0 +2@10 | -2@20 -1@30"));
    log.data[32 + 3] = 0x7f;
    EXPECT_TEXT(folded(write_file(log.data, log.size)), "#1 20\n#1;#2 10\n");
}

#define AROUND_A_GAP                                                                               \
    "#1 0..10 partial\n#1;#2 10..10 partial\n#1 90000..90020 partial\n#1;#3 90000..90010 "         \
    "partial\n"

Test(damage, frames_end_at_a_lost_fdr_buffer) {
    const struct bytes log =
        read_file(fdr("+1@0 +2@10 | -2@40000 +3@50000 | +4@90000 -4@90000 -3@90010 -1@90020"));
    memset(log.data + 32 + 96, 0, 96);
    const char *path = write_file(log.data, log.size);
    EXPECT_TEXT(calls_of(path), AROUND_A_GAP "#1;#3;#4 90000..90000\n");
    EXPECT_TEXT(folded(path), "#1 20\n#1;#3 10\n");
    EXPECT_PART(convert_log(path, "folded").err, "1 gap");
}

Test(damage, only_the_thread_that_paused_has_lost_the_buffer) {
    const char *log =
        basic(text("+1@0 +2@10 2: +7@0 %s -7@30 1: +4@90000 -4@90000 -3@90010 -1@90020",
                   repeated("? ", 1024)));
    EXPECT_TEXT(calls_of(log), AROUND_A_GAP "#1;#3;#4 90000..90000\n#7 0..30\n");
}

Test(damage, a_cut_ring_has_a_gap_where_the_file_ended) {
    const struct bytes log =
        read_file(fdr("+4@90000 -4@90000 -3@90010 -1@90020 | +1@0 +2@10 -2@40000 +3@50000"));
    EXPECT_TEXT(calls_of(write_file(log.data, log.size - 12)),
                AROUND_A_GAP "#1;#3;#4 90000..90000\n");
}

static uint64_t events_in(const char *info) {
    const char *line = strstr(info, "events  ");
    return line != NULL ? strtoull(line + strlen("events"), NULL, 10) : 0;
}

/* Each byte more brings at most one event more, so every whole record is used. The cut is
 * reported unless it is at one of the `clean_ends`, between records (basic) or buffers (FDR). */
static void cut_at_every_byte(const char *fixture, size_t clean_ends) {
    const struct bytes log = read_file(text("fixtures/clang22/%s", fixture));
    const char *path = write_file(log.data, log.size);
    uint64_t events = events_in(convert_log(path, "info").out);
    for (size_t size = log.size; size-- > 0;) {
        cr_assert_eq(truncate(path, (off_t)size), 0);
        const struct outcome info = convert_log(path, "info");
        cr_assert_eq(info.status, size < 32 ? TC_MALFORMED : TC_OK, "%zu: %s", size, info.err);
        if (size < 32)
            continue;
        cr_assert(events - events_in(info.out) <= 1, "at %zu bytes", size);
        events = events_in(info.out);
        clean_ends -= strstr(info.err, "cut short") == NULL;
        if (size % 61 == 0)
            calls_of(path);
    }
    cr_assert_eq(events, 0);
    cr_assert_eq(clean_ends, 0);
}

Test(damage, a_basic_log_cut_at_any_byte_keeps_its_whole_records) {
    cut_at_every_byte("throw.basic", 65);
}

Test(damage, a_ring_cut_at_any_byte_keeps_its_whole_records) {
    cut_at_every_byte("ring.fdr", 5);
}

Test(damage, any_damaged_byte_still_gives_a_sound_timeline) {
    const char *const fixtures[] = {"fixtures/clang14/fork.basic", "fixtures/clang14/ring.fdr"};
    for (size_t round = 0; round < 300; round++) {
        const struct bytes log = read_file(fixtures[round % 2]);
        for (size_t i = 0; i <= round % 5; i++)
            log.data[32 + random_below(log.size - 32)] = (uint8_t)random_below(256);
        const struct outcome chrome = convert_log(write_file(log.data, log.size), "chrome");
        if (chrome.status == TC_LIMIT)
            EXPECT_PART(chrome.err, "292 years");
        else
            calls_in(chrome.out);
    }
}

Test(damage, a_cut_compressed_log_keeps_what_decodes) {
    const char *log = basic(random_script(20000, false));
    EXPECT_FAILURE(shell("gzip <%s | head -c 50000 | trieconv stack", log), 0, "cut short");
    EXPECT_FAILURE(shell("zstd <%s | head -c -2 | trieconv stack", log), 0, "cut short");
    EXPECT_FAILURE(shell("zstd <%s | head -c 20 | trieconv stack", log), 1, "cut short");
    EXPECT_FAILURE(shell("{ gzip <%s | head -c -8; printf 12345678; } | trieconv stack", log), 1,
                   "cannot decode near byte");
}

Test(damage, a_wild_time_is_seen_wherever_batches_and_parts_end) {
    const size_t places[] = {4094, 4095, 4096, 65535, 65536};
    for (size_t i = 0; i < TC_COUNT(places); i++) {
        struct tc_output *script = new_buffer();
        for (size_t event = 0; event < 120000; event++)
            tc_output_format(script, "%c1@%zu ", "+-"[event % 2],
                             event == places[i] ? (size_t)1 << 45 : event / 2 * 10);
        const char *log = basic(text_of(script));
        for (int jobs = 1; jobs <= 2; jobs++) {
            EXPECT_PART(shell("trieconv stack -j %d %s", jobs, log).err, ": 1 damaged record");
            EXPECT_PART(output_of("trieconv info -j %d %s", jobs, log), " over 600 us");
        }
    }
}

Test(damage, a_wild_time_is_seen_past_arguments) {
    EXPECT_TEXT(folded(basic("+1@100 +2@110 -2@120 +3(7)@35184372088832 -3@140 -1@150")),
                "#1 20\n#1;#2 10\n#1;#3 20\n");
}

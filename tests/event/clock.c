#include "event/clock.h"
#include "support/chrome.h"
#include "support/encode.h"

SUITE(clock);

#define EPOCH "1798896638130385"

static const char *at(uint64_t hz, uint64_t true_hz, const char *script) {
    return encode((struct encoding){true, 5, false, hz, true_hz}, script);
}

Test(clock, conversion_is_monotone_and_within_a_nanosecond) {
    for (int round = 0; round < 20000; round++) {
        const uint64_t hz = 1000000 + random_below(INT32_MAX) * 3;
        const struct tc_clock clock = tc_clock_choose(&(struct tc_timer){.hz = hz}, 0, 0);
        const uint64_t ticks =
            (random_below(INT32_MAX) << 31 | random_below(INT32_MAX)) % clock.last_ticks;
        const uint64_t exact = (uint64_t)((tc_uint128)ticks * GIGAHERTZ / hz);
        cr_assert_leq(tc_clock_ns(&clock, ticks) - exact, 1);
        cr_assert_leq(tc_clock_ns(&clock, ticks), tc_clock_ns(&clock, ticks + 1));
        cr_assert_eq(tc_clock_ns(&clock, 7 * hz), 7 * GIGAHERTZ);
    }
}

Test(clock, real_time_keeps_every_nanosecond) {
    const char *json = convert_log(basic("+1@" EPOCH "701 -1@" EPOCH "781"), "chrome").out;
    EXPECT_TEXT(calls_in(json), "#1 0..80\n");
    EXPECT_PART(json, "\"beginningOfTime\":" EPOCH "}");
}

Test(clock, real_time_is_never_rescaled) {
    const char *log =
        at(GIGAHERTZ, 2 * GIGAHERTZ, "+1@1798896638000000000 | -1@1798896639000000000");
    EXPECT_TEXT(folded(log), "#1 1000000000\n");
    const struct outcome given = shell("trieconv stack --frequency 3GHz %s", log);
    EXPECT_TEXT(given.out, "thread_1;#1 1000000000\n");
    EXPECT_PART(given.err, "does not apply");
}

Test(clock, the_counter_of_s390x_is_no_real_time) {
    const char *log = encode((struct encoding){false, 3, true, GIGAHERTZ, 0},
                             "+1@16416000000000000000 -1@16416000000004096000");
    EXPECT_TEXT(output_of("trieconv stack --frequency 4.096GHz %s 2>&1", log),
                "thread_1;#1 1000000\n");
    const char *info = convert_log(log, "info").out;
    EXPECT_PART(info, "1,000,000,000 Hz, from the header");
    EXPECT_PART(info, "give --frequency 4.096GHz");
}

Test(clock, a_wrong_header_gives_way_to_the_measured_frequency) {
    const char *log = at(3500000000, 2500000000, "+1@0 | -1@500000000");
    EXPECT_TEXT(folded(log), "#1 200000000\n");
    EXPECT_PART(convert_log(log, "folded").err, "measured frequency, 2,500,000,000 Hz");
    const char *json = convert_log(log, "chrome").out;
    EXPECT_PART(json, "traceEvents");
    cr_assert_eq(count_of(json, "beginningOfTime"), 0);
}

Test(clock, a_short_or_close_measurement_leaves_the_header_standing) {
    EXPECT_TEXT(folded(at(2000000000, 2500000000, "+1@0 | -1@200000000")), "#1 100000000\n");
    EXPECT_TEXT(folded(at(2000000000, 2015000000, "+1@0 | -1@2000000000")), "#1 1000000000\n");
}

/* Buffers of one event each, at these seconds of a 3 GHz counter and of the wall clock. */
static const char *clock_of(uint64_t header_hz, size_t count, const uint64_t *counter_seconds) {
    enum { BUFFER_BYTES = 88, FIRST_WALL_TIME = 32 + 33 };
    const char *script = "";
    for (size_t i = 0; i < count; i++)
        script = text("%s | +1@%" PRIu64, script, counter_seconds[i] * 3 * GIGAHERTZ);
    const struct bytes log = read_file(at(header_hz, 0, script));
    for (size_t i = 0; i < count; i++)
        log.data[FIRST_WALL_TIME + i * BUFFER_BYTES] = (uint8_t)i;
    return convert_log(write_file(log.data, log.size), "info").out;
}

Test(clock, a_suspend_does_not_outvote_the_rest) {
    static const uint64_t runs_on[] = {10, 611, 612, 613, 1214, 1215};
    static const uint64_t starts_over[] = {10, 11, 12, 1, 2, 3};
    for (size_t count = 2; count <= TC_COUNT(runs_on); count++)
        EXPECT_PART(clock_of(3 * GIGAHERTZ, count, runs_on), "3,000,000,000 Hz, from the header");
    EXPECT_PART(clock_of(4 * GIGAHERTZ, 6, runs_on), "3,000,000,000 Hz, measured");
    EXPECT_PART(clock_of(4 * GIGAHERTZ, 6, starts_over), "3,000,000,000 Hz, measured");
}

Test(clock, with_no_frequency_values_are_ticks_and_say_so) {
    const char *log = at(0, 0, "+1@0 -1@5000");
    EXPECT_TEXT(folded(log), "#1 5000\n");
    EXPECT_PART(convert_log(log, "folded").err, "times are in ticks");
    EXPECT_PART(convert_log(log, "tree").out, "5000 ticks");
    EXPECT_PART(convert_log(log, "chrome").out, "ticks of unknown frequency");
    EXPECT_TEXT(output_of("trieconv stack --frequency 2.5GHz %s", log), "thread_1;#1 2000\n");
    EXPECT_FAILURE(shell("trieconv stack %s %s", log, basic("+1@0")), 1, "--frequency");
}

Test(clock, logs_line_up_by_real_time) {
    const struct outcome both =
        shell("trieconv convert %s %s", basic("+1@" EPOCH "500 -1@" EPOCH "600"),
              fdr("1/2: +2@" EPOCH "000 -2@" EPOCH "050"));
    EXPECT_TEXT(calls_in(both.out), "#1 500..600\n#2 0..50\n");
    EXPECT_TEXT(both.err, "");
}

Test(clock, other_logs_line_up_by_raw_timestamps) {
    const struct outcome both =
        shell("trieconv convert %s %s", at(2 * GIGAHERTZ, 0, "+1@1000 -1@1200"),
              at(2 * GIGAHERTZ, 0, "2/2: +2@400 -2@500"));
    EXPECT_TEXT(calls_in(both.out), "#1 300..400\n#2 0..50\n");
    EXPECT_PART(both.err, "raw timestamps");
}

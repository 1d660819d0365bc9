#include "base/digits.h"
#include "support/test.h"

SUITE(output);

Test(output, numbers_read_as_printf_writes_them) {
    for (uint64_t power = 1; power <= UINT64_MAX / 10; power *= 10) {
        const uint64_t values[] = {power - 1, power, 10 * power + random_below(power), ~power};
        for (size_t i = 0; i < TC_COUNT(values); i++) {
            struct tc_output *buffer = new_buffer();
            tc_output_number(buffer, values[i]);
            EXPECT_TEXT(text_of(buffer), text("%" PRIu64, values[i]));
        }
    }
}

Test(output, durations_get_a_unit_that_suits_them) {
    EXPECT_TEXT(tc_duration_text(999, false).text, "999 ns");
    EXPECT_TEXT(tc_duration_text(9996, false).text, "10.0 us");
    EXPECT_TEXT(tc_duration_text(999600, false).text, "1.00 ms");
    EXPECT_TEXT(tc_duration_text(4000000000000, false).text, "4000 s");
    EXPECT_TEXT(tc_count_text(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

Test(output, formatted_text_may_outgrow_the_buffer) {
    struct tc_output *buffer = new_buffer();
    tc_output_format(buffer, "a%sb", repeated("x", 5000));
    EXPECT_TEXT(text_of(buffer), text("a%sb", repeated("x", 5000)));
}

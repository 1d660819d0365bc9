#include "reports/dot.h"

#include "io/text.h"

#include <math.h>

enum { DEFAULT_NAME_COLUMNS = 40 };

#define ANY_LABEL ['"'] = "\\\"", ['\\'] = "\\\\", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"

void tc_dot_write_name(const struct tc_profile *profile, const struct tc_function *function,
                       bool in_record, struct tc_output *out) {
    static const struct tc_spelling plain = {.printable = {ANY_LABEL}};
    static const struct tc_spelling record = {
        .printable = {ANY_LABEL, ['{'] = "\\{", ['}'] = "\\}", ['|'] = "\\|"}};
    const uint64_t columns = tc_profile_options(profile)->name_columns;
    const size_t size = tc_text_bytes_that_fit(function->label, function->label_size,
                                               columns != 0 ? columns : DEFAULT_NAME_COLUMNS);
    tc_text_escape(out, function->label, size, in_record ? &record : &plain);
    tc_output_string(out, size < function->label_size ? "..." : "");
}

uint32_t tc_dot_color(const uint32_t stops[3], double position) {
    const double scaled = 2 * fmin(fmax(position, 0), 1);
    const size_t from = scaled > 1;
    uint32_t color = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        const double start = stops[from] >> shift & 0xff;
        const double end = stops[from + 1] >> shift & 0xff;
        color |= (uint32_t)lround(start + (end - start) * (scaled - (double)from)) << shift;
    }
    return color;
}

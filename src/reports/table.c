#include "reports/table.h"

enum { LEAST_NAME_COLUMNS = 20 };

struct tc_short_text tc_statistic_text(const struct tc_profile *profile, const struct tc_row *row,
                                       enum tc_statistic statistic) {
    uint64_t value;
    if (row == NULL || !tc_row_value(row, statistic, &value))
        return (struct tc_short_text){"-"};
    return statistic == TC_STAT_COUNT ? tc_count_text(value)
                                      : tc_duration_text(value, tc_in_ticks(profile));
}

void tc_columns_widen(struct tc_columns *columns, const struct tc_cells *cells) {
    for (size_t i = 0; i < cells->count; i++)
        columns->widths[i] = tc_max(columns->widths[i], strlen(cells->cells[i].text));
}

size_t tc_columns_write(const struct tc_columns *columns, const struct tc_cells *cells,
                        const struct tc_profile *profile, struct tc_output *out) {
    size_t used = 0;
    for (size_t i = 0; i < cells->count; i++) {
        tc_output_format(out, "%*s  ", (int)columns->widths[i], cells->cells[i].text);
        used += columns->widths[i] + 2;
    }
    const size_t width = tc_profile_options(profile)->width;
    return width == 0 ? SIZE_MAX : tc_max(width - tc_min(width, used), LEAST_NAME_COLUMNS);
}

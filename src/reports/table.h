/* Tables for people: columns of statistics, then a name. */
#ifndef TC_REPORTS_TABLE_H
#define TC_REPORTS_TABLE_H

#include "analysis/rows.h"
#include "backend/writing.h"

enum { TC_MAX_COLUMNS = 10 };

struct tc_cells {
    struct tc_short_text cells[TC_MAX_COLUMNS];
    size_t count;
};

/* All zero to begin with. */
struct tc_columns {
    size_t widths[TC_MAX_COLUMNS];
};

/* "-" if there is no row, or it lacks the statistic. */
struct tc_short_text tc_statistic_text(const struct tc_profile *profile, const struct tc_row *row,
                                       enum tc_statistic statistic);

void tc_columns_widen(struct tc_columns *columns, const struct tc_cells *cells);
/* Returns the room that the options' width leaves for the name. */
size_t tc_columns_write(const struct tc_columns *columns, const struct tc_cells *cells,
                        const struct tc_profile *profile, struct tc_output *out);

#endif

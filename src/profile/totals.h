/* See tc_profile_totals. */
#ifndef TC_PROFILE_TOTALS_H
#define TC_PROFILE_TOTALS_H

#include "profile/profile.h"

/* Stated totals may name functions that no call shows. They must be added before all are sorted. */
enum tc_status tc_profile_add_stated_functions(struct tc_profile *self, struct tc_error *err);

#endif

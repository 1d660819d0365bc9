/* Finds the likeliest hypothesis of who made each call in a skeleton whose caller is in doubt. */
#ifndef TC_UNWIND_SEARCH_H
#define TC_UNWIND_SEARCH_H

#include "unwind/skeleton.h"

/* Appends the exits of that hypothesis. Without the thread's facts it goes by habits, and ends only
 * frames that some exit proves to have ended. */
enum tc_status tc_unwind_search(const struct tc_skeleton *skeleton,
                                const struct tc_divided_thread *thread, struct tc_spill *exits,
                                struct tc_error *err);

#endif

/* What a recording is known to lack, in words for the user and the log. */
#ifndef TC_RECORD_OMISSIONS_H
#define TC_RECORD_OMISSIONS_H

#include "event/log.h"
#include "record/protocol/shared.h"

struct tc_omissions {
    size_t count;
    struct tc_omission items[TC_OMISSION_KINDS];
    char texts[TC_OMISSION_KINDS][TC_PATH_BYTES + 256];
};

/* Returns whether they have changed. */
bool tc_omissions_update(struct tc_omissions *omissions, const struct tc_shared *shared);

/* Counts the programs that did not hand in their tickets: those that have ended, or with
 * `counts_all` all. Returns how many others there are, which may still be starting. */
size_t tc_check_tickets(struct tc_shared *shared, bool counts_all);

#endif

/* How a recording passes to a program that is executed: by a ticket, and by variables that are
 * added to its environment. The command and the recorder both have this code. None of it
 * allocates, since it runs after vfork. */
#ifndef TC_RECORD_PROTOCOL_ENVIRONMENT_H
#define TC_RECORD_PROTOCOL_ENVIRONMENT_H

#include "record/protocol/shared.h"

#define TC_SHARED_VARIABLE                                                                         \
    "TRIECONV_RECORD=" /* the segment's id, a colon and a ticket's number                          \
                        */

/* The value after `assignment`, which ends in '=', or NULL. `environment` may be NULL. */
const char *tc_environment_find(char *const *environment, const char *assignment);
/* Reads decimal digits, and moves past the character after them. */
uint64_t tc_take_number(const char **text);

/* Returns the ticket's number, which is 0 if none is free. `pid` may be 0 until it is known. */
uint64_t tc_ticket_issue(struct tc_shared *shared, const char *path, uint32_t pid);
void tc_ticket_assign(struct tc_shared *shared, uint64_t number, uint32_t pid);
/* False if that was done before. */
bool tc_ticket_hand_in(struct tc_shared *shared, uint64_t number);

/* How many bytes tc_environment_amend needs. */
size_t tc_environment_room(const struct tc_shared *shared, char *const *environment);
/* Makes, in `room`, an environment that borrows from the given one. */
char **tc_environment_amend(const struct tc_shared *shared, int segment, uint64_t ticket,
                            char *const *environment, void *room);

#endif

/* Where a command's result goes: standard output, or the file of -o. */
#ifndef TRIECONV_DESTINATION_H
#define TRIECONV_DESTINATION_H

#include "command.h"

bool writes_to_terminal(const struct request *request);
/* The terminal's width if the result goes there; otherwise 0. */
unsigned terminal_width(const struct request *request);

/* Refuses to write over an input: a log, a map, or a recorded program or its argument. */
enum tc_status check_destination(const struct request *request, struct tc_error *err);
/* Checks it first. Until it is closed, a fatal signal removes an unfinished file. */
enum tc_status open_destination(const struct request *request, struct tc_output **out,
                                struct tc_error *err);
/* Finishes the output if `status` is TC_OK, and returns the outcome. */
enum tc_status close_destination(struct tc_output *out, enum tc_status status,
                                 struct tc_error *err);

#endif

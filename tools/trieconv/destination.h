/* Where a command's results go: standard output, or the files of -o. */
#ifndef TRIECONV_DESTINATION_H
#define TRIECONV_DESTINATION_H

#include "command.h"

bool writes_to_terminal(const struct result *result);
/* The terminal's width if the result goes there; otherwise 0. */
unsigned terminal_width(const struct result *result);

/* Refuses to write twice to one place, or over an input: a log, a map, or a recorded program or its
 * argument. */
enum tc_status check_destinations(const struct request *request, struct tc_error *err);
/* Until the output is destroyed, a fatal signal removes an unfinished file. */
enum tc_status open_destination(const struct result *result, struct tc_output **out,
                                struct tc_error *err);

#endif

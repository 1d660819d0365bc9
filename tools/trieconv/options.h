/* Reads a command line into a request. Long options take one dash or two, and switches "=false", as
 * llvm-xray's do. */
#ifndef TRIECONV_OPTIONS_H
#define TRIECONV_OPTIONS_H

#include "command.h"

/* The options that commands share. */
extern const struct option_spec format_options[], log_options[], name_options[], stack_options[],
    width_options[], graph_options[], side_options[], output_options[];

/* argv[0] is the command's name. Fails with TC_INVALID. */
enum tc_status parse_command_line(int argc, char **argv, struct request *request,
                                  struct tc_error *err);

#endif

/* Help, made from the same tables that parse the command line. */
#ifndef TRIECONV_HELP_H
#define TRIECONV_HELP_H

#include "command.h"

#include <stdio.h>

/* `commands` ends with NULL. */
void print_overview(const struct command *const *commands, FILE *stream);
void print_command_help(const struct command *command);

#endif

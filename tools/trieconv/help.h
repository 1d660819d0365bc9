/* Help, made from the same tables that parse the command line. */
#ifndef TRIECONV_HELP_H
#define TRIECONV_HELP_H

#include "command.h"

#include <stdio.h>

/* The words that the man page shares. */
extern const char overview_summary[], overview_examples[], log_operand_help[];

/* `commands` ends with NULL. */
void print_overview(const struct command *const *commands, FILE *stream);
void print_command_help(const struct command *command);

#endif

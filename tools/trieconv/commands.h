/* The list of commands, for the command line, the man page and the completion. */
#ifndef TRIECONV_COMMANDS_H
#define TRIECONV_COMMANDS_H

#include "command.h"

/* In the order of the help; ends with NULL. */
extern const struct command *const commands[];

#endif

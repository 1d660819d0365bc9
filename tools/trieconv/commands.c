#include "commands.h"

const struct command *const commands[] = {&record_command,
                                          &convert_command,
                                          &stack_command,
                                          &account_command,
                                          &graph_command,
                                          &diff_command,
                                          &graph_diff_command,
                                          &info_command,
                                          &extract_command,
                                          &fdr_dump_command,
                                          NULL};
